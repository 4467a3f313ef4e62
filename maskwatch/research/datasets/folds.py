"""Folds for cross-validation. A camera stays in one, since its frames share a background and often faces."""

import logging
import os
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.labels.copies import families, source_stem
from maskwatch.labels.files import PICTURE_FOLDERS, SUBSETS
from maskwatch.labels.names import parse_sampled_name
from maskwatch.research.datasets.choices import Grouping

logger = logging.getLogger(__name__)

# Epoch seconds, as in the webcam study's files, or a date with whatever follows it.
_TIME = re.compile(
    r"(?:^|[_\- ])(?:1\d{9}(?:\d{3}|[.-]\d+)?$|(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[T_\- ]|\d{4}|$))"
)
_COUNTER = re.compile(r"[_\- ]?\d+$")
_COPY_FOLDERS = ("aug", "augmented", "original", "originals")
_NOT_CAMERAS = re.compile(
    "|".join(rf"(obj_)?{name}(\d*|_data)" for name in (*SUBSETS, *PICTURE_FOLDERS, *_COPY_FOLDERS)), re.I
)


def cameras_of(images: Sequence[LabelledImage]) -> list[str]:
    """From the labels; else from a name with a time in it; else from the folder; else the name less its counter."""
    folders = folders_of(images)
    several = len(set(folders)) > 1
    cameras = []
    for image, folder in zip(images, folders, strict=True):
        stem = source_stem(image.path.stem)
        sampled, time = parse_sampled_name(stem), _TIME.search(stem)
        named = sampled.camera if sampled else stem[: time.start()] if time else ""
        guessed = folder if several or time else _COUNTER.sub("", stem)
        cameras.append(str(image.attributes.get("camera") or named or guessed))
    return cameras


def folders_of(images: Sequence[LabelledImage]) -> list[str]:
    """The first folder in which the pictures' paths differ, those of subsets aside."""
    parents = {parent: parent.resolve() for parent in {image.path.parent for image in images}}
    root = Path(os.path.commonpath(list(parents.values())))
    names = {
        parent: next((part for part in whole.relative_to(root).parts if not _NOT_CAMERAS.fullmatch(part)), "")
        for parent, whole in parents.items()
    }
    return [names[image.path.parent] for image in images]


def groups_of(images: Sequence[LabelledImage], by: Grouping) -> list[str]:
    """What each picture must share its fold with. Groups that hold copies of one picture are merged."""
    if by is Grouping.picture:
        groups = [str(image.path) for image in images]
    else:
        groups = cameras_of(images) if by is Grouping.camera else folders_of(images)
    merged_into: dict[str, str] = {}

    def root(group: str) -> str:
        while group in merged_into:
            group = merged_into[group]
        return group

    for group, relative in zip(groups, families(images), strict=True):
        first, second = sorted((root(group), root(groups[relative])))
        if first != second:
            merged_into[second] = first
    return list(map(root, groups))


def assign_folds(
    images: Sequence[LabelledImage], count: int, by: Grouping = Grouping.camera, seed: int = 0
) -> list[int]:
    """Each picture's fold, from 1. Largest first, each group joins the fold with the fewest pictures and faces."""
    if count < 2:
        raise InputError(f"there must be 2 folds or more, not {count}")
    groups = groups_of(images, by)
    faces = sum(len(image.faces) for image in images) or 1
    weights: dict[str, float] = defaultdict(float)
    for image, group in zip(images, groups, strict=True):
        weights[group] += 1 / len(images) + len(image.faces) / faces
    if len(weights) < count:
        raise InputError(
            f"{count} folds need {count} {by}s, but there {'is' if len(weights) == 1 else 'are'} {len(weights)}: "
            f"{', '.join(map(repr, sorted(weights)[:5]))}. `dataset split --by picture` is for unrelated photos"
        )
    if by is Grouping.camera and len(weights) > len(images) / 2:
        logger.warning(
            "These %d pictures seem to be from %d cameras. If that is wrong, keep each camera's in a folder of its own",
            len(images),
            len(weights),
        )
    rng = random.Random(seed)
    # The weights are perturbed, so that another seed gives other folds.
    order = {group: weights[group] * rng.uniform(0.5, 1) for group in sorted(weights)}
    loads, folds = [0.0] * count, {}
    for group in sorted(order, key=order.__getitem__, reverse=True):
        lightest = loads.index(min(loads))
        loads[lightest] += weights[group]
        folds[group] = lightest + 1
    return [folds[group] for group in groups]
