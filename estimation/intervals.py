"""95% intervals for a rate whose sightings come in correlated clusters, such as hours or cameras.

The spread between clusters gives an effective sample size, as Korn and Graubard do for surveys, and that size goes
into a Wilson interval. Only the standard library is used, since every `maskwatch rates` loads this module.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

Z = 1.959963984540054

# A few clusters can agree by chance, so their spread is never taken to be under this share of the binomial variance.
LEAST_DESIGN_EFFECT = 0.5
# With fewer degrees of freedom than three equal clusters give, the spread is a guess.
LEAST_FREEDOM = 1.99


@dataclass(frozen=True, slots=True)
class Interval:
    rate: float
    low: float
    high: float
    reliable: bool


def rate_interval(masked: Sequence[int], unmasked: Sequence[int]) -> Interval | None:
    """The pooled rate of clusters, one entry each, or None when they hold no sightings.

    >>> rate_interval([30, 41, 12], [10, 9, 8]).rate
    0.7545454545454545
    """
    hits = sum(masked)
    total = hits + sum(unmasked)
    if not total:
        return None
    rate = hits / total
    spread = squares = leverage = leverage_squares = 0.0
    for yes, no in zip(masked, unmasked, strict=True):
        share = (yes + no) / total
        if share == 1:
            return wilson(rate, 1, reliable=False)
        spread += (yes - rate * (yes + no)) ** 2 / (1 - share)
        squares += share * share
        term = share * share / (1 - share)
        leverage += term
        leverage_squares += term * term
    freedom = 1 / (squares + leverage * leverage - leverage_squares)
    return clustered_interval(rate, spread / total**2, freedom, sightings=total, clusters=1 / squares)


def clustered_interval(rate: float, variance: float, freedom: float, *, sightings: float, clusters: float) -> Interval:
    """The interval for a rate with a known cluster-robust variance and its degrees of freedom.

    The effective size lies between `clusters` (each cluster is worth one sighting) and `sightings` (all independent).
    """
    binomial = rate * (1 - rate)
    # At 0% and 100% every cluster agrees, and the spread says nothing.
    size = binomial / max(variance, LEAST_DESIGN_EFFECT * binomial / sightings) if binomial > 0 else sightings
    size *= (Z / t_quantile(freedom)) ** 2
    return wilson(rate, min(max(size, clusters), sightings), reliable=freedom >= LEAST_FREEDOM)


def wilson(rate: float, size: float, *, reliable: bool = True) -> Interval:
    """Wilson's score interval for an effective sample size; `reliable=False` vetoes the flag."""
    pull = Z * Z / size
    centre = (rate + pull / 2) / (1 + pull)
    half = sqrt(pull * rate * (1 - rate) + pull * pull / 4) / (1 + pull)
    low = min(rate, max(0.0, centre - half))
    high = max(rate, min(1.0, centre + half))
    return Interval(rate, low, high, reliable and size >= 30 and is_narrow(rate, low, high))


def is_narrow(rate: float, low: float, high: float) -> bool:
    """The US National Center for Health Statistics' rule on the width of a proportion's interval."""
    width = high - low
    return width < 0.30 and (width <= 0.05 or width <= 1.3 * rate)


def t_quantile(freedom: float) -> float:
    """Student's 97.5% point, within 0.3% from one degree of freedom up.

    Fisher's series in 1/freedom, with a last term that makes it exact at 1.
    """
    x = 1 / max(freedom, 1.0)
    return Z + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * (1.589534 + x * (0.732898 + x * 0.673189)))))
