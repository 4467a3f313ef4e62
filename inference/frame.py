"""One decoded picture at the sizes that the networks see, and the way back to its own pixels."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.faces import Box
from inference.findings import Findings
from inference.pictures import PADDING, Pixels
from inference.rule import Rows, Rule
from inference.runtime.buffer_pool import Allocate, fresh

STRIDE = 32
"""The networks' coarsest stride: their input's sides are multiples of it."""
REGION_MARGIN = 64
"""Searched around a region, so that faces on its edge are seen whole."""
REMAP_ROWS = 32_000
"""OpenCV's limit on one call."""
LEVEL_BIAS = 0.35
"""Linear sampling shrinks by up to 2 ** (1 - this) without aliasing; beyond that it reads the next smaller level."""


def pyramid(pixels: Pixels, allocate: Allocate = fresh) -> list[Pixels]:
    """The picture, then each level at exactly half the size of the one before."""
    levels = [pixels]
    while max(levels[-1].shape[:2]) > 128 and min(levels[-1].shape[:2]) >= 2:
        height, width = (side // 2 for side in levels[-1].shape[:2])
        even, half = levels[-1][: 2 * height, : 2 * width], allocate(height, width, 3)
        cv2.resize(even, (width, height), half, interpolation=cv2.INTER_AREA)
        levels.append(half)
    return levels


def level_for(shrink: float, levels: int) -> int:
    return min(max(math.floor(math.log2(shrink) + LEVEL_BIAS), 0), levels - 1)


@dataclass(frozen=True)
class View:
    """A part of one level, to be searched for faces."""

    pixels: Pixels
    left: int = 0
    top: int = 0
    shrink: int = 1
    min_extent: float = 0.0


class Frame:
    """Until `finish`, boxes are in the pixels of the first level: the picture itself, or its enlargement if small."""

    def __init__(self, pixels: Pixels, region: Box | None, rule: Rule, allocate: Allocate = fresh) -> None:
        self.pixels, self.region, self._rule = pixels, region, rule
        self.searched = [min(max(edge, 0), 1) for edge in region or (0, 0, 1, 1)]
        self.height, self.width = pixels.shape[:2]
        self.scale = max(rule.min_side / max(self.height, self.width), 1.0)
        if self.scale > 1:
            pixels = np.asarray(cv2.resize(pixels, None, fx=self.scale, fy=self.scale), np.uint8)
        self.levels = pyramid(pixels, allocate)

    def views(self) -> list[View]:
        views = [self._view(0)]
        for level in range(2, len(self.levels), 2):
            if self._rule.coarse_side and max(self.levels[level - 2].shape[:2]) > self._rule.coarse_side:
                views.append(self._view(level))
        return views

    def _view(self, level: int) -> View:
        pixels = self.levels[level]
        height, width = pixels.shape[:2]
        x1, y1, x2, y2 = (edge * side for edge, side in zip(self.searched, (width, height) * 2, strict=True))
        # On the networks' grid, so that a face scores the same with and without a region.
        left, top = (max(int(edge - REGION_MARGIN) // STRIDE * STRIDE, 0) for edge in (x1, y1))
        right, bottom = (math.ceil((edge + REGION_MARGIN) / STRIDE) * STRIDE for edge in (max(x1, x2), max(y1, y2)))
        return View(pixels[top:bottom, left:right], left, top, 2**level, self._rule.coarse_extent if level else 0.0)

    def crop(self, squares: NDArray[np.float32], crops: Pixels) -> None:
        cut([self] * len(squares), squares, crops)


def cut(frames: Sequence[Frame], squares: NDArray[np.float32], crops: Pixels) -> None:
    """Resamples a square of each frame, given as left, top and side, into `crops`.

    Neighbours on one level are cut in one call, since with many threads every call means a wait for the GIL.
    """
    size = crops.shape[1]
    steps = ((np.arange(size) + 0.5) / size).astype(np.float32)
    for first in range(0, len(crops), REMAP_ROWS // size):
        part = slice(first, first + REMAP_ROWS // size)
        shrinks = zip(frames[part], (squares[part, 2] / size).tolist(), strict=True)
        sources = [(frame, level_for(shrink, len(frame.levels))) for frame, shrink in shrinks]
        scaled = squares[part, :, None] / np.array([2**level for _, level in sources], np.float32)[:, None, None]
        places = scaled[:, :2] - 0.5 + scaled[:, 2:] * steps
        xs, ys = np.empty((2, len(sources), size, size), np.float32)
        xs[:], ys[:], start = places[:, 0, None, :], places[:, 1, :, None], 0
        for (frame, level), alike in itertools.groupby(sources):
            own = slice(start, start := start + len(list(alike)))
            maps, target = (xs[own].reshape(-1, size), ys[own].reshape(-1, size)), crops[part][own].reshape(-1, size, 3)
            cv2.remap(frame.levels[level], *maps, cv2.INTER_LINEAR, target, borderValue=(PADDING,) * 3)


def finish(frames: Sequence[Frame], found: Findings, rule: Rule) -> list[Rows]:
    """In each frame's own pixels, cut to its edges, and without the rows that miss the frame or the region."""
    table = np.array([(frame.scale, *(frame.width, frame.height) * 2, *frame.searched) for frame in frames])
    own, rows = table[found.owners], found.rows
    size, region = own[:, 1:5], own[:, 5:] * own[:, 1:5]
    rows[:, :4] /= own[:, :1].astype(np.float32)
    rows[:, :4] = rule.shaped(rows[:, :4]).clip(0, size)
    inside = np.minimum(rows[:, 2:4], region[:, 2:]) > np.maximum(rows[:, :2], region[:, :2])
    return found.taking(inside[:, 0] & inside[:, 1]).by_frame()
