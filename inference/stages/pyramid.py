"""One decoded frame at the sizes that the networks see, and the way back to its own pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inference.detections import DetectionBatch, Detections
from inference.faces import Box
from inference.pictures import Pixels
from inference.rule.legacy import BoxShapeRule
from inference.rule.stages import SearchRule
from inference.runtime.buffer_pool import Allocate, allocate_new
from inference.runtime.sessions import STRIDE

REGION_MARGIN = 64
"""This many pixels around a region are searched too, so that faces on its edge are seen whole."""
LEVEL_BIAS = 0.35
"""Linear sampling shrinks by up to 2 ** (1 - this) without aliasing; beyond that it reads the next smaller level."""


def pyramid(pixels: Pixels, allocate: Allocate = allocate_new) -> list[Pixels]:
    """The picture, then each level at exactly half the size of the one before."""
    levels = [pixels]
    while max(levels[-1].shape[:2]) > 128 and min(levels[-1].shape[:2]) >= 2:
        height, width = (side // 2 for side in levels[-1].shape[:2])
        even, half = levels[-1][: 2 * height, : 2 * width], allocate(height, width, 3)
        cv2.resize(even, (width, height), half, interpolation=cv2.INTER_AREA)
        levels.append(half)
    return levels


def level_for(shrink: float, levels: int) -> int:
    """The level to sample from, to shrink a part of the picture by this factor."""
    return min(max(math.floor(math.log2(shrink) + LEVEL_BIAS), 0), levels - 1)


@dataclass(frozen=True)
class SearchWindow:
    """The part of one level that the first stage is run on."""

    pixels: Pixels
    left: int
    top: int
    shrink: int
    """How many times smaller its level is than level 0."""
    min_extent: float
    """Smaller faces, in the window's own pixels, are left to a finer level."""


class FramePyramid:
    """Level 0 is the frame, enlarged by `scale` if it is small. Both stages give boxes in that level's pixels."""

    def __init__(self, pixels: Pixels, region: Box | None, rule: SearchRule, allocate: Allocate = allocate_new) -> None:
        self.pixels, self.region, self._rule = pixels, region, rule
        self.clipped_region = [min(max(edge, 0), 1) for edge in region or (0, 0, 1, 1)]
        self.height, self.width = pixels.shape[:2]
        self.scale = rule.zoom_for(self.height, self.width)
        if self.scale > 1:
            pixels = np.asarray(cv2.resize(pixels, None, fx=self.scale, fy=self.scale), np.uint8)
        self.levels = pyramid(pixels, allocate)

    def windows(self) -> list[SearchWindow]:
        windows = [self._window(0)]
        for level in range(2, len(self.levels), 2):
            if self._rule.coarse_side and max(self.levels[level - 2].shape[:2]) > self._rule.coarse_side:
                windows.append(self._window(level))
        return windows

    def _window(self, level: int) -> SearchWindow:
        pixels = self.levels[level]
        height, width = pixels.shape[:2]
        x1, y1, x2, y2 = (edge * side for edge, side in zip(self.clipped_region, (width, height) * 2, strict=True))
        # The window lies on the networks' grid, so that a face scores the same with and without a region.
        left, top = (max(int(edge - REGION_MARGIN) // STRIDE * STRIDE, 0) for edge in (x1, y1))
        right, bottom = (math.ceil((edge + REGION_MARGIN) / STRIDE) * STRIDE for edge in (max(x1, x2), max(y1, y2)))
        min_extent = self._rule.coarse_extent if level else 0.0
        return SearchWindow(pixels[top:bottom, left:right], left, top, 2**level, min_extent)


def to_frame_pixels(frames: Sequence[FramePyramid], batch: DetectionBatch, rule: BoxShapeRule) -> list[Detections]:
    """Each frame's detections in its own pixels, clipped to its edges, without those that miss its region."""
    scale = np.array([[frame.scale] for frame in frames], np.float32)[batch.frame_index]
    size = np.array([(frame.width, frame.height) * 2 for frame in frames], float)[batch.frame_index]
    region = np.array([frame.clipped_region for frame in frames])[batch.frame_index] * size
    detections = batch.detections.with_boxes(rule.reshape_boxes(batch.detections.xyxy / scale).clip(0, size))
    detections = replace(detections, zoom=scale[:, 0])
    overlaps = np.minimum(detections.xyxy[:, 2:], region[:, 2:]) > np.maximum(detections.xyxy[:, :2], region[:, :2])
    return replace(batch, detections=detections)[overlaps.all(axis=1)].by_frame()
