"""The boxes that a model found, before its rule decides which of them count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.faces import CLASSES

Floats = NDArray[np.float32]
Selection = NDArray[np.intp] | NDArray[np.bool_] | slice

LOWEST_SCORE = 0.02
"""No candidate under this score is reported."""
CROWD_REACH, CROWD_RATIO = 12.0, 2.5
"""A faint head is in a crowd if a clear one lies within so many of its extents, and within this ratio of its size."""
GRAPH_COLUMNS = 5 + len(CLASSES)
"""The width of a row from one of our own graphs: the box, the head score and a probability for each class.

A graph that finds heads whichever way they face adds one more column, the probability that the face shows.
"""


@dataclass(frozen=True, eq=False)
class Detections:
    """N boxes, as parallel arrays. Every model's output is converted to this."""

    xyxy: Floats
    """[N,4]: left, top, right and bottom."""
    head_score: Floats
    """[N]: how likely the box is to be a head at all."""
    class_probabilities: Floats
    """[N,3]: given that its face shows, the probability of each of CLASSES."""
    facing: Floats
    """[N]: given that it is a head, the probability that its face shows. It is 1 for a model that finds only faces."""
    zoom: Floats
    """[N]: how many times larger than `xyxy` the networks saw the box, since small pictures are enlarged for them."""

    def __post_init__(self) -> None:
        count = len(self.xyxy)
        shapes = [array.shape for array in vars(self).values()]
        if shapes != [(count, 4), (count,), (count, len(CLASSES)), (count,), (count,)]:
            raise ValueError(f"{', '.join(vars(self))} cannot have the shapes {shapes}")

    @classmethod
    def from_graph(cls, rows: Floats) -> Self:
        """Reads the rows that our own graphs give. No other code knows the order of their columns."""
        ones = np.ones(len(rows), np.float32)
        facing = rows[:, GRAPH_COLUMNS] if rows.shape[1] > GRAPH_COLUMNS else ones
        return cls(rows[:, :4], rows[:, 4], rows[:, 5:GRAPH_COLUMNS], facing, ones)

    @classmethod
    def of_faces(cls, xyxy: Floats, face_score: Floats, class_probabilities: Floats) -> Self:
        """For a model that finds only faces."""
        return cls(xyxy, face_score, class_probabilities, np.ones_like(face_score), np.ones_like(face_score))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, chosen: Selection) -> Self:
        return type(self)(*(array[chosen] for array in vars(self).values()))

    @property
    def face_score(self) -> Floats:
        """How likely each box is to be a head whose face shows."""
        face_score: Floats = self.head_score * self.facing
        return face_score

    @property
    def score(self) -> Floats:
        """What overlapping boxes are ranked by: the head score, times the probability of the likeliest class."""
        score: Floats = self.head_score * self.class_probabilities.max(axis=1)
        return score

    @property
    def class_id(self) -> NDArray[np.intp]:
        """The index in CLASSES of each box's likeliest class."""
        class_id: NDArray[np.intp] = self.class_probabilities.argmax(axis=1)
        return class_id

    @property
    def extent(self) -> Floats:
        return extents(self.xyxy)

    def with_boxes(self, xyxy: NDArray[Any]) -> Self:
        return replace(self, xyxy=xyxy.astype(np.float32, copy=False))

    def with_updates(self, chosen: Selection, updates: Self) -> Self:
        """A copy in which `updates` take the place of the chosen detections."""
        arrays = [array.copy() for array in vars(self).values()]
        for array, update in zip(arrays, vars(updates).values(), strict=True):
            array[chosen] = update
        return type(self)(*arrays)

    def with_nms(self, iou: float) -> Self:
        """Non-maximum suppression, best first. It ignores class, so that one face is counted once."""
        return self[nms_indices(self.xyxy, self.score, iou)]

    def in_crowd(self, clear: NDArray[np.bool_], faint: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Chooses the `clear` detections, and those of the `faint` ones that lie near a clear one of like size."""
        chosen = clear.copy()
        if clear.any() and (faint := faint & ~clear).any():
            centres, extent = (self.xyxy[:, :2] + self.xyxy[:, 2:]) @ np.array([0.5, 0.5j], np.complex64), self.extent
            own, other = extent[faint, None], extent[clear]
            near = np.abs(centres[faint, None] - centres[clear]) < CROWD_REACH * own
            chosen[faint] = (near & (own < CROWD_RATIO * other) & (other < CROWD_RATIO * own)).any(axis=1)
        return chosen

    def without_nested(self, outer_score: float) -> Self:
        """Drops the boxes centred inside a head that scores over `outer_score` and is at least twice their size."""
        if not (outer := self.head_score > outer_score).any():
            return self
        extent, centre = self.extent, (self.xyxy[:, None, :2] + self.xyxy[:, None, 2:]) / 2
        outer &= extent >= 2 * extent.min()
        inside = ((centre > self.xyxy[outer, :2]) & (centre < self.xyxy[outer, 2:])).all(axis=2)
        return self[np.flatnonzero(~(inside & (2 * extent[:, None] <= extent[outer])).any(axis=1))]


@dataclass(frozen=True, eq=False)
class DetectionBatch:
    """The detections of several frames, joined.

    With many threads every NumPy call costs a wait for the GIL, so each step is done once for a whole batch.
    """

    detections: Detections
    frame_index: NDArray[np.intp]
    """The frame of each detection, in rising order."""
    frame_count: int

    @classmethod
    def of(cls, frames: Sequence[Detections]) -> Self:
        frame_index = np.arange(len(frames)).repeat([len(detections) for detections in frames])
        return cls(Detections.concatenate(frames), frame_index, len(frames))

    def __getitem__(self, chosen: Selection) -> Self:
        return type(self)(self.detections[chosen], self.frame_index[chosen], self.frame_count)

    def with_nms(self, iou: float, limit: int | None = None) -> Self:
        """Non-maximum suppression within each frame, which keeps at most `limit` detections, best first."""
        xyxy, score = self.detections.xyxy, self.detections.score
        kept = [frame.start + nms_indices(xyxy[frame], score[frame], iou)[:limit] for frame in self.slices()]
        return self[np.concatenate(kept)]

    def by_frame(self) -> list[Detections]:
        return [self.detections[frame] for frame in self.slices()]

    def slices(self) -> list[slice]:
        """Where each frame's detections are."""
        starts = self.frame_index.searchsorted(np.arange(self.frame_count + 1))
        return [slice(start, end) for start, end in pairwise(starts.tolist())]


def extents(xyxy: Floats) -> Floats:
    """A box's extent is the side of a square with the same area."""
    sides: Floats = np.sqrt((xyxy[:, 2] - xyxy[:, 0]) * (xyxy[:, 3] - xyxy[:, 1]))
    return sides


def nms_indices(xyxy: Floats, scores: Floats, iou: float) -> NDArray[np.intp]:
    """The boxes that overlap no better one by more than `iou`, best first. There is no limit on their number."""
    xywh = xyxy.astype(np.float64)
    xywh[:, 2:] -= xywh[:, :2]
    return np.asarray(cv2.dnn.NMSBoxes(xywh, scores, LOWEST_SCORE, iou), np.intp)  # type: ignore[arg-type]
