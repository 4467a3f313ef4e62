"""95% intervals for a rate whose sightings come in correlated clusters, such as hours or cameras.

The spread between clusters gives an effective sample size, as Korn and Graubard do for surveys, and that size goes
into a Wilson interval. Only the standard library is used, since every `maskwatch rates` loads this module.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, hypot, log, sqrt

Z = 1.959963984540054

# A few clusters can agree by chance, so their spread is never taken to be under this share of the binomial variance.
LEAST_DESIGN_EFFECT = 0.5
# With fewer degrees of freedom than three equal clusters give, the spread is a guess.
LEAST_FREEDOM = 1.99
# The binomial part of the variance is known, not estimated, so up to this much of Student's widening is taken off it.
# Without this, independent sightings in 12 hours are covered 97% of the time.
KNOWN_PART = 0.25
ENOUGH_DAYS = 4
WIDEST = 0.30
# An archive may hold a frame a second, but frames closer than the default schedule show the same people.
FRAMES_AN_HOUR = 8


@dataclass(frozen=True, slots=True)
class Interval:
    rate: float
    low: float
    high: float
    reliable: bool


@dataclass(frozen=True, slots=True)
class Estimate:
    """Anything but a rate, with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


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
        # Bell and McCaffrey's small-sample variance, and the sums for its degrees of freedom.
        spread += (yes - rate * (yes + no)) ** 2 / (1 - share)
        squares += share * share
        term = share * share / (1 - share)
        leverage += term
        leverage_squares += term * term
    return interval_from_sums(rate, total, spread, squares, leverage, leverage_squares)


def interval_from_sums(
    rate: float, total: float, spread: float, squares: float, leverage: float, leverage_squares: float
) -> Interval:
    """The second half of `rate_interval`, for callers that add up its sums on arrays."""
    freedom = 1 / max(squares + leverage * leverage - leverage_squares, squares)
    return clustered_interval(rate, spread / total**2, freedom, sightings=total, clusters=1 / squares)


def clustered_interval(rate: float, variance: float, freedom: float, *, sightings: float, clusters: float) -> Interval:
    """The interval for a rate with a known cluster-robust variance and its degrees of freedom.

    The effective size lies between `clusters` (each cluster is worth one sighting) and `sightings` (all independent).
    """
    binomial = rate * (1 - rate) / sightings
    # At 0% and 100% every cluster agrees, and the spread says nothing.
    design_effect = max(variance / binomial, LEAST_DESIGN_EFFECT) if binomial > 0 else 1.0
    widening = (t_quantile(freedom) / Z) ** 2
    design_effect = design_effect * widening - min(widening - 1, KNOWN_PART)
    return wilson(rate, max(sightings / max(design_effect, 1), clusters), reliable=freedom >= LEAST_FREEDOM)


def days_interval(masked: Sequence[int], unmasked: Sequence[int], days: Sequence[Interval]) -> Interval | None:
    """One camera's rate over several days that have sightings, given each day's counts and interval.

    Days are the clusters. Too few days cannot show their own spread, so their hour-clustered variances are added.
    """
    if len(days) >= ENOUGH_DAYS or not days:
        return rate_interval(masked, unmasked)
    if len(days) == 1:
        return days[0]
    sizes = [yes + no for yes, no in zip(masked, unmasked, strict=True)]
    size = sum(sizes) ** 2 / sum(n * n / effective_size(day) for n, day in zip(sizes, days, strict=True))
    return wilson(sum(masked) / sum(sizes), size)


def hour_interval(masked: int, unmasked: int, frames: int) -> Interval | None:
    """One camera's rate in one hour. With no spread to measure, a frame is worth one sighting."""
    total = masked + unmasked
    return wilson(masked / total, max(1, min(total, frames, FRAMES_AN_HOUR)), reliable=False) if total else None


def without_offset(interval: Interval, offset: float, variance: float) -> Interval:
    """Takes an uncertain offset off the rate's logit."""
    if not (offset or variance):
        return interval
    edges = (min(max(p, 1e-12), 1 - 1e-12) for p in (interval.rate, interval.low, interval.high))
    centre, *ends = (log(p / (1 - p)) for p in edges)
    below, above = (hypot(end - centre, Z * sqrt(variance)) for end in ends)
    rate, low, high = (1 / (1 + exp(offset - logit)) for logit in (centre, centre - below, centre + above))
    return Interval(rate, low, high, interval.reliable and is_narrow(rate, low, high))


def widened(interval: Interval, variance: float) -> Interval:
    """Adds an independent error to the rate."""
    rate, margin = interval.rate, Z * sqrt(variance)
    low, high = max(rate - hypot(rate - interval.low, margin), 0), min(rate + hypot(interval.high - rate, margin), 1)
    return Interval(rate, low, high, interval.reliable and is_narrow(rate, low, high))


def difference(first: Interval, second: Interval) -> Estimate:
    """The first rate less the second, where they are independent (Newcombe's method)."""
    value = first.rate - second.rate
    below = hypot(first.rate - first.low, second.high - second.rate)
    return Estimate(value, value - below, value + hypot(first.high - first.rate, second.rate - second.low))


def effective_size(interval: Interval) -> float:
    """The sample size for which `wilson` gives this interval."""
    bound = interval.low if interval.rate > 0.5 else interval.high
    return Z * Z * bound * (1 - bound) / (interval.rate - bound) ** 2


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
    return width < WIDEST and (width <= 0.05 or width <= 1.3 * rate)


def t_quantile(freedom: float) -> float:
    """Student's 97.5% point, within 0.3% from one degree of freedom up.

    Fisher's series in 1/freedom, with a last term that makes it exact at 1.
    """
    x = 1 / max(freedom, 1.0)
    return Z + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * (1.589534 + x * (0.732898 + x * 0.673189)))))
