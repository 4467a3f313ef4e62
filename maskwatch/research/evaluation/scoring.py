"""One detector's predictions as the rankings that average precision is read from."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from maskwatch.labels.boxes import FACE, MASK, NO_MASK, UNSURE, Bools, GroundTruth, Ints, Predictions
from maskwatch.labels.confusion import NOTHING, Matching
from maskwatch.labels.matching import FALSE_POSITIVE, IGNORED
from maskwatch.research.evaluation.precision import Ranking

REPORTED_IOUS = (0.1, 0.2, 0.25, 0.3, 0.5, 0.75)
"""The IoUs at which face AP is reported."""
FALLBACK_THRESHOLD = 0.5
"""Used where no prediction is right, so that no threshold is best."""


class Scored(Matching):
    def __init__(self, truth: GroundTruth, predictions: Predictions, iou: float, ties: Ints | None = None) -> None:
        super().__init__(truth, predictions, iou, ties, min(REPORTED_IOUS))
        self.tells_classes = not len(predictions.label) or bool((predictions.label != FACE).any())

    @cached_property
    def matches(self) -> Ints:
        return self.match(self.iou)

    def faces(self, iou: float | None = None, wanted: Bools | None = None) -> Ranking:
        """All faces as one class. Boxes on faces that are not `wanted` count neither way."""
        matches = self.matches if iou in (None, self.iou) else self.match(iou or self.iou)
        wanted = ~self.truth.ignore if wanted is None else wanted & ~self.truth.ignore
        judged = matches == FALSE_POSITIVE
        judged[matches >= 0] = wanted[matches[matches >= 0]]
        return self._ranking(matches, judged, wanted)

    @cached_property
    def classes(self) -> list[Ranking]:
        """One for each class; none if the detector finds faces only."""
        return self._by_class((MASK, NO_MASK, UNSURE))

    @cached_property
    def two_classes(self) -> list[Ranking]:
        """Mask and no_mask, with the faces labelled unsure counting neither way."""
        return self._by_class((MASK, NO_MASK))

    def _by_class(self, labels: Sequence[int]) -> list[Ranking]:
        truth, predicted, overlaps = self.truth, self.predictions.label, self.overlaps
        if not self.tells_classes:
            return []
        ignored = truth.ignore | ~np.isin(truth.label, labels)
        matches = overlaps.match(self.iou, predicted[overlaps.box] == truth.label[overlaps.face], ignored)
        return [
            self._ranking(matches, (predicted == label) & (matches != IGNORED), (truth.label == label) & ~ignored)
            for label in labels
        ]

    def _ranking(self, matches: Ints, judged: Bools, wanted: Bools) -> Ranking:
        return Ranking(self.predictions.picture[judged], matches[judged] >= 0, self.truth.faces_per_picture(wanted))

    def best_threshold(self) -> float:
        """The score from which the boxes have their highest F1."""
        judged = self.matches != IGNORED
        right = CORRECT_CELLS[self.true_classes(self.matches), self.predictions.label][judged]
        if not right.any():
            return FALLBACK_THRESHOLD
        scores = self.predictions.score[judged]
        f1 = np.cumsum(right) / (np.arange(1, len(right) + 1) + (~self.truth.ignore).sum())
        last_of_its_score = np.append(scores[1:] < scores[:-1], True)
        return float(scores[np.argmax(f1 * last_of_its_score)])

    def count_from(self, threshold: float) -> None:
        self.predictions = self.predictions.with_threshold(threshold)


def _is_correct(labelled: int, counted: int) -> bool:
    return NOTHING not in (labelled, counted) and (labelled == counted or FACE in (labelled, counted))


CORRECT_CELLS = np.array([[_is_correct(row, column) for column in range(NOTHING + 1)] for row in range(NOTHING + 1)])
"""The cells of a confusion matrix that are right. Where either side has no class, finding the face is enough."""
