"""A still is stored with the bytes that its camera sent. If it needs stretching or turning, its key says how.

The correction thus stays with each frame when the camera's settings change, and in every backup.
"""

import re

from collector.geometry import Correction
from collector.outcome import Picture
from storage.errors import UnreadableFrame

_CORRECTION = re.compile(r"\.aspect([\d.]+)-rotation(\d+)\.\w+$")


def frame_key(stem: str, picture: Picture) -> str:
    if correction := picture.correction:
        stem += f".aspect{correction.pixel_aspect or 1}-rotation{int(correction.rotation or 0)}"
    return f"{stem}.{picture.extension}"


def correct_frame(key: str, original: bytes) -> bytes:
    """The picture that is counted, shown and sampled."""
    if not (stated := _CORRECTION.search(key)):
        return original
    try:
        return Correction(float(stated[1]), int(stated[2])).apply_to_file(original)
    except (OSError, ValueError, SyntaxError) as error:
        raise UnreadableFrame(f"{key} is damaged: {error}") from None
