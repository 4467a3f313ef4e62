"""A model's counting rule. It travels inside the model's file, so that an upgrade cannot shift a study's counts."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from inference.faces import CLASSES, Face

Rows = NDArray[np.float32]
"""One face a row: x1, y1, x2, y2, face score, P(mask), P(no_mask), P(unsure)."""


def scores(rows: Rows) -> NDArray[np.float32]:
    ranked: NDArray[np.float32] = rows[:, 4] * rows[:, 5:].max(axis=1)
    return ranked


@dataclass(frozen=True)
class Rule:
    """The defaults are the rule of every graph that carries none, so they never change."""

    thresholds: dict[str, float] = field(default_factory=lambda: {"mask": 0.42, "no_mask": 0.55, "unsure": 0.45})
    unsure_width: float = 6.0
    """Narrower faces, in the frame's own pixels, count as unsure."""
    nms_iou: float = 0.4
    min_side: int = 640
    """Smaller pictures are enlarged to this long side."""

    def faces(self, rows: Rows, min_score: float | None) -> list[Face]:
        """The counted faces among `rows`, and the candidates down to `min_score`."""
        faces = []
        for (x1, y1, x2, y2, _, *chances), score in zip(rows.tolist(), scores(rows).tolist(), strict=True):
            label = CLASSES[chances.index(max(chances))]
            if score >= self.thresholds[label]:
                counted_as = label if x2 - x1 >= self.unsure_width else "unsure"
            elif min_score is not None and score >= min_score:
                counted_as = None
            else:
                continue
            faces.append(Face((x1, y1, x2, y2), label, score, counted_as))
        return faces
