"""Tells a view of a place from a card, a blank or a decoder's debris. Darkness alone is never a reason."""

import numpy as np
from numpy.typing import NDArray

from collector.decoding.images import DecodedPicture, Grey
from collector.quality.noise import is_at_coarsest

_BLOCK = 4
# A card is mostly flat and has next to no soft shading away from its edges.
_CARD_FLAT, _CARD_SHADING = 0.5, 0.01
# Decoders show this grey before their first key frame: 128, or 130 once stretched from video's narrower range.
_MID_GREY = (126, 132)
# These are that grey, and the brightness of the green that zeroed video memory shows as.
_FILLERS = (127, 128, 129, 130, 79)
_GREY_SHARE = 0.75
_SMEARED_SHARE = 0.15
# A caption or a letterbox bar may lie below smeared rows.
_CAPTION_SHARE = 0.12


def why_unusable(decoded: DecodedPicture) -> str | None:
    """What is wrong with the picture, or None if it can be counted."""
    thumbnail = decoded.thumbnail
    if np.ptp(thumbnail) < 3:
        return "the picture is blank"
    if np.mean((thumbnail >= _MID_GREY[0]) & (thumbnail <= _MID_GREY[1])) > _GREY_SHARE:
        return "the picture is nearly all plain grey"
    flat, shading = _flat_and_shading(thumbnail)
    if flat > _CARD_FLAT and shading < _CARD_SHADING:
        return "the picture is a card with text or a logo, not a view"
    if _smeared_share(thumbnail) > _SMEARED_SHARE:
        return "the picture's lower rows are smeared or lost"
    if decoded.pixel_samples is not None and is_at_coarsest(decoded.pixel_samples):
        return "the video's bit rate is too low to show the scene"
    return None


def _flat_and_shading(thumbnail: Grey) -> tuple[float, float]:
    """The shares of small blocks that are flat, and that vary gently with no sharp edge beside them."""
    height, width = (side - side % _BLOCK for side in thumbnail.shape)
    offsets = range(_BLOCK)
    blocks = np.stack([thumbnail[y:height:_BLOCK, x:width:_BLOCK] for y in offsets for x in offsets])
    high, low = blocks.max(axis=0), blocks.min(axis=0)
    span, contrast = high - low, int(high.max()) - int(low.min())
    # In shadows and in fog, one grey level is already detail.
    flat = span <= np.minimum(low // 16, min(3, contrast // 40))
    near_edge = _grown(span > max(contrast // 4, 6))
    return float(flat.mean()), float((~flat & ~near_edge).mean())


def _grown(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    padded = np.pad(marks, 1)
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]


def _smeared_share(thumbnail: Grey) -> float:
    """The height of the band at the bottom in which rows are copies of each other, or a decoder's filler."""
    pixels = thumbnail.astype(np.int16)
    step = 3
    down = np.abs(pixels[step:] - pixels[:-step]).mean(axis=1)
    across = np.abs(pixels[step:, step:] - pixels[step:, :-step]).mean(axis=1)
    copied = (down < 0.12 * across) & (across > 0.5)
    filled = (across == 0) & np.isin(pixels[step:, 0], _FILLERS)
    sound = np.flatnonzero(np.concatenate([[True], ~(copied | filled), [True]]))
    lengths = np.diff(sound) - 1
    reaches_bottom = sound[1:] >= len(down) * (1 - _CAPTION_SHARE)
    return float(lengths[reaches_bottom].max()) / len(thumbnail)
