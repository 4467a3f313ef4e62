"""A frame made so coarse that nobody in it can be recognised.

The whole picture is coarsened, since a detector misses too many faces to hide only those it finds.
"""

import io

from PIL import Image, ImageFilter

from inference.pictures import Unreadable, decode

CELLS = (32, 18)  # at most, along the longer and the shorter side
LEAST_PIXELS_A_CELL = 8
CELLS_A_FACE = 3  # across the widest face that was found
BLUR = 0.6


def coarse_png(frame: bytes, widest_face: float) -> bytes | None:
    """`widest_face` is in the frame's pixels. Nothing of the original file, such as its EXIF thumbnail, is kept."""
    pixels = decode(frame)
    if isinstance(pixels, Unreadable):
        return None
    picture = Image.fromarray(pixels)
    cell = max(
        max(picture.size) / CELLS[0], min(picture.size) / CELLS[1], LEAST_PIXELS_A_CELL, widest_face / CELLS_A_FACE
    )
    size = (max(1, int(picture.width / cell + 1e-9)), max(1, int(picture.height / cell + 1e-9)))
    saved = io.BytesIO()
    picture.resize(size, Image.Resampling.BOX).filter(ImageFilter.GaussianBlur(BLUR)).save(saved, "PNG")
    return saved.getvalue()
