"""Holds frames out of training, and says from them whether the new model is better than the old one."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from inference.detector import Detector
from inference.rule import Rule
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import Floats
from maskwatch.labels.copies import families
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.scoring import Scored
from maskwatch.research.training.distant import LabelledPixels, Sample, distant_samples, sample_as_given
from maskwatch.research.training.measures import class_bias, measures, resampled_counts
from maskwatch.research.training.tuning import FEWEST_FACES, FEWEST_FACES_FOR_CLAIM, MAX_FAIR_BIAS, fewest_faces

HELD_OUT_EVERY = 4
NOTABLE_RISE = 0.02
COLUMNS = ("measure", "before", "after", "verdict")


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


def samples_of(detector: Detector, frames: Sequence[LabelledPixels]) -> list[Sample]:
    """The frames as they are, and then under each distant condition that leaves enough faces to measure."""
    distant = [sample for sample in distant_samples(detector, frames) if fewest_faces(sample) >= FEWEST_FACES]
    return [sample_as_given(detector, frames), *distant]


def figures(samples: Sequence[Sample], scored: Sequence[Scored]) -> dict[str, Floats]:
    """The measures of the frames as they are, and the class bias of their distant copies, in each light together."""
    found = measures(scored[0])
    for light in ("good", "poor"):
        chosen = [
            own for sample, own in zip(samples, scored, strict=True) if sample.simulated and sample.light == light
        ]
        if chosen:
            found[f"class_bias_distant_{light}_light"] = np.mean(
                [class_bias(resampled_counts(own)) for own in chosen], 0
            )
    return found


def compare(before: dict[str, Floats], after: dict[str, Floats]) -> list[dict[str, Any]]:
    """A row a measure. The verdict is on the change, which for the errors in the rate is the change in their size."""
    rows = []
    for name, values in after.items():
        gains = values - before[name] if name in ("map_2", "share_counted") else np.abs(before[name]) - np.abs(values)
        low, high = bootstrap.interval(gains[1:])
        cells = (None if np.isnan(value) else float(value) for value in (before[name][0], values[0]))
        rows.append(dict(zip(COLUMNS, (name, *cells, bootstrap.verdict(low, high)), strict=True)))
    return rows


def describe_fair_range(rule: Rule) -> str:
    good, poor = (
        "at no face width" if width is None else f"from a face width of {width:g} pixels"
        for width in (rule.fair_width_good_light, rule.fair_width_poor_light)
    )
    return (
        f"Its rates will be called reliable {good} in good light, and {poor} in poor light. A wider range needs a "
        f"bias of at most {MAX_FAIR_BIAS:.0%}, measured on {FEWEST_FACES_FOR_CLAIM} held-out faces of each class."
    )


def bias_rose(row: dict[str, Any]) -> bool:
    """Whether a bias rose by a notable amount or to beyond the fair limit, even if chance could explain that."""
    before, after = row["before"], row["after"]
    return None not in (before, after) and after > max(before, min(before + NOTABLE_RISE, MAX_FAIR_BIAS))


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
    unfair = [row for row in comparison if row["measure"].startswith("class_bias") and bias_rose(row)]
    if unfair:
        rises = " and ".join(f"{row['measure']} rose from {row['before']:.1%} to {row['after']:.1%}" for row in unfair)
        return f"Its {rises}, which these frames are too few to settle: label more before you count with it."
    if better:
        return f"It is better in {' and '.join(better)}, and not clearly worse in any, on cameras like these."
    return "It is not clearly better: keep the model that you have, or label more frames."
