"""The corrections that only the model of 0.2.0 and those made from it use.

Studies have stored those models and must keep their counts, so none of this arithmetic may change.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from inference.detections import GRAPH_COLUMNS, Detections, Floats, extents
from inference.light import LightLevels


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
    """Rows of a frame's brightness, as `inference.light` measures it, and a factor for the odds of a mask."""
    odds_by_colour: list[list[float]] = field(default_factory=list)
    """The same, by the frame's colourfulness."""

    def __post_init__(self) -> None:
        if not all(len(row) == 2 and row[1] > 0 for row in [*self.odds_by_brightness, *self.odds_by_colour]):
            raise ValueError("the odds by brightness or colour are rows of a level and a factor over 0")

    def correct_for_light(self, light: LightLevels, found: list[Detections]) -> list[Detections]:
        """Takes the light and the detections of each frame."""
        odds = np.ones(len(found))
        for levels, table in ((light.brightness, self.odds_by_brightness), (light.colour, self.odds_by_colour)):
            known_levels, factors = zip(*sorted(table or [[0, 1]]), strict=True)
            odds *= np.interp(levels, known_levels, factors)
        return list(map(_scale_mask_odds, found, odds.tolist()))


@dataclass(frozen=True)
class CloseUpRule:
    close_up_extent: float | None = None
    """Faces are close-ups in part from this extent in the frame's pixels, and wholly from twice that."""

    def __post_init__(self) -> None:
        if self.close_up_extent is not None and not self.close_up_extent > 0:
            raise ValueError("the extent of close-ups must be over 0")

    def face_scores(self, detections: Detections) -> Floats:
        """How likely each box is to be a face of its likeliest class. For a close-up, to be a face at all."""
        class_weight = 1 - self._close_up_weight(detections.extent)
        scores: Floats = detections.face_score * detections.class_probabilities.max(axis=1) ** class_weight
        return scores

    def follow_head_turn(self, xyxy: Floats, verdicts: Floats, crop_sides: Floats, scales: list[float]) -> Floats:
        """Moves close-ups' boxes towards where the face looks. `scales` is how far each one's frame was enlarged.

        That model's second stage gives one more column than others: the shift to the right, as a fraction of the crop.
        """
        weight, moved = self._close_up_weight(np.divide(extents(xyxy), scales)), xyxy.copy()
        moved[:, ::2] += verdicts[:, GRAPH_COLUMNS:] * crop_sides * weight[:, None]
        return moved

    def _close_up_weight(self, extent: Floats) -> Floats:
        """From 0, for a distant face, to 1, for a close-up."""
        ratio: Floats = extent / (self.close_up_extent or np.inf)
        return np.asarray(np.log2(np.minimum(np.maximum(ratio, 1), 2)), np.float32)


def _scale_mask_odds(detections: Detections, factor: float) -> Detections:
    if factor == 1:
        return detections
    mask, no_mask, unsure = detections.class_probabilities.T
    total = 1 + (factor - 1) * mask
    return replace(detections, class_probabilities=np.c_[mask / total * factor, no_mask / total, unsure / total])
