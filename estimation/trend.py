"""Trends over many cameras: pooled, and adjusted for which cameras happened to be running.

The adjusted trend fits logit(rate) = camera effect + period effect, then asks what the pooled rate would have been in
each period had every camera run at its usual volume. Arrays are cameras by periods, with zeros where nothing was seen.
"""

from dataclasses import replace

import numpy as np

from estimation.fixed_effects import Bools, Counts, Floats, blocks, fit_effects
from estimation.intervals import Interval, clustered_interval, interval_from_sums, rate_interval

LEAST_WATCHED = 0.005  # one frame of a day
# Offsets come from other days, and err alike on all cameras. This share of what they do is taken as a standard error.
OFFSET_ERROR = 0.1
# A camera's own level cannot be told from fewer sightings. Where such cameras weigh much, changes come out too small.
FEW_SIGHTINGS, MOST_WEIGHT_OF_FEW = 20, 0.25


def pooled_trend(masked: Counts, unmasked: Counts) -> list[Interval | None]:
    """Each period's pooled rate, clustered by camera."""
    return [_pooled(yes, no) for yes, no in zip(masked.T, unmasked.T, strict=True)]


def _pooled(masked: Counts, unmasked: Counts) -> Interval | None:
    sizes = (masked + unmasked).astype(float)
    total = float(sizes.sum())
    if np.count_nonzero(sizes) < 100:
        return rate_interval(masked[sizes > 0].tolist(), unmasked[sizes > 0].tolist())
    # The sums of `rate_interval` on arrays: its loop would take a second over three million camera-days.
    rate, share = float(masked.sum()) / total, sizes / total
    spread = float(((masked - rate * sizes) ** 2 / (1 - share)).sum())
    terms = share**2 / (1 - share)
    return interval_from_sums(rate, total, spread, float(share @ share), float(terms.sum()), float(terms @ terms))


def adjusted_trend(
    masked: Counts, unmasked: Counts, effort: Counts | None = None, offsets: Floats | None = None
) -> list[Interval | None]:
    """Each period's rate for a constant set of cameras.

    It is None for a period with no sightings, and for one that no chain of shared cameras links to the main body of the
    data: there, a change of cameras and a change of behaviour cannot be told apart.

    `effort` is in proportion to the time that each camera watched each period. One that was watched in part, such as
    today, has averaged out less of the noise between hours, and its interval widens to match. `offsets` are known parts
    of each cell's logit, which the trend leaves out.
    """
    trend: list[Interval | None] = [None] * masked.shape[1]
    sizes = masked + unmasked
    if not sizes.any():
        return trend
    cameras, periods = _main_component(sizes)
    if np.count_nonzero(periods) == 1:  # nothing to adjust, and no spread around a fit to measure
        return [found if main else None for found, main in zip(pooled_trend(masked, unmasked), periods, strict=True)]
    part = np.ix_(cameras, periods) if not (cameras.all() and periods.all()) else np.s_[:, :]
    effort = (sizes > 0).astype(np.int32) if effort is None else effort
    offsets = np.zeros(sizes.shape) if offsets is None else offsets
    intervals = _standardise(masked[part], sizes[part], effort[part], offsets[part])
    for period, interval in zip(np.flatnonzero(periods), intervals, strict=True):
        trend[period] = interval
    return trend


def usual_effort(effort: Counts) -> Counts:
    """Each camera's upper quartile, among the periods in which it ran."""
    ran = np.count_nonzero(effort, axis=1)
    usual: Counts = np.sort(effort, axis=1)[np.arange(len(effort)), -1 - np.maximum(ran - 1, 0) // 4]
    return usual


def _main_component(sizes: Counts) -> tuple[Bools, Bools]:
    """The linked cameras and periods that hold the most sightings."""
    seen = sizes > 0
    left = sizes.sum(axis=0, dtype=np.int64)
    most, main = 0, np.zeros(len(left), bool)
    while left.sum() > most:
        periods = fresh = np.arange(len(left)) == left.argmax()
        while fresh.any():
            fresh = seen[seen[:, fresh].any(axis=1)].any(axis=0) & ~periods
            periods = periods | fresh
        if left[periods].sum() > most:
            most, main = left[periods].sum(), periods
        left[periods] = 0
    return np.asarray(seen[:, main].any(axis=1)), main


def _standardise(masked: Counts, sizes: Counts, effort: Counts, offsets: Floats) -> list[Interval]:
    fit = fit_effects(masked, sizes, offsets)
    camera_sizes, period_sizes, usual = sizes.sum(axis=1), sizes.sum(axis=0), usual_effort(effort)[:, None]
    volumes = camera_sizes / (np.minimum(effort, usual).sum(axis=1) / usual[:, 0])
    volumes /= volumes.sum()
    trend, moved = np.zeros((2, sizes.shape[1]))
    slopes, roughness = np.empty((2, *sizes.shape))
    for rows in blocks(sizes):
        rates = fit.rates(rows)
        trend += volumes[rows] @ rates
        moved += (fit.expected[rows] - sizes[rows] * rates).sum(axis=0)
        slopes[rows] = rates * (1 - rates) * volumes[rows, None]
        roughness[rows] = 1 / np.clip(effort[rows] / usual[rows], LEAST_WATCHED, 1)
    freedom = int(np.count_nonzero(sizes)) - sum(sizes.shape) + 1
    variances = fit.variances(slopes, fit.noise(masked, roughness)) if freedom else np.full(len(trend), np.inf)
    variances += (OFFSET_ERROR * moved / period_sizes) ** 2
    found = [
        clustered_interval(rate, variance, freedom, sightings=sightings, clusters=1)
        for rate, variance, sightings in zip(trend.tolist(), variances.tolist(), period_sizes.tolist(), strict=True)
    ]
    sparse = volumes[camera_sizes < FEW_SIGHTINGS].sum() > MOST_WEIGHT_OF_FEW
    return [replace(each, reliable=False) for each in found] if sparse else found
