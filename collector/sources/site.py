"""YouTube, EarthCam and the other sites that yt-dlp or streamlink know."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qs, quote, urlsplit

from collector.address import SHAREABLE_HEADERS, host_key
from collector.attempt import Attempt, Link
from collector.errors import FetchError
from collector.http.client import USER_AGENT
from collector.outcome import Outcome
from collector.resolvers import process
from collector.resolvers.messages import Failure
from collector.state import short_hash

_SOURCE_NAMES = {"youtube.com": "youtube", "earthcam.com": "earthcam"}
_PAGE_SUBDOMAINS = {"", "www", "m"}
_YOUTUBE_VIDEO = re.compile(r"(?:/(?:embed|live|v))?/(?!videoseries|live_stream)([\w-]{11})/?")
_UNKNOWN_SECONDS = 6 * 3600
_UNKNOWN_PAGES_KEPT = 8


def matches(url: str) -> bool:
    """Whether the address is a page of a site that we know without asking a resolver."""
    parts = urlsplit(url)
    subdomain = ".".join((parts.hostname or "").split(".")[:-2])
    is_media = parts.path.lower().endswith((".jpg", ".jpeg", ".png", ".webp", ".m3u8"))
    return host_key(url) in _SOURCE_NAMES and subdomain in _PAGE_SUBDOMAINS and not is_media


def links(attempt: Attempt, url: str, *, any_page: bool = False) -> Iterator[Link]:
    """The page's live stream, or nothing if no library knows the site. `any_page` lets yt-dlp look for a player."""
    name = _SOURCE_NAMES.get(host_key(url))
    page_hash = short_hash(f"{any_page} {url.partition('?')[0]}")
    # Starting the libraries costs a second of CPU, so a page that they do not know is not offered again for a while.
    unknown = {key: until for key, until in attempt.state.unknown_pages.items() if attempt.now < until}
    if page_hash in unknown:
        return
    if name:
        attempt.note_source(name)
    headers = {"User-Agent": USER_AGENT}
    headers |= {key.title(): value for key, value in attempt.camera.headers.items() if key.lower() in SHAREABLE_HEADERS}
    url = youtube_page(url) if name == "youtube" else url
    answer = process.resolve(url, headers, any_page, attempt.network, attempt.deadline)
    if answer is None and name:
        raise FetchError(Outcome.NO_PICTURE, f"this {host_key(url)} address is not that of a live stream")
    if answer is None:
        unknown[page_hash] = int(attempt.now) + _UNKNOWN_SECONDS
        attempt.state.unknown_pages = dict(list(unknown.items())[-_UNKNOWN_PAGES_KEPT:])
        return
    attempt.note_source("site")
    if isinstance(answer, Failure):
        raise FetchError(answer.outcome, answer.detail, answer.retry_after)
    attempt.used_resolver = True
    yield Link(answer.url, answer.headers)


def youtube_page(url: str) -> str:
    """The ordinary page of what a YouTube address plays.

    yt-dlp takes any address with `list=` for a playlist, and knows few forms of youtube-nocookie.com's addresses.
    """
    parts = urlsplit(url)
    query = {name: quote(values[0]) for name, values in parse_qs(parts.query).items()}
    in_path = _YOUTUBE_VIDEO.fullmatch(parts.path)
    # On youtube.com itself, a path of one part is a channel's name.
    if in_path and (parts.path.strip("/") != in_path[1] or parts.hostname == "youtu.be"):
        return f"https://www.youtube.com/watch?v={in_path[1]}"
    if "v" in query:
        return f"https://www.youtube.com/watch?v={query['v']}"
    if parts.path.startswith("/embed") and "channel" in query:
        return f"https://www.youtube.com/channel/{query['channel']}/live"
    if parts.path.startswith("/embed") and "list" in query:
        return f"https://www.youtube.com/playlist?list={query['list']}"
    return url
