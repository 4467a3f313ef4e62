"""How closely two series of rates agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import correlation, fmean

LEAST_PAIRS = 3


@dataclass(frozen=True)
class Agreement:
    periods: int
    correlation: float | None
    mean_gap: float | None
    mean_absolute_gap: float | None


def agreement(ours: Sequence[float], theirs: Sequence[float]) -> Agreement:
    """Pearson's correlation and the gaps, ours minus theirs. Too few pairs or a flat series have no correlation."""
    gaps = [a - b for a, b in zip(ours, theirs, strict=True)]
    if not gaps:
        return Agreement(0, None, None, None)
    varies = len(gaps) >= LEAST_PAIRS and all(max(series) - min(series) > 1e-9 for series in (ours, theirs))
    return Agreement(len(gaps), correlation(ours, theirs) if varies else None, fmean(gaps), fmean(map(abs, gaps)))
