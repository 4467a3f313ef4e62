"""A single picture that the camera replaces from time to time."""

import io
from collections.abc import Generator

from collector import limits
from collector.attempt import Attempt
from collector.decoding.images import DecodedPicture, decode, extension_of
from collector.errors import FetchError
from collector.http.body import Body
from collector.http.failures import epoch_of
from collector.outcome import Outcome
from collector.sources.mjpeg import split_jpegs
from collector.state import Validators, short_hash

# Some cameras answer "not modified" for ever, so the picture itself is asked for this often.
_TRUSTED_SECONDS = 1800


def matches(body: Body) -> bool:
    return body.status == 304 or extension_of(body.peek(64).lstrip()) is not None


def conditional_headers(attempt: Attempt, url: str) -> dict[str, str]:
    """The headers that spare the camera from sending the last picture again."""
    known = attempt.state.validators
    if known and known.url_hash == short_hash(url) and attempt.now < known.trusted_until:
        return dict(known.headers)
    return {}


def pictures(attempt: Attempt, body: Body, url: str) -> Generator[DecodedPicture, None, None]:
    if body.status == 304:
        raise FetchError(Outcome.STALE, "the server says that the picture has not changed")
    decoded = decode(_download(body), attempt.deadline, attempt.camera.correction)
    headers, known, until = _validators(body), attempt.state.validators, attempt.now + _TRUSTED_SECONDS
    if known and known.headers == headers:
        if known.trusted_until:
            known.trusted_until = until
        # If the picture turns out to be new although its validators are the old ones, they mean nothing.
        attempt.state_if_accepted.validators = Validators(known.url_hash, headers, trusted_until=0)
    elif headers or known:
        attempt.state_if_accepted.validators = Validators(short_hash(url), headers, until)
    yield decoded


def _download(body: Body) -> bytes:
    pieces = body.pieces(limits.PICTURE_BYTES, "picture")
    has_known_end = "Content-Length" in body.headers or "Transfer-Encoding" in body.headers
    if extension_of(body.peek(3)) == "jpg" and not has_known_end:
        # Such a camera may never hang up, or may send one picture after another.
        if data := next(split_jpegs(pieces), None):
            return data
        raise FetchError(Outcome.CORRUPT, "the picture is cut short")
    received = io.BytesIO()
    try:
        received.writelines(pieces)
    except FetchError as error:
        # Some cameras announce more bytes than they send. The decoder tells whether the picture is whole.
        if error.outcome is not Outcome.CORRUPT:
            raise
    # Camera scripts often print a blank line first.
    return received.getvalue().lstrip()


def _validators(body: Body) -> dict[str, str]:
    if 0 < len(tag := body.headers.get("ETag", "")) <= 200:
        return {"If-None-Match": tag}
    written = body.headers.get("Last-Modified", "")[:40]
    modified, sent = epoch_of(written), epoch_of(body.headers.get("Date", ""))
    # Dates count whole seconds, so one from this very second cannot tell this picture from the next.
    return {"If-Modified-Since": written} if modified and sent and sent - modified > 1 else {}
