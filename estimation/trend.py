"""Trends over many cameras: pooled, and adjusted for which cameras happened to be running."""

from dataclasses import replace

import numpy as np

from estimation.adjustment import AdjustedRates, Cells
from estimation.fixed_effects import TINY, Counts, Floats, Indices, blocks
from estimation.intervals import Interval, clustered_interval, interval_from_sums, rate_interval

# From this many cameras on, NumPy is faster than the loop in `rate_interval`.
MANY_CAMERAS = 100


def pooled_trend(masked: Counts, unmasked: Counts) -> list[Interval | None]:
    """Each period's pooled rate, clustered by camera. The arrays are cameras by periods."""
    if len(masked) < MANY_CAMERAS:
        return list(map(rate_interval, masked.T.tolist(), unmasked.T.tolist()))
    hits = masked.sum(axis=0)
    totals = np.maximum(hits + unmasked.sum(axis=0), 1)
    rates, sums = hits / totals, np.zeros((5, len(hits)))
    for rows in blocks(masked):
        sizes = masked[rows] + unmasked[rows]
        shares = sizes / totals
        rest, squares = np.maximum(1 - shares, TINY), shares * shares
        terms = squares / rest
        sums += np.sum([sizes > 0, (masked[rows] - rates * sizes) ** 2 / rest, squares, terms, terms * terms], axis=1)
    return [
        interval_from_sums(*own) if cameras > 1 else rate_interval(masked[:, at].tolist(), unmasked[:, at].tolist())
        for at, (cameras, *own) in enumerate(np.column_stack([sums[0], rates, totals, *sums[1:]]).tolist())
    ]


def period_weights(adjusted: AdjustedRates, period_of_step: Indices, step_weights: Floats) -> Floats:
    """Steps by periods. A period's steps count by how busy they were, as they do in a pooled rate."""
    weights = np.zeros((len(period_of_step), period_of_step[-1] + 1))
    weights[np.arange(len(period_of_step)), period_of_step] = step_weights * adjusted.traffic
    weights /= np.maximum(weights.sum(axis=0), TINY)
    return weights


def period_intervals(
    cells: Cells, adjusted: AdjustedRates, period_of_step: Indices, step_weights: Floats
) -> list[Interval | None]:
    """The mean of each period's adjusted rates. Periods are numbered from 0, in the order of the steps.

    It is None for a period with no sightings, and for one that no chain of shared cameras links to the main body of the
    data: there, a change of cameras and a change of behaviour cannot be told apart.

    The fit is by step even for a week or a month. A camera that ran for part of a month would otherwise be set against
    the other cameras' whole month, and a rise during the month would pass for that camera's own level.
    """
    weights = period_weights(adjusted, period_of_step, step_weights)
    used = weights > 0
    if np.count_nonzero(adjusted.linked) == 1:
        # There is nothing to adjust, and no spread around a fit to measure.
        (pooled,) = pooled_trend(cells.masked[:, adjusted.linked], cells.unmasked[:, adjusted.linked])
        return [pooled if has_step else None for has_step in used.sum(axis=0)]
    rates, sightings = (adjusted.rates @ weights).clip(0, 1), adjusted.sightings @ used
    # A fit with no residuals cannot tell how much the cells stray from it.
    variances = adjusted.variances(weights) * adjusted.persistence(period_of_step) if adjusted.freedom else np.inf
    # A step whose few sightings all agree has no variance by the delta method, so the binomial one is a floor.
    variances = np.maximum(variances, rates * (1 - rates) * ((1 / np.maximum(adjusted.sightings, 1)) @ weights**2))
    found = [
        clustered_interval(rate, variance, adjusted.freedom, sightings=size, clusters=1) if size else None
        for rate, variance, size in zip(rates.tolist(), variances.tolist(), sightings.tolist(), strict=True)
    ]
    return [each and replace(each, reliable=False) for each in found] if adjusted.too_sparse else found
