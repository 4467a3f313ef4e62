"""Resampling whole pictures, since the faces in one are not independent."""

import numpy as np
from numpy.typing import NDArray

from maskwatch.labels.boxes import Floats

RESAMPLES = 1000
FEWEST_PICTURES = 5


def resample(pictures: int, seed: int = 0) -> NDArray[np.float32]:
    """How often each picture is drawn, in each resample. Every detector meets the same draws."""
    rng = np.random.default_rng(seed)
    weights = np.empty((RESAMPLES, pictures), np.float32)
    for row in weights:
        row[:] = np.bincount(rng.integers(pictures, size=pictures), minlength=pictures)
    return weights


def interval(draws: Floats) -> tuple[float, float] | tuple[None, None]:
    """The middle 95% of the draws that are defined."""
    if not len(draws := draws[~np.isnan(draws)]):
        return None, None
    low, high = np.quantile(draws, (0.025, 0.975))
    return float(low), float(high)


def p_value(differences: Floats) -> float | None:
    """Two-sided, for no difference. It cannot be under 2 in `RESAMPLES`."""
    if not len(draws := differences[~np.isnan(differences)]):
        return None
    beyond = min(int((draws <= 1e-9).sum()), int((draws >= -1e-9).sum()))
    return min(2 * (beyond + 1) / (len(draws) + 1), 1.0)


def verdict(low: float | None, high: float | None) -> str:
    """From the interval of a gain."""
    if low is None or high is None or low <= 0 <= high:
        return "unclear"
    return "better" if low > 0 else "worse"
