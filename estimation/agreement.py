"""How closely two series of rates agree, or two people's answers."""

from collections import Counter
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


def cohens_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """Two people's agreement beyond chance. None without pairs, or where both gave one and the same answer to all."""
    ones, others = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance, most = sum(ones[answer] * others[answer] for answer in ones), len(pairs) ** 2
    agreeing = sum(one == other for one, other in pairs) * len(pairs)
    return (agreeing - by_chance) / (most - by_chance) if most > by_chance else None
