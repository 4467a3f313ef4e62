"""The webcam paper's sensitivity tests: does a detector do worse on small faces, or in crowds?"""

import math
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np

from maskwatch.labels.boxes import Bools, Floats, GroundTruth
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.precision import Ranking, mean
from maskwatch.research.evaluation.scoring import Scored

CROWD = 4


def two_proportion_test(first: float, first_n: int, second: float, second_n: int) -> tuple[float, float]:
    """z, with the pooled variance, and its two-sided p."""
    pooled = (first * first_n + second * second_n) / (first_n + second_n)
    error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / first_n + 1 / second_n))
    z = (first - second) / error if error else 0.0
    return z, math.erfc(abs(z) / math.sqrt(2))


def sensitivity(scored: Scored, small: float | None = None) -> list[dict[str, Any]]:
    """Each test splits the pictures in two groups. By default, the size test splits them at the median."""
    sizes = _median_sizes(scored.truth)
    if small is None:
        known = sizes[~np.isnan(sizes)]
        small = round(float(np.median(known)), 1) if len(known) else 0
    crowded = scored.truth.faces_per_picture(~scored.truth.ignore) > CROWD
    return [
        {"test": "size", "first": f"under {small:g} px", "second": f"from {small:g} px"}
        | _compare(scored, (sizes < small, sizes >= small)),
        {"test": "crowd", "first": f"over {CROWD} faces", "second": f"up to {CROWD} faces"}
        | _compare(scored, (crowded, ~crowded)),
    ]


def _median_sizes(truth: GroundTruth) -> Floats:
    sizes, ends = truth.sizes[~truth.ignore].tolist(), np.cumsum(truth.faces_per_picture(~truth.ignore)).tolist()
    return np.array([median(sizes[start:end] or [math.nan]) for start, end in zip([0, *ends], ends, strict=False)])


def _compare(scored: Scored, groups: tuple[Bools, Bools]) -> dict[str, Any]:
    # A class that only one group has would move that group's mean, and pass for a difference.
    classes = [ranking for ranking in scored.classes if all(ranking.faces[group].any() for group in groups)]
    parts = [[ranking.within(group) for ranking in classes or [scored.faces()]] for group in groups]
    first, second = (mean(ranking.ap() for ranking in part) for part in parts)
    first_n, second_n = (int(group.sum()) for group in groups)
    row: dict[str, Any] = {"measure": "map" if classes else "face_ap"}
    row |= {"first_pictures": first_n, "first_ap": first, "second_pictures": second_n, "second_ap": second}
    row |= dict.fromkeys(("difference", "z", "p", "low", "high", "bootstrap_p"))
    if first is None or second is None:
        return row
    row["difference"] = first - second
    row["z"], row["p"] = two_proportion_test(first, first_n, second, second_n)
    if min(first_n, second_n) >= bootstrap.FEWEST_PICTURES:
        differences = _mean_of_known(_resampled(parts[0], 1) - _resampled(parts[1], 2))
        row["low"], row["high"] = bootstrap.interval(differences)
        row["bootstrap_p"] = bootstrap.p_value(differences)
    return row


def _resampled(rankings: Sequence[Ranking], seed: int) -> Floats:
    weights = bootstrap.resample(len(rankings[0].faces), seed)
    return np.array([ranking.resampled(weights) for ranking in rankings])


def _mean_of_known(by_class: Floats) -> Floats:
    known = (~np.isnan(by_class)).sum(axis=0)
    return np.where(known > 0, np.nansum(by_class, axis=0) / known.clip(1), np.nan)
