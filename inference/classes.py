"""The names that data sets and other people's models give our classes."""

import re
from functools import lru_cache

FACE, IGNORE, BACKGROUND = "face", "ignore", "background"
SPELLINGS = {
    "mask": ("mask", "masked", "with_mask", "face_with_mask", "face_mask", "mask_weared_correct"),
    "no_mask": ("no_mask", "unmasked", "without_mask", "face_no_mask", "face_without_mask"),
    "unsure": ("unsure", "mask_weared_incorrect", "mask_worn_incorrectly", "incorrect_mask", "with_incorrect_mask"),
    None: (FACE,),
}


def normalise_name(name: str) -> str:
    """The name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(256)
def class_of(name: str) -> str | None:
    """Our class for a data set's name for it, whatever its case and punctuation."""
    for label, spellings in SPELLINGS.items():
        if normalise_name(name) in map(normalise_name, spellings):
            return label
    raise ValueError(f"the class {name!r} is unknown; rename it to mask, no_mask, unsure, or face if it has no class")


def model_class_of(name: str) -> str | None:
    """One of our classes, FACE or IGNORE; None for a name that says none of these."""
    if normalise_name(name) in (IGNORE, BACKGROUND):
        return IGNORE
    try:
        return class_of(name) or FACE
    except ValueError:
        return None
