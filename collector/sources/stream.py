"""Video sent straight over HTTP. It is live only if it has no end."""

from collections.abc import Generator

from collector import limits
from collector.attempt import Attempt
from collector.decoding.images import DecodedPicture
from collector.errors import FetchError
from collector.http.body import Body
from collector.outcome import Outcome

_TS_PACKET = 188
# Some cameras announce a huge length instead of none.
_ENDLESS = 2**31 - 1


def matches(body: Body) -> bool:
    start = body.peek(3 * _TS_PACKET)
    is_mp4 = start[4:8] == b"ftyp" and not start[8:12].startswith((b"avif", b"hei", b"mif"))
    return is_mp4 or start.startswith((b"FLV\x01", b"\x1a\x45\xdf\xa3")) or start[::_TS_PACKET][:3] == b"GGG"


def pictures(attempt: Attempt, body: Body) -> Generator[DecodedPicture, None, None]:
    from collector.decoding.video import pictures_from_bytes

    length = body.headers.get("Content-Length", "")
    has_end = length.isdecimal() and float(length) < _ENDLESS
    is_plain_mp4 = body.peek(8)[4:8] == b"ftyp" and b"mvex" not in body.peek(4096)
    if has_end or is_plain_mp4 or body.headers.get("Accept-Ranges") == "bytes":
        raise FetchError(Outcome.RECORDING, "the address gives a video file, not a live stream")
    yield from pictures_from_bytes(
        body.pieces(limits.PICTURE_BYTES, "video before a key frame"), attempt.deadline, attempt.camera.correction
    )
