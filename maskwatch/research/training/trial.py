"""What the held-out frames are for: balancing a new model's counting rule, and saying whether the model is better."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from inference.detector import Detector
from inference.models.resolver import ModelName
from inference.rule import Rule
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import GroundTruth, Ints, Predictions
from maskwatch.labels.copies import families
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.detectors import LOWEST_SCORE
from maskwatch.research.evaluation.scoring import Scored
from maskwatch.research.training.measures import bias_at, gap, measures
from maskwatch.research.training.photos import Photo

HELD_OUT_EVERY = 4
FEWEST_FACES = 15
"""Of each class, on either side of the split."""
IOU = 0.3
"""Loose, so that a model does not win merely by drawing boxes as the labels do."""
COLUMNS = ("measure", "before", "after", "verdict")
TILTS = np.linspace(-0.3, 0.3, 25)


def class_counts(images: Sequence[LabelledImage]) -> Counter[str | None]:
    return Counter(face.label for image in images for face in image.faces if not face.ignore)


def hold_out(images: Sequence[LabelledImage]) -> list[int]:
    """About a quarter of the pictures, or none of a small set.

    They go by their bytes, so that copies stay together and a later run holds out the same ones.
    """
    chosen = [zlib.crc32(images[first].path.read_bytes()) % HELD_OUT_EVERY == 0 for first in families(images)]
    held = class_counts([image for image, out in zip(images, chosen, strict=True) if out])
    enough = all(min(held[c], class_counts(images)[c] - held[c]) >= FEWEST_FACES for c in ("mask", "no_mask"))
    return np.flatnonzero(chosen).tolist() if enough and sum(chosen) >= bootstrap.FEWEST_PICTURES else []


def tilted(rule: Rule, tilt: float) -> Rule:
    """Above 0, masked faces are counted less readily and bare ones more."""

    def moved(limits: dict[str, float]) -> dict[str, float]:
        signs = {"mask": 1, "no_mask": -1, "unsure": 0}
        return {name: round(limit ** np.exp(-2 * tilt * signs[name]).item(), 3) for name, limit in limits.items()}

    return replace(rule, thresholds=moved(rule.thresholds), certainty=moved(rule.certainty))


def best_tilt(confusions: Ints) -> int:
    """From each tilt's confusion matrices, the one with the least error in the rate.

    That is the error at the labels' own mix, with false faces, and at an even mix, since a study's rate moves.
    """
    counts = confusions.sum(axis=1)
    errors = np.nan_to_num(np.abs(gap(counts) + bias_at(0.5, counts)) / 2, nan=1)
    return int(np.argmin(errors + 0.01 * np.abs(TILTS)))


class Trial:
    """One model on the held-out frames."""

    def __init__(self, model: ModelName, frames: Sequence[tuple[LabelledImage, Photo]]) -> None:
        detector = Detector(model, "cpu", 1)
        self.rule, self._truth = detector.rule, GroundTruth.of([image for image, _ in frames])
        self._detections = [detector.detect(photo.levels[0]) for _, photo in frames]

    def scored(self, rule: Rule) -> Scored:
        faces = [rule.faces(detections, LOWEST_SCORE) for detections in self._detections]
        return Scored(self._truth, Predictions.of(faces), IOU)

    def balanced(self) -> tuple[Rule, Ints]:
        """The best rule, and counts that do not flatter it: each half is counted by the other half's best rule."""
        rules = [tilted(self.rule, tilt) for tilt in TILTS]
        confusions = np.array([self.scored(rule).confusion() for rule in rules])
        fair = np.empty_like(confusions[0])
        for half in (0, 1):
            fair[half::2] = confusions[best_tilt(confusions[:, 1 - half :: 2]), half::2]
        return rules[best_tilt(confusions)], fair


def compare(before: Trial, after: Trial, confusions: Ints) -> list[dict[str, Any]]:
    """A row a measure. The verdict is on the change, which for the errors in the rate is the change in their size."""
    old = before.scored(before.rule)
    theirs, ours = measures(old, old.confusion()), measures(after.scored(after.rule), confusions)
    rows = []
    for name, values in ours.items():
        gains = np.abs(theirs[name]) - np.abs(values) if name in ("rate_gap", "class_bias") else values - theirs[name]
        low, high = bootstrap.interval(gains[1:])
        cells = (None if np.isnan(value) else float(value) for value in (theirs[name][0], values[0]))
        rows.append(dict(zip(COLUMNS, (name, *cells, bootstrap.verdict(low, high)), strict=True)))
    return rows


def advice(comparison: Sequence[dict[str, Any]]) -> str:
    if not comparison:
        return (
            "There were too few faces to hold some out, so its counting rule is not balanced and it was not measured: "
            "run `maskwatch evaluate` on other frames before you count with it."
        )
    better, worse = ([row["measure"] for row in comparison if row["verdict"] == v] for v in ("better", "worse"))
    if better and worse:
        return f"It is better in {' and '.join(better)}, but worse in {' and '.join(worse)}. The rate matters most."
    if worse:
        return f"It is worse in {' and '.join(worse)}: keep the model that you have."
    if better:
        return f"It is better in {' and '.join(better)}, and not clearly worse in any, on cameras like these."
    return "It is not clearly better: keep the model that you have, or label more frames."
