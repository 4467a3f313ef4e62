"""An endless run of JPEGs. Boundaries and part lengths are often wrong, so only the JPEGs' own markers are read."""

import re
from collections.abc import Generator, Iterable, Iterator

from collector import limits
from collector.attempt import Attempt
from collector.decoding.images import DecodedPicture, decode
from collector.errors import FetchError
from collector.http.body import Body
from collector.outcome import Outcome

_START = b"\xff\xd8\xff"
_SOI, _EOI = 0xD8, 0xD9
# This leaves out stuffed zeros, restart markers and fill bytes, which all belong to the picture's data.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_PART = re.compile(rb"\s*--.{0,200}?content-type:\s*image/", re.IGNORECASE | re.DOTALL)
_DAMAGED_PARTS = 3


def matches(body: Body) -> bool:
    kind = body.headers.get("Content-Type", "").lower()
    if kind.startswith("multipart/") or "mjpeg" in kind or "motion-jpeg" in kind:
        return True
    return bool(_PART.match(body.peek(256)))


def pictures(attempt: Attempt, body: Body) -> Generator[DecodedPicture, None, None]:
    damaged = 0
    for data in split_jpegs(body.pieces(limits.PICTURE_BYTES, "MJPEG picture")):
        try:
            decoded = decode(data, attempt.deadline, attempt.camera.correction)
        except FetchError as error:
            damaged += 1
            if error.outcome is not Outcome.CORRUPT or damaged == _DAMAGED_PARTS:
                raise
        else:
            yield decoded


def split_jpegs(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each JPEG in a stream of bytes. Segments are stepped over, since a thumbnail in one has its own end marker."""
    buffer = bytearray()
    # This is where to look for the next marker. It is 0 while no picture has begun.
    position = 0
    for piece in pieces:
        buffer += piece
        while True:
            if not position:
                start = buffer.find(_START)
                if start < 0:
                    del buffer[:-2]
                    break
                del buffer[:start]
                position = 2
            marker = _MARKER.search(buffer, position)
            if not marker:
                position = max(position, len(buffer) - 1)
                break
            at, end = marker.span()
            if buffer[at + 1] == _EOI:
                yield bytes(buffer[:end])
                del buffer[:end]
                position = 0
            elif buffer[at + 1] == _SOI:
                # The picture so far was cut short, and another begins.
                del buffer[:at]
                position = 2
            elif end + 2 <= len(buffer):
                position = end + int.from_bytes(buffer[end : end + 2])
            else:
                position = at
                break
