"""What goes into the detector and what comes out, and the step from bytes to pixels."""

import io
import re
from dataclasses import dataclass, field

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from inference.faces import Box, Face
from inference.formats import FORMATS
from inference.light import Light
from inference.runtime.buffer_pool import Allocate, allocate_new

Pixels = NDArray[np.uint8]
"""Height by width by RGB."""

MAX_BYTES = 200_000_000
MAX_PIXELS = 64_000_000
MAX_SIDE = 16_000
PADDING = 114
"""The grey that the networks see beyond a picture's edge."""

# libjpeg's warnings that mean lost pixels. Cameras also write stray bytes and odd headers, which do no harm.
# simplejpeg passes on only a warning's text, with no code, and Pillow and OpenCV pass on nothing at all.
LOST_PIXELS = re.compile("premature end|bad huffman|bad arithmetic|instead of RST", re.IGNORECASE)


@dataclass(frozen=True)
class Picture:
    """An encoded picture. With a `region`, in fractions of the frame, only faces that touch it are looked for."""

    data: bytes = field(repr=False)
    region: Box | None = None


@dataclass(frozen=True)
class Analysis:
    faces: list[Face]
    width: int
    height: int
    pixels: Pixels = field(repr=False, compare=False)
    light: Light


@dataclass(frozen=True)
class Unreadable:
    reason: str


DAMAGED = Unreadable("the picture is truncated or damaged")
TOO_LARGE = Unreadable(
    f"the picture is over {MAX_PIXELS // 10**6} megapixels, {MAX_SIDE:,} pixels a side or {MAX_BYTES // 10**6} MB"
)


def jpeg_size(data: bytes) -> tuple[int, int] | None:
    """The stored height and width, at almost no cost. None for anything but a JPEG."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data, strict=False)
    except (ValueError, KeyError):  # the second is for a rare kind of chroma subsampling
        return None
    return (height, width) if height and width else None


def decode(data: bytes, allocate: Allocate = allocate_new) -> Pixels | Unreadable:
    """Upright RGB pixels. The size is read from the header first, so that a huge picture is refused at no cost."""
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as header:
            width, height = header.size
            jpeg = header.format in ("JPEG", "MPO")
            rotated = jpeg and header.getexif().get(ExifTags.Base.Orientation, 1) != 1
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        return TOO_LARGE
    except UnidentifiedImageError:
        return Unreadable("not a JPEG, PNG, WebP, BMP, TIFF or GIF picture")
    except (OSError, ValueError, SyntaxError):
        return DAMAGED
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE or len(data) > MAX_BYTES:
        return TOO_LARGE
    if jpeg:
        # simplejpeg is faster than OpenCV, which also fills a gap before the end marker with grey and reports nothing.
        try:
            stored: Pixels = simplejpeg.decode_jpeg(data, buffer=allocate(height, width, 3), strict=True)
            if not rotated:
                return stored
        except ValueError as warning:
            if LOST_PIXELS.search(str(warning)):
                return DAMAGED
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
    except cv2.error:
        return DAMAGED
    return DAMAGED if pixels is None else np.asarray(pixels, np.uint8)
