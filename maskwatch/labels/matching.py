"""Which box found which face, by COCO's rule. Overlaps are computed once, and serve every table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from maskwatch.labels.boxes import Bools, Boxes, Floats, Ints, Truth

FALSE, NEITHER = -1, -2
"""What a box that takes no face is: an error, or on a region that counts neither way."""

AT_ONCE = 200_000  # pairs, so that a crowd takes no more memory than an empty street
ROUNDING = 1e-10


@dataclass(frozen=True)
class Pairs:
    """Each box with each face that it overlaps: by box, then the closest face first."""

    boxes: int
    found: Ints
    truth: Ints
    iou: Floats
    inside: Floats
    """The share of the box that lies in the face, which is COCO's overlap with a region to ignore."""

    @classmethod
    def of(cls, found: Boxes, truth: Truth, least: float) -> Self:
        in_each = np.bincount(truth.picture, minlength=truth.pictures)
        starts, counts = (np.cumsum(in_each) - in_each)[found.picture], in_each[found.picture]
        cuts = np.searchsorted(np.cumsum(counts), np.arange(AT_ONCE, counts.sum(), AT_ONCE))
        left, right = np.ascontiguousarray(truth.corners[:, [0, 2]].T)
        parts = []
        for rows in np.split(np.arange(len(counts)), cuts):
            each = counts[rows]
            faces = np.arange(each.sum()) + np.repeat(starts[rows] - (np.cumsum(each) - each), each)
            # Most pairs are side by side, and are dropped before the dearer work.
            near = np.repeat(found.corners[rows, 2], each) > left[faces]
            near &= np.repeat(found.corners[rows, 0], each) < right[faces]
            boxes, faces = np.repeat(rows, each)[near], faces[near]
            one, other = found.corners[boxes], truth.corners[faces]
            sides = (np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])).clip(0)
            shared = sides[:, 0] * sides[:, 1]
            kept = (shared > 0) & (shared >= (least - ROUNDING) * found.areas[boxes])
            parts.append((boxes[kept], faces[kept], shared[kept]))
        boxes, faces, shared = map(np.concatenate, zip(*parts, strict=True))
        iou = shared / (found.areas[boxes] + truth.areas[faces] - shared)
        order = np.lexsort((-faces, -iou, boxes))
        return cls(len(counts), boxes[order], faces[order], iou[order], (shared / found.areas[boxes])[order])

    def covered(self, regions: Bools, iou: float) -> Bools:
        covered = np.zeros(self.boxes, bool)
        covered[self.found[regions[self.truth] & (self.inside >= iou - ROUNDING)]] = True
        return covered

    def match(self, iou: float, allowed: Bools, neutral: Bools) -> Ints:
        """In their order, the boxes each take the closest free face among the `allowed` pairs.

        Returns each box's face, or `FALSE`, or `NEITHER` where it lies on one of the `neutral` faces.
        """
        close = np.flatnonzero(allowed & ~neutral[self.truth] & (self.iou >= iou - ROUNDING))
        chosen = close[first_come(self.found[close], self.truth[close])]
        faces = np.where(self.covered(neutral, iou), NEITHER, FALSE)
        faces[self.found[chosen]] = self.truth[chosen]
        return faces


def first_come(ones: Ints, others: Ints) -> Ints:
    """The places of the pairs that are kept when each, in order, is kept if both its members are still free."""
    if not len(ones):
        return ones
    kept = (np.bincount(ones)[ones] == 1) & (np.bincount(others)[others] == 1)  # most have no rival, and need no loop
    taken_ones, taken_others = bytearray(int(ones.max()) + 1), bytearray(int(others.max()) + 1)
    rivals = np.flatnonzero(~kept)
    for place, one, other in zip(rivals.tolist(), ones[rivals].tolist(), others[rivals].tolist(), strict=True):
        if not (taken_others[other] or taken_ones[one]):
            kept[place] = taken_ones[one] = taken_others[other] = 1
    return np.flatnonzero(kept)
