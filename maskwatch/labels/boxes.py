"""The boxes of a whole data set as arrays, one row a box."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inference.faces import CLASSES, Face
from maskwatch.labels import LabelledImage

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

NAMES = (*CLASSES, "face")
MASK, NO_MASK, UNSURE, FACE = range(len(NAMES))
UNCOUNTED = -1


def label_number(label: str | None) -> int:
    return CLASSES.index(label) if label in CLASSES else FACE


def share(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None


@dataclass(frozen=True)
class Boxes:
    picture: Ints
    """The picture's place in the labels."""
    corners: Floats
    label: Ints
    """The class's place in `NAMES`."""

    @cached_property
    def areas(self) -> Floats:
        return (self.corners[:, 2] - self.corners[:, 0]) * (self.corners[:, 3] - self.corners[:, 1])

    @property
    def sizes(self) -> Floats:
        return np.sqrt(self.areas)


@dataclass(frozen=True)
class Truth(Boxes):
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
            np.array([label_number(face.label) for face in faces], np.int64),
            np.array([face.ignore for face in faces], bool),
            [face.attributes for face in faces],
            len(images),
        )

    def faces_a_picture(self, chosen: Bools) -> Ints:
        return np.bincount(self.picture[chosen], minlength=self.pictures)


@dataclass(frozen=True)
class Found(Boxes):
    """A detector's boxes."""

    score: Floats
    counted: Ints
    """The class that each is counted as, or `UNCOUNTED`."""

    @classmethod
    def of(cls, pictures: Sequence[Sequence[Face]]) -> Self:
        """A model that tells no masks counts its faces as faces."""
        faces = [face for own in pictures for face in own]
        counted = [
            label_number(None if face.label == "face" else face.counted_as) if face.counted_as else UNCOUNTED
            for face in faces
        ]
        return cls(
            np.repeat(np.arange(len(pictures)), [len(own) for own in pictures]),
            np.array([face.box for face in faces], float).reshape(-1, 4),
            np.array([label_number(face.label) for face in faces], np.int64),
            np.array([face.score for face in faces], float),
            np.array(counted, np.int64),
        )

    def taking(self, rows: Ints | Bools) -> "Found":
        return Found(self.picture[rows], self.corners[rows], self.label[rows], self.score[rows], self.counted[rows])

    def counting_from(self, threshold: float) -> Self:
        return replace(self, counted=np.where(self.score >= threshold, self.label, UNCOUNTED))

    @staticmethod
    def joined(parts: Sequence["Found"]) -> "Found":
        fields = ("picture", "corners", "label", "score", "counted")
        return Found(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))
