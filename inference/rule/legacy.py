"""Three corrections that only the model of 0.2.0 and those made from it use.

Studies have stored those models and must keep their counts, so none of this arithmetic may change.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from inference.detections import GRAPH_COLUMNS, Detections, Floats, extents
from inference.pictures import Pixels

LIGHT_GRID = 16
"""A frame's light is measured on this many pixels a side."""
STRONGEST_HUE = 32
"""Hues are clipped to this, or a logo would make a grey picture count as colourful."""


@dataclass(frozen=True)
class BoxShapeRule:
    """Data sets draw a face's box differently, and the networks learn their average. This picks one convention."""

    box_shapes: list[list[float]] = field(default_factory=list)
    """Rows of an extent in the frame's pixels, a shift down in extents, and factors for the width and the height."""

    def __post_init__(self) -> None:
        if not all(len(shape) == 4 and min(shape[0], *shape[2:]) > 0 for shape in self.box_shapes):
            raise ValueError("a box shape is an extent, a shift and two factors")

    def reshape_boxes(self, xyxy: Floats) -> Floats:
        if not self.box_shapes:
            return xyxy
        extent, (x1, y1, x2, y2) = np.maximum(extents(xyxy), 1), xyxy.T
        known_extents, *columns = zip(*sorted(self.box_shapes), strict=True)
        down, wider, taller = (np.interp(np.log(extent), np.log(known_extents), column) for column in columns)
        x, y = (x1 + x2) / 2, (y1 + y2) / 2 + down * extent
        half_width, half_height = (x2 - x1) * wider / 2, (y2 - y1) * taller / 2
        return np.array([x - half_width, y - half_height, x + half_width, y + half_height], np.float32).T


@dataclass(frozen=True)
class LightRule:
    """In dim or colourless frames that model takes bare faces for masked ones, so this lowers the odds of a mask."""

    odds_by_brightness: list[list[float]] = field(default_factory=list)
    """Rows of a frame's brightness, as `measure_light` gives it, and a factor for the odds of a mask."""
    odds_by_colour: list[list[float]] = field(default_factory=list)
    """The same, by the frame's colourfulness."""

    def __post_init__(self) -> None:
        if not all(len(row) == 2 and row[1] > 0 for row in [*self.odds_by_brightness, *self.odds_by_colour]):
            raise ValueError("the odds by brightness or colour are rows of a level and a factor over 0")

    def correct_for_light(self, thumbnails: Sequence[Pixels], found: list[Detections]) -> list[Detections]:
        """Takes the smallest level of each frame's pyramid, and each frame's detections."""
        if not thumbnails or not (self.odds_by_brightness or self.odds_by_colour):
            return found
        odds = np.ones(len(thumbnails))
        for levels, table in zip(
            measure_light(thumbnails), (self.odds_by_brightness, self.odds_by_colour), strict=True
        ):
            known_levels, factors = zip(*sorted(table or [[0, 1]]), strict=True)
            odds *= np.interp(levels, known_levels, factors)
        return list(map(_scale_mask_odds, found, odds.tolist()))


def measure_light(thumbnails: Sequence[Pixels]) -> tuple[Floats, Floats]:
    """Each frame's mean level, from 0 to 255, and its colourfulness as a share of its contrast.

    Only the colour that brightness does not explain is measured, so an infrared picture has none even if it is tinted.
    """
    grids = [cv2.resize(pixels, (LIGHT_GRID, LIGHT_GRID), interpolation=cv2.INTER_NEAREST) for pixels in thumbnails]
    samples = np.array(grids, np.float32).reshape(len(grids), LIGHT_GRID**2, 3)
    grey = samples.mean(axis=2, keepdims=True)
    hues, brightness = samples - grey, grey.mean(axis=1, keepdims=True)
    hues = (hues - hues.mean(axis=1, keepdims=True)).clip(-STRONGEST_HUE, STRONGEST_HUE)
    hues -= hues.mean(axis=1, keepdims=True)
    grey -= brightness
    variance = np.square(grey).mean(axis=1, keepdims=True) + 1
    hues -= grey * ((hues * grey).mean(axis=1, keepdims=True) / variance)
    return brightness[:, 0, 0], np.abs(hues).mean(axis=(1, 2)) / np.sqrt(variance[:, 0, 0])


def _scale_mask_odds(detections: Detections, factor: float) -> Detections:
    if factor == 1:
        return detections
    mask, no_mask, unsure = detections.class_probabilities.T
    total = 1 + (factor - 1) * mask
    return replace(detections, class_probabilities=np.c_[mask / total * factor, no_mask / total, unsure / total])


def follow_head_turn(xyxy: Floats, verdicts: Floats, crop_sides: Floats, close_up_weight: Floats) -> Floats:
    """Moves close-ups' boxes towards where the face looks.

    That model's second stage gives one more column than others: the shift to the right, as a fraction of the crop.
    """
    moved = xyxy.copy()
    moved[:, ::2] += verdicts[:, GRAPH_COLUMNS:] * crop_sides * close_up_weight[:, None]
    return moved
