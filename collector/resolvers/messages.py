"""What the resolver process reads from its standard input and writes to its standard output, as JSON."""

from msgspec import Struct

from collector.outcome import Outcome


class Request(Struct):
    """With `any_page`, yt-dlp looks for a player even in a page of a site that it does not know."""

    url: str
    headers: dict[str, str]
    any_page: bool
    seconds: float
    gateway_url: str
    authorities_file: str


class Stream(Struct, tag=True):
    """A live stream's address, and the headers that it needs."""

    url: str
    headers: dict[str, str]


class Failure(Struct, tag=True):
    outcome: Outcome
    detail: str
    retry_after: float | None = None


# None means that neither library finds a video there.
Answer = Stream | Failure | None
