"""A single picture that the camera replaces from time to time."""

from collections.abc import Generator

from collector import limits
from collector.attempt import Attempt, digest
from collector.decoding.images import Frame, decode, extension_of
from collector.errors import FetchError
from collector.http.body import Body
from collector.http.failures import epoch_of
from collector.outcome import Outcome
from collector.sources.mjpeg import split_jpegs

# Some cameras answer "not modified" for ever, so the picture itself is asked for this often.
_TRUSTED_SECONDS = 1800


def matches(body: Body) -> bool:
    return body.status == 304 or extension_of(body.peek(64).lstrip()) is not None


def conditions(attempt: Attempt, url: str) -> dict[str, str]:
    """The headers that spare the camera from sending the last picture again."""
    known = attempt.memory.get("validators")
    if known and known["url"] == digest(url) and attempt.now < known["until"]:
        return dict(known["headers"])
    return {}


def frames(attempt: Attempt, body: Body, url: str) -> Generator[Frame, None, None]:
    if body.status == 304:
        raise FetchError(Outcome.STALE, "the server says that the picture has not changed")
    frame = decode(_download(body), attempt.deadline)
    headers = _validators(body)
    known = attempt.memory.get("validators")
    if known and known["headers"] == headers:
        # Should the picture turn out to be new, these validators mean nothing.
        known["until"] = attempt.now + _TRUSTED_SECONDS if known["until"] else 0
        attempt.once_counted["validators"] = known | {"until": 0}
    elif headers or known:
        until = attempt.now + _TRUSTED_SECONDS
        attempt.once_counted["validators"] = {"url": digest(url), "headers": headers, "until": until}
    yield frame


def _download(body: Body) -> bytes:
    if extension_of(body.peek(3)) == "jpg" and not (
        "Content-Length" in body.headers or "Transfer-Encoding" in body.headers
    ):
        # Such a camera may never hang up, or may send one picture after another.
        if data := next(split_jpegs(body.pieces(limits.PICTURE_BYTES, "picture")), None):
            return data
        raise FetchError(Outcome.CORRUPT, "the picture is cut short")
    # Camera scripts often print a blank line first.
    return body.read(limits.PICTURE_BYTES, "picture").lstrip()


def _validators(body: Body) -> dict[str, str]:
    if 0 < len(tag := body.headers.get("ETag", "")) <= 200:
        return {"If-None-Match": tag}
    written = body.headers.get("Last-Modified", "")[:40]
    modified, sent = epoch_of(written), epoch_of(body.headers.get("Date", ""))
    # Dates count whole seconds, so one from this very second cannot tell this picture from the next.
    return {"If-Modified-Since": written} if modified and sent and sent - modified > 1 else {}
