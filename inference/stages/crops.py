"""The square crops that a second stage looks at."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inference.detections import Floats, extents
from inference.pictures import PADDING, Pixels
from inference.runtime.buffer_pool import Allocate, allocate_new
from inference.stages.pyramid import FramePyramid, level_for

REMAP_ROWS = 32_000
"""OpenCV's limit on the rows of one call to `remap`."""


class Squares(NamedTuple):
    corners: Floats
    """[N,2]: left and top."""
    sides: Floats
    """[N,1]."""


def squares_around(xyxy: Floats, context: float) -> Squares:
    """A square centred on each box, whose side is `context` times the box's extent."""
    sides = np.maximum(extents(xyxy), 1)[:, None] * context
    return Squares(np.asarray((xyxy[:, :2] + xyxy[:, 2:] - sides) / 2, np.float32), np.asarray(sides, np.float32))


def crop_squares(
    frames: Sequence[FramePyramid], squares: Squares, size: int, allocate: Allocate = allocate_new
) -> Pixels:
    """Resamples each square to `size` pixels a side. `frames` names the frame of each square.

    Consecutive squares on one level are cut in one call, since with many threads every call costs a wait for the GIL.
    """
    crops = allocate(len(frames), size, size, 3)
    steps = ((np.arange(size) + 0.5) / size).astype(np.float32)
    for first in range(0, len(crops), REMAP_ROWS // size):
        part = slice(first, first + REMAP_ROWS // size)
        shrinks = zip(frames[part], (squares.sides[part, 0] / size).tolist(), strict=True)
        sources = [(frame, level_for(shrink, len(frame.levels))) for frame, shrink in shrinks]
        level_shrink = np.array([2**level for _, level in sources], np.float32)[:, None, None]
        samples = squares.corners[part, :, None] / level_shrink - 0.5 + squares.sides[part, None] / level_shrink * steps
        xs, ys = np.empty((2, len(sources), size, size), np.float32)
        xs[:], ys[:], start = samples[:, 0, None, :], samples[:, 1, :, None], 0
        for (frame, level), group in itertools.groupby(sources):
            run = slice(start, start := start + len(list(group)))
            maps, target = (xs[run].reshape(-1, size), ys[run].reshape(-1, size)), crops[part][run].reshape(-1, size, 3)
            cv2.remap(frame.levels[level], *maps, cv2.INTER_LINEAR, target, borderValue=(PADDING,) * 3)
    return crops
