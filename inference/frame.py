"""One decoded picture at the sizes that the networks see, and the way back to its own pixels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from inference.faces import Box
from inference.pictures import PADDING, Pixels
from inference.rule import Rows, Rule, extents

STRIDE = 32
"""The networks' coarsest stride: their input's sides are multiples of it."""
REGION_MARGIN = 64
"""Searched around a region, so that faces on its edge are seen whole."""
LEVEL_BIAS = 0.35
"""Linear sampling shrinks by up to 2 ** (1 - this) without aliasing; beyond that it reads the next smaller level."""


def pyramid(pixels: Pixels) -> list[Pixels]:
    """The picture, then each level at exactly half the size of the one before."""
    levels = [pixels]
    while max(levels[-1].shape[:2]) > 64 and min(levels[-1].shape[:2]) >= 2:
        height, width = (side // 2 for side in levels[-1].shape[:2])
        half = cv2.resize(levels[-1][: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        levels.append(np.asarray(half, np.uint8))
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

    def place(self, rows: Rows) -> Rows:
        """From this view's pixels to those of the first level."""
        rows = rows[extents(rows) >= self.min_extent]
        rows[:, :4] = (rows[:, :4] + (self.left, self.top) * 2) * self.shrink
        return rows


class Frame:
    """Until `finish`, boxes are in the pixels of the first level: the picture itself, or its enlargement if small."""

    def __init__(self, pixels: Pixels, region: Box | None, rule: Rule) -> None:
        self.pixels, self._region, self._rule = pixels, region, rule
        self.height, self.width = pixels.shape[:2]
        self._scale = max(rule.min_side / max(self.height, self.width), 1.0)
        if self._scale > 1:
            pixels = np.asarray(cv2.resize(pixels, None, fx=self._scale, fy=self._scale), np.uint8)
        self._levels = pyramid(pixels)

    def views(self) -> list[View]:
        views = [self._view(0)]
        for level in range(2, len(self._levels), 2):
            if self._rule.coarse_side and max(self._levels[level - 2].shape[:2]) > self._rule.coarse_side:
                views.append(self._view(level))
        return views

    def _view(self, level: int) -> View:
        pixels = self._levels[level]
        height, width = pixels.shape[:2]
        x1, y1, x2, y2 = np.clip(self._region or (0, 0, 1, 1), 0, 1) * (width, height, width, height)
        # On the networks' grid, so that a face scores the same with and without a region.
        left, top = (max(int(edge - REGION_MARGIN) // STRIDE * STRIDE, 0) for edge in (x1, y1))
        right, bottom = (math.ceil((edge + REGION_MARGIN) / STRIDE) * STRIDE for edge in (max(x1, x2), max(y1, y2)))
        return View(pixels[top:bottom, left:right], left, top, 2**level, self._rule.coarse_extent if level else 0.0)

    def crop(self, left: float, top: float, side: float, size: int) -> Pixels:
        """A square of the picture, resampled to `size`."""
        level = level_for(side / size, len(self._levels))
        step = side / size / 2**level
        matrix = np.array([[step, 0, left / 2**level + (step - 1) / 2], [0, step, top / 2**level + (step - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(self._levels[level], matrix, (size, size), flags=flags, borderValue=(PADDING,) * 3)
        return np.asarray(crop, np.uint8)

    def finish(self, rows: Rows) -> Rows:
        """In the frame's own pixels, cut to its edges, and without those that miss the frame or the region."""
        size = (self.width, self.height) * 2
        rows[:, :4] = np.clip(rows[:, :4] / self._scale, 0, size)
        region = np.multiply(self._region or (0, 0, 1, 1), size)
        return rows[(np.minimum(rows[:, 2:4], region[2:]) > np.maximum(rows[:, :2], region[:2])).all(axis=1)]
