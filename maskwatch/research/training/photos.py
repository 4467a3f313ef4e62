"""Labelled pictures in memory, ready to be cut into scenes."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.detector import usable_cores
from inference.faces import CLASSES
from inference.pictures import Pixels, Unreadable, decode
from inference.stages.pyramid import pyramid
from maskwatch.errors import InputError
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.checks import check_present, check_size

Boxes = NDArray[np.float64]
Labels = NDArray[np.int64]
"""Indices into CLASSES, or one of the negative labels below. Every label above IGNORE is a head."""
MASK, NO_MASK, UNSURE = range(len(CLASSES))
FACE = -1
"""A face of unknown class."""
AWAY = -2
"""A head whose face does not show."""
HEAD = -3
"""A head that may face either way."""
IGNORE = -4
"""A region that is left out of the loss."""
PADDING_LABEL = -5

MEMORY_SHARE = 0.7


@dataclass(frozen=True)
class Photo:
    levels: list[Pixels]
    boxes: Boxes
    labels: Labels
    all_heads: bool = False
    """Whether heads that face away are labelled too. Most data sets label only faces."""

    @property
    def size(self) -> NDArray[np.float64]:
        return np.array(self.levels[0].shape[1::-1], float)


def label_of(face: LabelledFace) -> int:
    x1, y1, x2, y2 = face.box
    if face.ignore or min(x2 - x1, y2 - y1) < 1:
        return IGNORE
    return FACE if face.label is None else CLASSES.index(face.label)


def read_pixels(path: Path) -> Pixels:
    pixels = decode(path.read_bytes())
    if isinstance(pixels, Unreadable):
        raise InputError(f"{path}: {pixels.reason}")
    return pixels


def load_photo(image: LabelledImage) -> Photo:
    pixels = read_pixels(image.path)
    check_size(image, pixels.shape[1], pixels.shape[0])
    boxes = np.array([face.box for face in image.faces], float).reshape(-1, 4)
    return Photo(pyramid(pixels), boxes, np.array([label_of(face) for face in image.faces], np.int64))


def load_photos(images: Sequence[LabelledImage]) -> Iterator[Photo]:
    check_present(images)
    needed = sum(4 * image.size[0] * image.size[1] for image in images if image.size)
    if hasattr(os, "sysconf") and needed > MEMORY_SHARE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise InputError(f"the pictures take {needed / 1e9:.0f} GB decoded, too much for this machine: use fewer")
    with ThreadPoolExecutor(usable_cores()) as pool:
        yield from pool.map(load_photo, images)


class Pool:
    """Photos to draw from. Each group gets its share, within which crowded photos come up more often."""

    def __init__(self, groups: Sequence[tuple[Sequence[Photo], float]]) -> None:
        self._photos = [photo for photos, _ in groups for photo in photos]
        crowds = [np.sqrt([min(len(photo.labels) + 1, 16) for photo in photos]) for photos, _ in groups]
        weights = [share * crowd / crowd.sum() for crowd, (_, share) in zip(crowds, groups, strict=True)]
        self._steps = np.concatenate(weights).cumsum()

    def draw(self, rng: np.random.Generator) -> Photo:
        return self._photos[int(self._steps.searchsorted(rng.random() * self._steps[-1]))]
