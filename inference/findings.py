"""The rows of several frames in one array.

With many threads, every NumPy call costs a wait for the GIL, so the work on rows is done once for a few frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from inference.nms import survivors
from inference.rule import Rows, scores


@dataclass(frozen=True)
class Findings:
    rows: Rows
    owners: NDArray[np.intp]
    """Each row's frame, in rising order."""
    frames: int

    @staticmethod
    def of(parts: Sequence[Rows]) -> "Findings":
        owners = np.arange(len(parts)).repeat([len(rows) for rows in parts])
        return Findings(np.concatenate(parts), owners, len(parts))

    def taking(self, chosen: NDArray[np.intp] | NDArray[np.bool_]) -> "Findings":
        return Findings(self.rows[chosen], self.owners[chosen], self.frames)

    def suppressed(self, iou: float, most: int | None = None) -> "Findings":
        """NMS within each frame, which keeps its `most` best rows, best first."""
        boxes, ranks = self.rows[:, :4], scores(self.rows)
        kept = [own.start + survivors(boxes[own], ranks[own], iou)[:most] for own in self._slices()]
        return self.taking(np.concatenate(kept))

    def by_frame(self) -> list[Rows]:
        return [self.rows[own] for own in self._slices()]

    def _slices(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.owners.searchsorted(np.arange(self.frames + 1)).tolist())]
