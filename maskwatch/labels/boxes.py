"""The boxes of a whole data set as arrays, one row a box."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inference.faces import AWAY, CLASSES, Face
from maskwatch.labels import LabelledImage

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

NAMES = (*CLASSES, "face")
MASK, NO_MASK, UNSURE, FACE = range(len(NAMES))
UNCOUNTED = -1


def class_index(label: str | None) -> int:
    return CLASSES.index(label) if label in CLASSES else FACE


def share(part: Any, absolute: Any) -> float | None:
    return float(part / absolute) if absolute else None


@dataclass(frozen=True)
class Boxes:
    picture: Ints
    """The picture's index in the labels."""
    xyxy: Floats
    label: Ints
    """The class's index in `NAMES`."""

    @cached_property
    def areas(self) -> Floats:
        return (self.xyxy[:, 2] - self.xyxy[:, 0]) * (self.xyxy[:, 3] - self.xyxy[:, 1])

    @property
    def sizes(self) -> Floats:
        return np.sqrt(self.areas)


@dataclass(frozen=True)
class GroundTruth(Boxes):
    """The labelled faces, in order of picture."""

    ignore: Bools
    attributes: Sequence[Mapping[str, Any]]
    pictures: int

    @classmethod
    def of(cls, images: Sequence[LabelledImage]) -> Self:
        faces = [face for image in images for face in image.faces]
        return cls(
            np.repeat(np.arange(len(images)), [len(image.faces) for image in images]),
            np.array([face.box for face in faces], float).reshape(-1, 4),
            np.array([class_index(face.label) for face in faces], np.int64),
            np.array([face.ignore for face in faces], bool),
            [face.attributes for face in faces],
            len(images),
        )

    def faces_per_picture(self, chosen: Bools) -> Ints:
        return np.bincount(self.picture[chosen], minlength=self.pictures)


@dataclass(frozen=True)
class Predictions(Boxes):
    """A detector's boxes."""

    score: Floats
    counted: Ints
    """The class that each is counted as, or `UNCOUNTED`."""

    @classmethod
    def of(cls, pictures: Sequence[Sequence[Face]]) -> Self:
        """Heads that face away are left out. A model that cannot tell masks has its faces counted as `FACE`."""
        pictures = [[face for face in picture if face.label != AWAY] for picture in pictures]
        faces = [face for picture in pictures for face in picture]
        counted = [
            class_index(None if face.label == "face" else face.counted_as) if face.counted_as else UNCOUNTED
            for face in faces
        ]
        return cls(
            np.repeat(np.arange(len(pictures)), [len(picture) for picture in pictures]),
            np.array([face.box for face in faces], float).reshape(-1, 4),
            np.array([class_index(face.label) for face in faces], np.int64),
            np.array([face.score for face in faces], float),
            np.array(counted, np.int64),
        )

    def select(self, rows: Ints | Bools) -> "Predictions":
        return Predictions(self.picture[rows], self.xyxy[rows], self.label[rows], self.score[rows], self.counted[rows])

    def with_threshold(self, threshold: float) -> Self:
        return replace(self, counted=np.where(self.score >= threshold, self.label, UNCOUNTED))

    @staticmethod
    def concatenate(parts: Sequence["Predictions"]) -> "Predictions":
        fields = ("picture", "xyxy", "label", "score", "counted")
        return Predictions(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))
