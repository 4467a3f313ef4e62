"""How the rate and the crowd differ between the days of the week, or the hours of the day."""

import numpy as np

from estimation.adjustment import AdjustedRates
from estimation.change import day_weights
from estimation.fixed_effects import TINY, Bools, Floats, Indices
from estimation.intervals import Interval, clustered_interval

WEEK = 7


def weekday_rates(adjusted: AdjustedRates, days: Indices, usable: Bools) -> list[Interval | None]:
    """Each weekday's rate, from Monday, averaged over the weeks. `days` numbers the steps from any Monday.

    The daily rates are fitted by one effect a weekday plus a trend that may bend once a week. Without the trend, a
    rising rate would make every Sunday look higher than the Monday before it.
    """
    found: list[Interval | None] = [None] * WEEK
    if not usable.any():
        return found
    days, rates, variances = days[usable], adjusted.rates[usable], adjusted.step_variances()[usable]
    present = np.unique(days % WEEK)
    weekdays, weights = days[:, None] % WEEK == present, day_weights(variances)
    trend = _trend_basis(days, weekdays)
    design = np.hstack([weekdays, trend - weights @ trend / weights.sum()])
    roots = np.sqrt(weights)
    solver = np.linalg.pinv(design * roots[:, None], 1e-9) * roots
    freedom = len(days) - np.linalg.matrix_rank(design)
    spread = weights @ (rates - design @ (solver @ rates)) ** 2 / max(freedom, 1)
    for weekday, own, sightings in zip(present, solver, adjusted.sightings[usable] @ weekdays, strict=False):
        # The days' spread around the fit includes their sampling noise, which is known, and so is a floor.
        variance, rate = max(spread * (own**2 / weights).sum(), own**2 @ variances), min(max(own @ rates, 0), 1)
        found[weekday] = clustered_interval(
            float(rate), float(variance), int(freedom or adjusted.freedom), sightings=float(sightings), clusters=1
        )
    return found


def _trend_basis(days: Indices, weekdays: Bools) -> Floats:
    """The most flexible trend that can be told from the weekdays: a broken line, a straight line or none."""
    span = int(days[-1] - days[0])
    for pieces in filter(None, (span // WEEK, min(span, 1))):
        knots = np.linspace(days[0], days[-1], pieces + 1)
        basis = np.maximum(1 - np.abs(days[:, None] - knots) * pieces / span, 0)
        together = np.linalg.matrix_rank(np.hstack([weekdays, basis]))
        if together == weekdays.shape[1] + np.linalg.matrix_rank(basis) - 1:
            return np.asarray(basis)
    return np.zeros((len(days), 0))


def per_frame(counts: Floats, frames: Floats) -> list[float | None]:
    """For each column, the mean count a frame had every row been watched. The arrays are cameras by hours or weekdays.

    This is a Poisson model with row and column effects, fitted by iterative proportional fitting.
    """
    if not (watched := frames.any(axis=1)).any():
        return [None] * frames.shape[1]
    counts, frames, columns = counts[watched], frames[watched], np.ones(frames.shape[1])
    by_row, by_column = counts.sum(axis=1), counts.sum(axis=0)
    for _ in range(200):
        rows, previous = by_row / (frames @ columns + TINY), columns
        columns = by_column / (rows @ frames + TINY)
        if np.allclose(columns, previous, rtol=1e-7):
            break
    return [float(each * rows.mean()) if seen else None for each, seen in zip(columns, frames.sum(axis=0), strict=True)]
