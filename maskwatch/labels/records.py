"""What every label format is read into."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from inference.classes import FACE
from inference.faces import Box

CATEGORIES: Mapping[int, str] = {1: "mask", 2: "no_mask", 3: "unsure", 4: "face"}
MODEL_LABELLED = "model_labelled"
"""The attribute of a box that a model drew."""


def is_set(attributes: Mapping[str, Any], name: str) -> bool:
    """Annotation tools may give a check box back as text."""
    return name in attributes and str(attributes[name]).lower() in ("true", "1", "1.0", "yes")


def bounding_box(polygon: Sequence[float]) -> Box:
    """From the x and the y of each corner in turn."""
    if not math.isfinite(sum(polygon)):
        raise ValueError("a polygon has a value that is no number")
    return min(polygon[::2]), min(polygon[1::2]), max(polygon[::2]), max(polygon[1::2])


@dataclass(frozen=True, slots=True)
class LabelledFace:
    box: Box
    label: str | None
    """mask, no_mask or unsure; None for a face whose class is not known."""
    ignore: bool = False
    """A region that counts neither for nor against a detector: COCO's `iscrowd`, VOC's `difficult`."""
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        x1, y1, x2, y2 = self.box
        if not (math.isfinite(sum(self.box)) and x1 <= x2 and y1 <= y2):
            raise ValueError(f"the box from ({x1:g}, {y1:g}) to ({x2:g}, {y2:g}) is not a rectangle")


@dataclass(frozen=True, slots=True)
class LabelledImage:
    path: Path
    """Where the picture is or, if it was not found, where it was expected."""
    faces: tuple[LabelledFace, ...]
    size: tuple[int, int] | None = None
    """The width and height that the labels were made for, if they say."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    categories: Mapping[int, str] = field(default_factory=lambda: CATEGORIES)
    """The data set's names by COCO category id, which is how a results file gives classes."""


@dataclass(frozen=True)
class RawLabels:
    """What a format's reader gives: each face's `label` is still the data set's own name for its class."""

    images: list[LabelledImage]
    listed_names: Collection[str] = ()
    """The data set's list of classes, if it has one, including those that no face has."""

    @cached_property
    def labels(self) -> set[str | None]:
        return {face.label for image in self.images for face in image.faces}

    @property
    def used_names(self) -> set[str]:
        return {FACE if label is None else label for label in self.labels}

    @property
    def names(self) -> set[str]:
        return {*self.used_names, *self.listed_names}
