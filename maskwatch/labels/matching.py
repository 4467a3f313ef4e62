"""Matches boxes to labelled faces by COCO's rule. Overlaps are computed once, and serve every IoU and class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from maskwatch.labels.boxes import Bools, Boxes, Floats, GroundTruth, Ints

FALSE_POSITIVE, IGNORED = -1, -2
"""The match of a box that found no face: it is an error, unless it lies on a region to ignore."""

PAIRS_PER_CHUNK = 200_000  # This bounds the memory that a crowd takes.
ROUNDING = 1e-10


@dataclass(frozen=True)
class Overlaps:
    """Every pair of a box and a face that overlap, sorted by box and then by falling IoU."""

    box_count: int
    box: Ints
    face: Ints
    iou: Floats
    inside: Floats
    """The share of the box that lies in the face, which is COCO's overlap with a region to ignore."""

    @classmethod
    def of(cls, predictions: Boxes, truth: GroundTruth, min_overlap: float) -> Self:
        per_picture = np.bincount(truth.picture, minlength=truth.pictures)
        starts, counts = (np.cumsum(per_picture) - per_picture)[predictions.picture], per_picture[predictions.picture]
        cuts = np.searchsorted(np.cumsum(counts), np.arange(PAIRS_PER_CHUNK, counts.sum(), PAIRS_PER_CHUNK))
        left, right = np.ascontiguousarray(truth.xyxy[:, [0, 2]].T)
        parts = []
        for rows in np.split(np.arange(len(counts)), cuts):
            each = counts[rows]
            faces = np.arange(each.sum()) + np.repeat(starts[rows] - (np.cumsum(each) - each), each)
            # Most pairs are side by side, and are dropped before their areas are computed.
            near = np.repeat(predictions.xyxy[rows, 2], each) > left[faces]
            near &= np.repeat(predictions.xyxy[rows, 0], each) < right[faces]
            boxes, faces = np.repeat(rows, each)[near], faces[near]
            one, other = predictions.xyxy[boxes], truth.xyxy[faces]
            sides = (np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])).clip(0)
            shared = sides[:, 0] * sides[:, 1]
            kept = (shared > 0) & (shared >= (min_overlap - ROUNDING) * predictions.areas[boxes])
            parts.append((boxes[kept], faces[kept], shared[kept]))
        boxes, faces, shared = map(np.concatenate, zip(*parts, strict=True))
        iou = shared / (predictions.areas[boxes] + truth.areas[faces] - shared)
        order = np.lexsort((-faces, -iou, boxes))
        return cls(len(counts), boxes[order], faces[order], iou[order], (shared / predictions.areas[boxes])[order])

    def covered(self, regions: Bools, iou: float) -> Bools:
        covered = np.zeros(self.box_count, bool)
        covered[self.box[regions[self.face] & (self.inside >= iou - ROUNDING)]] = True
        return covered

    def match(self, iou: float, allowed: Bools, ignored: Bools) -> Ints:
        """In their order, the boxes each take the closest free face among the `allowed` pairs.

        Returns each box's face, or `FALSE_POSITIVE`, or `IGNORED` where it lies on one of the `ignored` faces.
        """
        close = np.flatnonzero(allowed & ~ignored[self.face] & (self.iou >= iou - ROUNDING))
        chosen = close[greedy_pairs(self.box[close], self.face[close])]
        faces = np.where(self.covered(ignored, iou), IGNORED, FALSE_POSITIVE)
        faces[self.box[chosen]] = self.face[chosen]
        return faces


def greedy_pairs(ones: Ints, others: Ints) -> Ints:
    """Goes through the pairs in order, and returns the indices of those whose two members were both still free."""
    if not len(ones):
        return ones
    # Most pairs share no member with another, and are kept without the loop.
    kept = (np.bincount(ones)[ones] == 1) & (np.bincount(others)[others] == 1)
    taken_ones, taken_others = bytearray(int(ones.max()) + 1), bytearray(int(others.max()) + 1)
    contested = np.flatnonzero(~kept)
    for index, one, other in zip(contested.tolist(), ones[contested].tolist(), others[contested].tolist(), strict=True):
        if not (taken_others[other] or taken_ones[one]):
            kept[index] = taken_ones[one] = taken_others[other] = 1
    return np.flatnonzero(kept)
