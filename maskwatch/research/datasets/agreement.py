"""How well two sets of labels for the same pictures agree."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from inference.faces import CLASSES
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import FACE, NAMES, Bools, Boxes, GroundTruth, Ints, share
from maskwatch.labels.matching import Overlaps, greedy_pairs
from maskwatch.labels.names import original_stem

logger = logging.getLogger(__name__)

Images = Sequence[LabelledImage]
SIDES = (*NAMES, "absent")
CONFUSION = ("first", *SIDES)


@dataclass(frozen=True)
class Agreement:
    pictures: int
    counts: Ints
    """Faces by their class in the first set, then in the second, in the order of `SIDES`."""
    mean_iou: float | None

    def summary(self) -> dict[str, Any]:
        first, second, matched = (int(part.sum()) for part in (self.counts[:-1], self.counts[:, :-1], self._matched))
        classed = self.counts[:FACE, :FACE]
        same = share(np.trace(classed), classed.sum())
        by_chance = share(classed.sum(axis=0) @ classed.sum(axis=1), classed.sum() ** 2) or 0
        return {
            "pictures": self.pictures,
            "faces_first": first,
            "faces_second": second,
            "matched": matched,
            "box_f1": share(2 * matched, first + second),
            "mean_iou": self.mean_iou,
            "same_class": same,
            "kappa": None if same is None else share(same - by_chance, 1 - by_chance),
            "first_rate": share(self.counts[0].sum(), self.counts[:2].sum()),
            "second_rate": share(self.counts[:, 0].sum(), self.counts[:, :2].sum()),
        }

    @property
    def _matched(self) -> Ints:
        return self.counts[:-1, :-1]

    def confusion(self) -> list[dict[str, Any]]:
        rows = zip(SIDES, self.counts.tolist(), strict=True)
        return [dict(zip(CONFUSION, (name, *row), strict=True)) for name, row in rows if name in CLASSES or any(row)]


def agree(first: Images, second: Images, iou: float = 0.5) -> Agreement:
    """Boxes are paired closest first, whatever their class. A region that either set ignores counts in neither."""
    first, second = _common_pictures(first, second)
    one, other = GroundTruth.of(first), GroundTruth.of(second)
    pairs = Overlaps.of(one, other, iou)
    close = np.flatnonzero((pairs.iou >= iou) & ~one.ignore[pairs.box] & ~other.ignore[pairs.face])
    close = close[np.argsort(-pairs.iou[close], kind="stable")]
    chosen = close[greedy_pairs(pairs.box[close], pairs.face[close])]
    counts = np.zeros((len(SIDES), len(SIDES)), np.int64)
    np.add.at(counts, (one.label[pairs.box[chosen]], other.label[pairs.face[chosen]]), 1)
    for own, opposite, paired, line in (
        (one, other, pairs.box[chosen], counts[:, -1]),
        (other, one, pairs.face[chosen], counts[-1]),
    ):
        unpaired = ~own.ignore & ~_ignored_by(own, opposite, iou)
        unpaired[paired] = False
        np.add.at(line, own.label[unpaired], 1)
    return Agreement(len(first), counts, share(pairs.iou[chosen].sum(), len(chosen)))


def _ignored_by(boxes: Boxes, truth: GroundTruth, iou: float) -> Bools:
    return Overlaps.of(boxes, truth, iou).covered(truth.ignore, iou)


def _common_pictures(first: Images, second: Images) -> tuple[Images, Images]:
    """Paired by name, with the folder's where a name repeats. Tools change the paths, and may change the suffix."""
    keys: tuple[Callable[[LabelledImage], str], ...] = (
        lambda image: original_stem(image.path.stem),
        lambda image: f"{image.path.parent.name}/{image.path.stem}",
    )
    for name in keys:
        named: dict[str, tuple[list[LabelledImage], list[LabelledImage]]] = defaultdict(lambda: ([], []))
        for side, images in enumerate((first, second)):
            for image in images:
                named[name(image)][side].append(image)
        if not (repeated := [key for key, sides in named.items() if max(map(len, sides)) > 1]):
            break
    else:
        raise InputError(f"the picture {repeated[0]} is listed twice in one set of labels")
    both = [(one[0], other[0]) for one, other in named.values() if one and other]
    if not both:
        raise InputError("the two sets of labels have no picture's name in common")
    if unpaired := [key for key, sides in named.items() if not all(sides)]:
        logger.warning("%d pictures are in one set only, and are left out, such as %s", len(unpaired), unpaired[0])
    for one, other in both:
        if one.size and other.size and one.size != other.size:
            raise InputError(f"{one.path.name} was labelled at two sizes, {one.size} and {other.size}")
    return [one for one, _ in both], [other for _, other in both]
