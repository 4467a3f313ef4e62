"""What goes into the detector and what comes out, and the step from bytes to pixels."""

import io
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inference.faces import Box, Face
from inference.formats import FORMATS

Pixels = NDArray[np.uint8]
"""Height by width by RGB."""

MAX_BYTES = 200_000_000
MAX_PIXELS = 64_000_000
MAX_SIDE = 16_000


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


@dataclass(frozen=True)
class Unreadable:
    reason: str


def decode(data: bytes) -> Pixels | Unreadable:
    """Upright RGB pixels. The size is read from the header first, so that a huge picture is refused at no cost."""
    too_large = Unreadable(f"the picture is over {MAX_PIXELS // 10**6} megapixels or {MAX_SIDE:,} pixels a side")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as header:
            width, height = header.size
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        return too_large
    except (OSError, ValueError):
        return Unreadable("not a JPEG, PNG, WebP, BMP, TIFF or GIF picture")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        return too_large
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
    return Unreadable("the picture is truncated or damaged") if pixels is None else np.asarray(pixels, np.uint8)
