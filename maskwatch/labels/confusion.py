"""Compares what a detector counted with what was labelled."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from inference.faces import Face
from maskwatch.labels.boxes import NAMES, UNCOUNTED, Bools, GroundTruth, Ints, Predictions
from maskwatch.labels.matching import IGNORED, Overlaps
from maskwatch.labels.records import LabelledFace, LabelledImage

NOTHING = len(NAMES)
"""In a confusion matrix, the row of false faces and the column of missed ones."""


class Matching:
    """One detector's predictions, best score first, and the labelled faces that they overlap."""

    def __init__(
        self, truth: GroundTruth, predictions: Predictions, iou: float, ties: Ints | None = None, min_iou: float = 1
    ) -> None:
        """`ties` ranks the pictures, for boxes of equal score. `min_iou` allows later matches at an IoU under `iou`."""
        self.truth, self.iou = truth, iou
        picture_rank = predictions.picture if ties is None else ties[predictions.picture]
        self.predictions = predictions.select(np.lexsort((picture_rank, -predictions.score)))
        self.overlaps = Overlaps.of(self.predictions, truth, min(iou, min_iou))

    def match(self, iou: float, chosen: Bools | None = None) -> Ints:
        """Each prediction's face, whatever the classes, as `Overlaps.match` gives it. Only the `chosen` take part."""
        allowed = np.ones_like(self.overlaps.box, bool) if chosen is None else chosen[self.overlaps.box]
        return self.overlaps.match(iou, allowed, self.truth.ignore)

    def match_counted(self) -> Ints:
        return self.match(self.iou, self.predictions.counted != UNCOUNTED)

    def missed(self, matches: Ints) -> Bools:
        missed = ~self.truth.ignore
        missed[matches[matches >= 0]] = False
        return missed

    def true_classes(self, matches: Ints) -> Ints:
        """The labelled class of each prediction's face, or `NOTHING`."""
        return np.append(self.truth.label, NOTHING)[np.where(matches >= 0, matches, -1)]

    def confusion(self) -> Ints:
        """For each picture, its faces by labelled class and by counted class."""
        truth, predictions, matches = self.truth, self.predictions, self.match_counted()
        judged, missed = (predictions.counted != UNCOUNTED) & (matches != IGNORED), self.missed(matches)
        counts = np.zeros((truth.pictures, NOTHING + 1, NOTHING + 1), np.int64)
        cells = predictions.picture[judged], self.true_classes(matches)[judged], predictions.counted[judged]
        np.add.at(counts, cells, 1)
        np.add.at(counts[:, :, NOTHING], (truth.picture[missed], truth.label[missed]), 1)
        return counts


def confusion_of(faces: Sequence[Face], labelled: Sequence[LabelledFace], iou: float) -> Ints:
    """`Matching.confusion` for one picture."""
    truth = GroundTruth.of([LabelledImage(Path(), tuple(labelled))])
    counts: Ints = Matching(truth, Predictions.of([faces]), iou).confusion()[0]
    return counts
