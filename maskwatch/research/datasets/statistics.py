"""What is in a data set: its classes, its faces' sizes and places, and its faces a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import FACE, NAMES, Bools, Floats, GroundTruth
from maskwatch.labels.files import picture_size
from maskwatch.labels.records import MODEL_LABELLED, is_set

COLUMNS = (
    *("class", "faces", "share", "ignored", "model_labelled", "pictures", "a_picture", "most_in_one"),
    *("size_p10", "size_median", "size_p90", "x_median", "y_median"),
)


@dataclass(frozen=True)
class Statistics:
    truth: GroundTruth
    centres: Floats
    """As fractions of the picture; NaN where neither the labels nor a picture give its size."""

    @classmethod
    def of(cls, images: Sequence[LabelledImage]) -> Self:
        truth = GroundTruth.of(images)
        sizes = np.array([image.size or _size(image) for image in images], float)
        return cls(truth, (truth.xyxy[:, :2] + truth.xyxy[:, 2:]) / 2 / sizes[truth.picture])

    def rows(self) -> list[dict[str, Any]]:
        """One a class, and one for all. Ignored faces are in their own column only."""
        label = self.truth.label
        classes = [(name, label == n) for n, name in enumerate(NAMES) if n != FACE or (label == n).any()]
        return [self._row(name, chosen) for name, chosen in (*classes, ("all", label >= 0))]

    def _row(self, name: str, chosen: Bools) -> dict[str, Any]:
        truth = self.truth
        kept = chosen & ~truth.ignore
        faces, per_picture = int(kept.sum()), truth.faces_per_picture(kept)
        marked = sum(is_set(truth.attributes[n], MODEL_LABELLED) for n in np.flatnonzero(kept).tolist())
        sizes = np.percentile(truth.sizes[kept], (10, 50, 90)).tolist() if faces else [None] * 3
        placed = self.centres[kept & ~np.isnan(self.centres[:, 0])]
        centre = np.median(placed, axis=0).tolist() if len(placed) else [None] * 2
        share = faces / int((~truth.ignore).sum()) if faces else None
        counts = (name, faces, share, int(chosen.sum()) - faces, marked, int((per_picture > 0).sum()))
        return dict(
            zip(COLUMNS, (*counts, faces / truth.pictures, int(per_picture.max()), *sizes, *centre), strict=True)
        )


def _size(image: LabelledImage) -> tuple[float, float]:
    return picture_size(image.path) if image.path.is_file() else (np.nan, np.nan)
