"""A model's counting rule. It travels inside the model's file, so that an upgrade cannot shift a study's counts."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.faces import CLASSES, Face

Rows = NDArray[np.float32]
"""One face a row: x1, y1, x2, y2, face score, P(mask), P(no_mask), P(unsure)."""

LOWEST_SCORE = 0.02
"""No candidate under this is reported."""


def scores(rows: Rows) -> NDArray[np.float32]:
    ranked: NDArray[np.float32] = rows[:, 4] * rows[:, 5:].max(axis=1)
    return ranked


def extents(rows: Rows) -> NDArray[np.float32]:
    """The side of a square with each box's area."""
    sides: NDArray[np.float32] = np.sqrt((rows[:, 2] - rows[:, 0]) * (rows[:, 3] - rows[:, 1]))
    return sides


@dataclass(frozen=True)
class Rule:
    """The defaults are the rule of every file that does not say otherwise, so they must never change."""

    thresholds: dict[str, float] = field(default_factory=lambda: {"mask": 0.42, "no_mask": 0.55, "unsure": 0.45})
    """The score from which a face with each label is counted."""
    certainty: dict[str, float] = field(default_factory=lambda: dict.fromkeys(CLASSES, 0.0))
    """A face whose label is less probable than this counts as unsure."""
    ambiguous_from: float = 1.0
    """With a face score over this, a face that misses its threshold only for its unclear class counts as unsure."""
    unsure_width: float = 6.0
    """Narrower faces, in the frame's own pixels, count as unsure."""
    nms_iou: float = 0.4
    min_side: int = 640
    """Smaller pictures are enlarged to this long side."""
    coarse_side: int | None = None
    """The picture is searched again at a quarter of the size, and again, while its long side is over this."""
    coarse_extent: float = 12.0
    """Those searches are for large faces, and keep none smaller than this in their own pixels."""
    verify_from: float = 0.0
    """Proposals with at least this face score go to the second stage, if the model has one."""
    verify_tiny_from: float = 0.0
    """The same for those under `tiny_extent`, which a busy background yields by the hundred."""
    tiny_extent: float = 14.0
    verify_context: float = 2.5
    """The side of the second stage's crop, in extents of the proposal."""
    verify_weight: float = 1.0
    """The second stage's share in the face score and the class probabilities."""
    verify_box_weight: float = 1.0
    box_shapes: list[list[float]] = field(default_factory=list)
    """Rows of an extent in the frame's pixels, a shift down in extents, and factors for the width and the height.

    Data sets draw a face's box differently, and the networks learn their average. This moves it to a chosen convention.
    """
    close_up_extent: float | None = None
    """Faces are close-ups in part from this extent in the frame's pixels, and wholly from twice that.

    Their box follows the second stage's turn, and their score is the face score alone: where a face is that large,
    an unclear class means a hand or a scarf, not a doubtful face.
    """
    odds_by_brightness: list[list[float]] = field(default_factory=list)
    """Rows of a frame's brightness, as `inference.light` measures it, and a factor for the odds of a mask.

    Without light or colour, bare faces are lost or taken for masked more often than the reverse. This evens it out.
    """
    odds_by_colour: list[list[float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if set(self.thresholds) != set(CLASSES) or set(self.certainty) != set(CLASSES):
            raise ValueError(f"thresholds and certainty are needed for each of {', '.join(CLASSES)}")
        shares = [*self.thresholds.values(), *self.certainty.values(), self.nms_iou, self.verify_from]
        weights = [self.ambiguous_from, self.verify_tiny_from, self.verify_weight, self.verify_box_weight]
        if not all(0 <= share <= 1 for share in [*shares, *weights]):
            raise ValueError("scores, probabilities and IoU go from 0 to 1")
        sizes = [self.unsure_width, self.min_side, self.coarse_side or 0, self.coarse_extent, self.verify_context]
        if not all(0 <= size <= 4096 for size in sizes):
            raise ValueError("sizes go from 0 to 4096")
        if self.close_up_extent is not None and not self.close_up_extent > 0:
            raise ValueError("the extent of close-ups must be over 0")
        if not all(len(row) == 2 and row[1] > 0 for row in [*self.odds_by_brightness, *self.odds_by_colour]):
            raise ValueError("the odds by brightness or colour are rows of a level and a factor over 0")
        if not all(len(shape) == 4 and min(shape[0], *shape[2:]) > 0 for shape in self.box_shapes):
            raise ValueError("a box shape is an extent, a shift and two factors")

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def shaped(self, boxes: Rows) -> Rows:
        if not self.box_shapes:
            return boxes
        extent = np.maximum(extents(boxes), 1)
        at, *columns = zip(*sorted(self.box_shapes), strict=True)
        down, wider, taller = (np.interp(np.log(extent), np.log(at), column) for column in columns)
        x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2 + down * extent
        across, up = (boxes[:, 2] - boxes[:, 0]) * wider / 2, (boxes[:, 3] - boxes[:, 1]) * taller / 2
        return np.array([x - across, y - up, x + across, y + up], np.float32).T

    def mask_odds(self, brightness: NDArray[np.float32], colour: NDArray[np.float32]) -> NDArray[np.float64]:
        odds = np.ones(len(brightness))
        for levels, table in ((brightness, self.odds_by_brightness), (colour, self.odds_by_colour)):
            at, factors = zip(*sorted(table or [[0, 1]]), strict=True)
            odds *= np.interp(levels, at, factors)
        return odds

    def closeness(self, extent: NDArray[np.float32]) -> NDArray[np.float32]:
        """From 0, for a distant face, to 1."""
        times: NDArray[np.float32] = extent / (self.close_up_extent or np.inf)
        return np.asarray(np.log2(np.minimum(np.maximum(times, 1), 2)), np.float32)

    def faces(self, rows: Rows, min_score: float | None) -> list[Face]:
        """The counted faces among `rows`, and the candidates down to `min_score`, best first."""
        # Most rows are weak, and no score is over its face score.
        lowest = min(*self.thresholds.values(), self.ambiguous_from, 1 if min_score is None else min_score)
        ranks = rows[:, 4] * rows[:, 5:].max(axis=1) ** (1 - self.closeness(extents(rows)))
        faces = []
        for (x1, y1, x2, y2, face, *chances), score in zip(rows.tolist(), ranks.tolist(), strict=True):
            if face < lowest:
                continue
            label = CLASSES[chances.index(max(chances))]
            if score >= self.thresholds[label]:
                readable = x2 - x1 >= self.unsure_width and max(chances) >= self.certainty[label]
                faces.append(Face((x1, y1, x2, y2), label, score, label if readable else "unsure"))
            elif face > self.ambiguous_from:
                faces.append(Face((x1, y1, x2, y2), label, score, "unsure"))
            elif min_score is not None and score >= min_score:
                faces.append(Face((x1, y1, x2, y2), label, score, None))
        return sorted(faces, key=lambda found: -found.score)
