"""A head with a little of its surroundings, enlarged."""

import io

from PIL import Image, ImageDraw

from inference.faces import Box
from inference.pictures import Unreadable, decode

SIDE = 480
CONTEXT = 3.5  # the crop's side, in lengths of the box's longer side
MARK_DISTANCE, MARK_LENGTH = 0.75, 0.2  # from the centre, in the same unit


def crop_jpeg(frame: bytes, box: Box) -> bytes | None:
    """The head is in the middle, between four corner marks. None if the frame is not a picture.

    The marks are the same for every head, and stand clear of the face. Nothing of the original file is kept.
    """
    pixels = decode(frame)
    if isinstance(pixels, Unreadable):
        return None
    x, y, side = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, CONTEXT * max(box[2] - box[0], box[3] - box[1], 4)
    left, top, whole = round(x - side / 2), round(y - side / 2), round(side)
    crop = Image.fromarray(pixels).crop((left, top, left + whole, top + whole))
    crop = crop.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    draw, unit = ImageDraw.Draw(crop), SIDE / CONTEXT
    for across, down in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        x, y = (SIDE / 2 + sign * MARK_DISTANCE * unit for sign in (across, down))
        corner = [(x - across * MARK_LENGTH * unit, y), (x, y), (x, y - down * MARK_LENGTH * unit)]
        for colour, width in (("black", 5), ("yellow", 3)):
            draw.line(corner, colour, width, joint="curve")
    saved = io.BytesIO()
    crop.save(saved, "JPEG", quality=92, subsampling=0)
    return saved.getvalue()
