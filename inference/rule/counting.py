"""The part of a rule that decides which detections count, and as what."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from inference.detections import Detections, Floats
from inference.faces import AWAY, CLASSES, Face
from inference.rule.ranges import check_fractions, check_sizes

STATES = (*CLASSES, AWAY)
UNCOUNTED = -1
FACING_FROM = 0.5
"""A head whose face is less likely than this to show faces away."""


@dataclass(frozen=True)
class CountingRule:
    thresholds: dict[str, float] = field(default_factory=lambda: {"mask": 0.42, "no_mask": 0.55, "unsure": 0.45})
    """The score from which a face with each label is counted."""
    threshold_shifts: list[list[float]] = field(default_factory=list)
    """Rows of a face's width in pixels, and what is added there to the thresholds of mask and of no_mask."""
    shifts_follow_zoom: bool = False
    """Those widths are as the networks saw them, after a small picture was enlarged, since their scores go by that."""
    certainty: dict[str, float] = field(default_factory=lambda: dict.fromkeys(CLASSES, 0.0))
    """A face whose label is less probable than this counts as unsure."""
    ambiguous_from: float = 1.0
    """With a head score over this, a head that misses its threshold still counts: as unsure, or as facing away."""
    crowd_from: float = 1.0
    """The same from this lower score, near one of those heads. A faint blob is a head in a crowd, but not alone."""
    unsure_width: float = 6.0
    """Narrower faces, in the frame's own pixels, count as unsure."""

    def __post_init__(self) -> None:
        if set(self.thresholds) != set(CLASSES) or set(self.certainty) != set(CLASSES):
            raise ValueError(f"thresholds and certainty are needed for each of {', '.join(CLASSES)}")
        check_fractions(*self.thresholds.values(), *self.certainty.values(), self.ambiguous_from, self.crowd_from)
        check_sizes(self.unsure_width)
        if not all(len(row) == 3 and row[0] >= 0 and max(map(abs, row[1:])) <= 1 for row in self.threshold_shifts):
            raise ValueError("the threshold shifts are rows of a width and two shifts from -1 to 1")

    def count(self, detections: Detections, scores: Floats, min_score: float | None) -> list[Face]:
        """The counted heads, and the candidates down to `min_score`, best first. `scores` are those of their faces."""
        counted_as, away = self.read(detections, scores), detections.facing < FACING_FROM
        unread = (counted_as == UNCOUNTED) & self._is_head(detections)
        counted_as[unread] = np.where(away[unread], STATES.index(AWAY), STATES.index("unsure"))
        scores = np.where(away, detections.head_score - detections.face_score, scores)
        listed = np.flatnonzero(
            (counted_as != UNCOUNTED) | (scores >= np.float64(np.inf if min_score is None else min_score))
        )
        listed = listed[np.argsort(-scores[listed], kind="stable")]
        arrays = detections.xyxy, np.where(away, STATES.index(AWAY), detections.class_id), scores, counted_as
        return [
            Face(tuple(box), STATES[label], score, None if state == UNCOUNTED else STATES[state])
            for box, label, score, state in zip(*(array[listed].tolist() for array in arrays), strict=True)
        ]

    def read(self, detections: Detections, scores: Floats) -> NDArray[np.intp]:
        """For each detection that counts as a face, the index in STATES of its class. UNCOUNTED for the rest."""
        class_id, width = detections.class_id, detections.xyxy[:, 2].astype(np.float64) - detections.xyxy[:, 0]
        threshold, certainty = (
            np.array([limits[name] for name in CLASSES])[class_id] for limits in (self.thresholds, self.certainty)
        )
        shifts = self.shifts_at(width * detections.zoom if self.shifts_follow_zoom else width)
        is_face = (scores >= threshold + class_id.choose(shifts)) & (detections.facing >= FACING_FROM)
        readable = (width >= self.unsure_width) & (detections.class_probabilities.max(axis=1) >= certainty)
        return np.where(is_face, np.where(readable, class_id, STATES.index("unsure")), UNCOUNTED)

    def shifts_at(self, widths: NDArray[np.float64]) -> NDArray[np.float64]:
        """[3,N]: for each of CLASSES, the shift of its threshold at each width."""
        known_widths, *columns = zip(*sorted(self.threshold_shifts or [[0, 0, 0]]), strict=True)
        return np.array([*(np.interp(widths, known_widths, column) for column in columns), np.zeros_like(widths)])

    def _is_head(self, detections: Detections) -> NDArray[np.bool_]:
        score = detections.head_score.astype(np.float64)
        return detections.in_crowd(score > self.ambiguous_from, score > self.crowd_from)
