"""Trends over many cameras: pooled, and adjusted for which cameras happened to be running.

The adjusted trend fits logit(rate) = camera effect + period effect, then asks what the pooled rate would have been in
each period had every camera run at its usual volume. Arrays are cameras by periods, with zeros where nothing was seen.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from estimation.errors import EstimationError
from estimation.intervals import Interval, clustered_interval, interval_from_sums, rate_interval

Floats = NDArray[np.float64]
Counts = NDArray[np.int32]
Bools = NDArray[np.bool_]

# Every count is moved this far towards 50%, so that a camera or a period at 0% or 100% has a finite effect.
SHRINK = 1e-5
MAX_STEP = 2.0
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
    watched = np.minimum(effort[part] / usual_effort(effort[part])[:, None], 1)
    odds = 1.0 if offsets is None else np.exp(offsets[part])
    intervals = _standardise(masked[part].astype(float), sizes[part].astype(float), watched, odds)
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


def fit_odds(masked: Floats, sizes: Floats, known: Floats | float = 1.0) -> Floats:
    """The maximum-likelihood odds of every camera in every period, by Newton's method on linked counts.

    The counts are taken to have `known` times these odds.
    """
    camera_sizes, period_sizes = sizes.sum(axis=1), sizes.sum(axis=0)
    by_camera = masked.sum(axis=1) * (1 - 2 * SHRINK) + SHRINK * camera_sizes
    by_period = masked.sum(axis=0) * (1 - 2 * SHRINK) + SHRINK * period_sizes
    # Fresh arrays of this size cost more than the arithmetic on them.
    bare, weights = np.empty(sizes.shape), np.empty(sizes.shape)

    def evaluate(camera: Floats, period: Floats) -> float:
        """The likelihood. Leaves each cell's fitted share of bare faces in `bare`."""
        np.multiply(np.outer(np.exp(camera), np.exp(period), out=bare), known, out=bare)
        np.reciprocal(np.add(bare, 1, out=bare), out=bare)
        return float(by_camera @ camera + by_period @ period + np.vdot(sizes, np.log(bare, out=weights)))

    camera, period = np.log(by_camera / (camera_sizes - by_camera)), np.log(by_period / (period_sizes - by_period))
    period -= period @ period_sizes / period_sizes.sum()
    likelihood = evaluate(camera, period)
    for _ in range(200):
        np.multiply(sizes, np.subtract(1, bare, out=weights), out=weights)
        camera_score, period_score = by_camera - weights.sum(axis=1), by_period - weights.sum(axis=0)
        weights *= bare
        totals, information = _information(weights, bare)
        period_step = np.linalg.solve(information, period_score - (camera_score / totals) @ weights)
        camera_step = (camera_score - weights @ period_step) / totals
        # Twice the likelihood still to gain: at this size, the fit is within a hundredth of a standard error.
        if camera_step @ camera_score + period_step @ period_score < 1e-4:
            return np.outer(np.exp(camera + camera_step.clip(-1, 1)), np.exp(period + period_step.clip(-1, 1)), bare)
        scale = min(1.0, MAX_STEP / max(np.abs(camera_step).max(), np.abs(period_step).max()))
        while True:
            reached = evaluate(camera + scale * camera_step, period + scale * period_step)
            if reached >= likelihood - 1e-12 * abs(likelihood) or scale < 1e-9:
                break
            scale /= 2
        camera, period, likelihood = camera + scale * camera_step, period + scale * period_step, reached
    raise EstimationError("the camera-adjusted trend did not converge: try a longer period")


def _information(weights: Floats, scratch: Floats | None = None) -> tuple[Floats, Floats]:
    """Each camera's information, and the periods' once the camera effects are eliminated."""
    totals = weights.sum(axis=1) + 1e-12
    scaled = np.multiply(weights, totals[:, None] ** -0.5, out=scratch)
    by_period = weights.sum(axis=0)
    information = np.diag(by_period + 1e-12) - scaled.T @ scaled
    # Adding a constant to all periods and taking it from all cameras changes nothing; this term pins that constant.
    return totals, information + np.outer(by_period, by_period) / (by_period.sum() + 1e-12)


def _standardise(masked: Floats, sizes: Floats, watched: Floats, known: Floats | float) -> list[Interval]:
    odds = fit_odds(masked, sizes, known)
    rates, fitted = _rates(odds), _rates(odds * known)
    seen = sizes.sum(axis=1)
    volumes = seen / watched.sum(axis=1)
    volumes /= volumes.sum()
    weights = sizes * fitted * (1 - fitted)
    freedom = int(np.count_nonzero(sizes)) - sum(sizes.shape) + 1
    if freedom:
        roughness = 1 / np.maximum(watched, LEAST_WATCHED)
        noise = roughness * _extra_variance(masked - sizes * fitted, weights, roughness)
        variances = _trend_variance(weights, rates * (1 - rates) * volumes[:, None], weights * (1 + noise * weights))
        variances += (OFFSET_ERROR * np.einsum("ct,ct->t", sizes, fitted - rates) / sizes.sum(axis=0)) ** 2
    else:
        variances = np.full(sizes.shape[1], np.inf)
    found = [
        clustered_interval(rate, variance, freedom, sightings=sightings, clusters=1)
        for rate, variance, sightings in zip(
            (volumes @ rates).tolist(), variances.tolist(), sizes.sum(axis=0).tolist(), strict=True
        )
    ]
    sparse = volumes[seen < FEW_SIGHTINGS].sum() > MOST_WEIGHT_OF_FEW
    return [replace(each, reliable=False) for each in found] if sparse else found


def _rates(odds: Floats) -> Floats:
    return odds / (1 + odds)


def _extra_variance(residuals: Floats, weights: Floats, roughness: Floats) -> float:
    """How far a camera's logit strays from the model in one period, beyond binomial noise: a moment estimate."""
    share = weights / (weights.sum(axis=0) + 1e-12)
    rest = np.maximum(1 - share, 1e-9)
    # Where under one sighting of the rarer kind is expected, a squared residual is too erratic to add up.
    scale = 1 / np.maximum(weights, 1)
    # A cell pulls the fit towards itself, so only this part of its noise is left in its residual.
    left = scale * rest * (1 - weights / (weights.sum(axis=1, keepdims=True) + 1e-12))
    squares = weights * weights * roughness
    gain = float(np.vdot(left, rest * squares + share * share * (squares.sum(axis=0) - squares) / rest))
    excess = float(np.vdot(residuals * residuals, scale) - np.vdot(left, weights))
    return max(0.0, excess / gain) if gain > 1e-9 else 0.0


def _trend_variance(weights: Floats, slopes: Floats, noise: Floats) -> Floats:
    """The delta method: a cell's error moves period t's rate by `via_camera[c, t] + via_period[t, its period]`."""
    totals, information = _information(weights)
    direct = slopes / totals[:, None]
    via_period = np.linalg.solve(information, (np.diag(slopes.sum(axis=0)) - direct.T @ weights).T).T
    via_camera = direct - (weights @ via_period.T) / totals[:, None]
    variance: Floats = (
        noise.sum(axis=1) @ via_camera**2
        + via_period**2 @ noise.sum(axis=0)
        + 2 * np.einsum("ct,ct->t", via_camera, noise @ via_period.T)
    )
    return variance
