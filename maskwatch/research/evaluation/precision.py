"""Average precision as COCO defines it: the best precision from each of 101 recalls on, averaged."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskwatch.labels.boxes import Bools, Floats, Ints

RECALLS = np.linspace(0, 1, 101)
MAX_STEPS = 100


@dataclass(frozen=True)
class Ranking:
    """The boxes that count for or against a detector, best score first."""

    picture: Ints
    hit: Bools
    faces: Ints
    """How many there are to find in each picture."""

    def within(self, pictures: Bools) -> "Ranking":
        kept = pictures[self.picture]
        return Ranking((np.cumsum(pictures) - 1)[self.picture[kept]], self.hit[kept], self.faces[pictures])

    def curve(self) -> tuple[Floats, Floats]:
        """Recall and precision at each face found."""
        ranks = np.flatnonzero(self.hit) + 1
        hits = np.arange(1, len(ranks) + 1)
        return hits / max(self.faces.sum(), 1), hits / ranks

    def ap(self) -> float | None:
        """None where there is nothing to find."""
        return float(_area(*self.curve())) if self.faces.any() else None

    def resampled(self, weights: NDArray[np.float32]) -> Floats:
        """The AP when each picture is there as often as a row of `weights` says; NaN with nothing to find.

        A long curve is taken at `MAX_STEPS` points, which makes it one product of matrices. What that loses is
        measured on the pictures as they are, and added back.
        """
        ends = np.flatnonzero(self.hit)
        ends = ends[np.unique(np.linspace(0, len(ends) - 1, min(len(ends), MAX_STEPS)).round().astype(int))]
        step, steps = np.searchsorted(ends, np.arange(len(self.hit))), len(ends) + 1
        cells = (self.picture * 2 + self.hit) * steps + step
        table = np.bincount(cells, minlength=len(self.faces) * 2 * steps).reshape(len(self.faces), -1)
        weights = np.vstack([np.ones_like(weights[:1]), weights])
        sums = (weights @ np.column_stack([table, self.faces]).astype(np.float32)).astype(float)
        false, hits = sums[:, : steps - 1].cumsum(axis=1), sums[:, steps:-2].cumsum(axis=1)
        areas = _area(hits / sums[:, -1:].clip(1), hits / (hits + false).clip(1))
        return np.where(sums[1:, -1] > 0, areas[1:] - areas[0] + (self.ap() or 0), np.nan)


def _area(recall: Floats, precision: Floats) -> Any:
    best = np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]
    reached = np.diff(np.searchsorted(RECALLS, recall, "right"), prepend=0)
    return (best * reached).sum(axis=-1) / len(RECALLS)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
