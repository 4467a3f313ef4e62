"""One detector's boxes against the labels: the rankings and counts that the tables are read from."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from inference.faces import Face
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.boxes import FACE, MASK, NAMES, NO_MASK, UNCOUNTED, UNSURE, Bools, Found, Ints, Truth
from maskwatch.labels.matching import FALSE, NEITHER, Pairs
from maskwatch.research.evaluation.precision import Ranking

PAPERS_IOUS = (0.1, 0.2, 0.25, 0.3, 0.5, 0.75)
NOTHING = len(NAMES)
"""In a confusion matrix, the row of false faces and the column of missed ones."""
PLAIN_THRESHOLD = 0.5


class Scored:
    def __init__(self, truth: Truth, found: Found, iou: float, ties: Ints | None = None) -> None:
        """`ties` gives each picture's place among boxes of equal score; by default its own."""
        self.truth, self.iou = truth, iou
        self.found = found.taking(np.lexsort((found.picture if ties is None else ties[found.picture], -found.score)))
        self.pairs = Pairs.of(self.found, truth, min(iou, *PAPERS_IOUS))
        self.tells_classes = not len(found.label) or bool((found.label != FACE).any())

    def faces_taken(self, iou: float, boxes: Bools | None = None) -> Ints:
        """The face that each box takes, whatever the classes, when only `boxes` take part."""
        allowed = np.ones_like(self.pairs.found, bool) if boxes is None else boxes[self.pairs.found]
        return self.pairs.match(iou, allowed, self.truth.ignore)

    @cached_property
    def taken(self) -> Ints:
        return self.faces_taken(self.iou)

    def faces(self, iou: float | None = None, wanted: Bools | None = None) -> Ranking:
        """All faces as one class. Boxes on faces that are not `wanted` count neither way."""
        taken = self.taken if iou in (None, self.iou) else self.faces_taken(iou or self.iou)
        wanted = ~self.truth.ignore if wanted is None else wanted & ~self.truth.ignore
        judged = taken == FALSE
        judged[taken >= 0] = wanted[taken[taken >= 0]]
        return self._ranking(taken, judged, wanted)

    @cached_property
    def classes(self) -> list[Ranking]:
        """One for each class; none if the detector finds faces only."""
        return self._by_class((MASK, NO_MASK, UNSURE))

    @cached_property
    def two_classes(self) -> list[Ranking]:
        """Mask and no_mask, with the faces labelled unsure counting neither way."""
        return self._by_class((MASK, NO_MASK))

    def _by_class(self, labels: Sequence[int]) -> list[Ranking]:
        truth, found, pairs = self.truth, self.found, self.pairs
        if not self.tells_classes:
            return []
        neutral = truth.ignore | ~np.isin(truth.label, labels)
        taken = pairs.match(self.iou, found.label[pairs.found] == truth.label[pairs.truth], neutral)
        return [
            self._ranking(taken, (found.label == n) & (taken != NEITHER), (truth.label == n) & ~neutral) for n in labels
        ]

    def _ranking(self, taken: Ints, judged: Bools, wanted: Bools) -> Ranking:
        return Ranking(self.found.picture[judged], taken[judged] >= 0, self.truth.faces_a_picture(wanted))

    def best_threshold(self) -> float:
        """The score from which the boxes have their highest F1."""
        judged = self.taken != NEITHER
        right = AGREES[self._labels_of(self.taken), self.found.label][judged]
        if not right.any():
            return PLAIN_THRESHOLD
        scores = self.found.score[judged]
        f1 = np.cumsum(right) / (np.arange(1, len(right) + 1) + (~self.truth.ignore).sum())
        last_of_its_score = np.append(scores[1:] < scores[:-1], True)
        return float(scores[np.argmax(f1 * last_of_its_score)])

    def count_from(self, threshold: float) -> None:
        self.found = self.found.counting_from(threshold)

    def taken_by_counted(self) -> Ints:
        return self.faces_taken(self.iou, self.found.counted != UNCOUNTED)

    def missed(self, taken: Ints) -> Bools:
        missed = ~self.truth.ignore
        missed[taken[taken >= 0]] = False
        return missed

    def confusion(self) -> Ints:
        """For each picture, its faces by labelled class and by counted class."""
        truth, found, taken = self.truth, self.found, self.taken_by_counted()
        judged, missed = (found.counted != UNCOUNTED) & (taken != NEITHER), self.missed(taken)
        counts = np.zeros((truth.pictures, NOTHING + 1, NOTHING + 1), np.int64)
        np.add.at(counts, (found.picture[judged], self._labels_of(taken)[judged], found.counted[judged]), 1)
        np.add.at(counts[:, :, NOTHING], (truth.picture[missed], truth.label[missed]), 1)
        return counts

    def _labels_of(self, taken: Ints) -> Ints:
        return np.append(self.truth.label, NOTHING)[np.where(taken >= 0, taken, -1)]


def confusion_of(faces: Sequence[Face], labelled: Sequence[LabelledFace], iou: float) -> Ints:
    """`Scored.confusion` for one picture."""
    truth = Truth.of([LabelledImage(Path(), tuple(labelled))])
    counts: Ints = Scored(truth, Found.of([faces]), iou).confusion()[0]
    return counts


def _agrees(labelled: int, counted: int) -> bool:
    return NOTHING not in (labelled, counted) and (labelled == counted or FACE in (labelled, counted))


AGREES = np.array([[_agrees(row, column) for column in range(NOTHING + 1)] for row in range(NOTHING + 1)])
"""The cells of a confusion matrix that are right. Where either side has no class, finding the face is enough."""
