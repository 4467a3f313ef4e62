"""What every label format is read into."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from inference.faces import Box

SPELLINGS = {
    "mask": ("mask", "masked", "with_mask", "face_with_mask", "face_mask", "mask_weared_correct"),
    "no_mask": ("no_mask", "unmasked", "without_mask", "face_no_mask", "face_without_mask"),
    "unsure": ("unsure", "mask_weared_incorrect", "mask_worn_incorrectly", "incorrect_mask", "with_incorrect_mask"),
    None: ("face",),
}
CATEGORIES: Mapping[int, str] = {1: "mask", 2: "no_mask", 3: "unsure", 4: "face"}
MODEL_LABELLED = "model_labelled"
"""The attribute of a box that a model drew."""


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    """Where the picture is or, if it was not found, where it was expected."""
    faces: tuple[LabelledFace, ...]
    size: tuple[int, int] | None = None
    """The width and height that the labels were made for, if they say."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    categories: Mapping[int, str] = field(default_factory=lambda: CATEGORIES)
    """The data set's names by COCO category id, which is how a results file gives classes."""


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(256)
def class_of(name: str) -> str | None:
    """Our class for a data set's name for it, whatever its case and punctuation."""
    for label, spellings in SPELLINGS.items():
        if letters(name) in map(letters, spellings):
            return label
    raise ValueError(f"the class {name!r} is unknown; rename it to mask, no_mask, unsure, or face if it has no class")
