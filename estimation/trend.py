"""Trends over many cameras: pooled, and adjusted for which cameras happened to be running.

The adjusted trend fits logit(rate) = camera effect + period effect, then asks what the pooled rate would have been in
each period had every camera run at its usual volume. Arrays are cameras by periods, with zeros where nothing was seen.
"""

import numpy as np
from numpy.typing import NDArray

from estimation.errors import EstimationError
from estimation.intervals import Interval, clustered_interval, interval_from_sums, rate_interval

Floats = NDArray[np.float64]
Counts = NDArray[np.int32]

MAX_PERIODS = 2_500
MAX_CELLS = 20_000_000
# Every count is moved this far towards 50%, so that a camera or a period at 0% or 100% has a finite effect.
SHRINK = 1e-5
MAX_STEP = 2.0


def check_size(cameras: int, periods: int) -> None:
    if periods > MAX_PERIODS or cameras * periods > MAX_CELLS:
        raise EstimationError(
            f"a trend takes up to {MAX_PERIODS:,} periods and {MAX_CELLS:,} camera-periods, not {periods:,} periods of "
            f"{cameras:,} cameras: choose fewer dates or a longer period"
        )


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


def adjusted_trend(masked: Counts, unmasked: Counts, effort: Floats | None = None) -> list[Interval | None]:
    """Each period's rate for a constant set of cameras.

    It is None for a period with no sightings, and for one that no chain of shared cameras links to the main body of the
    data: there, a change of cameras and a change of behaviour cannot be told apart.

    `effort` is each period's frames a camera. A period that was only partly watched, such as today, has averaged out
    less of the noise between hours, and its interval widens to match.
    """
    check_size(*masked.shape)
    trend: list[Interval | None] = [None] * masked.shape[1]
    sizes = masked + unmasked
    if not sizes.any():
        return trend
    cameras, periods = _main_component(sizes)
    if np.count_nonzero(periods) == 1:  # nothing to adjust, and no spread around a fit to measure
        return [found if main else None for found, main in zip(pooled_trend(masked, unmasked), periods, strict=True)]
    part = np.ix_(cameras, periods) if not (cameras.all() and periods.all()) else np.s_[:, :]
    watched = np.ones(np.count_nonzero(periods)) if effort is None else effort[periods]
    roughness = np.maximum(np.quantile(watched, 0.75) / np.maximum(watched, 1e-9), 1)
    intervals = _standardise(masked[part].astype(float), sizes[part].astype(float), roughness)
    for period, interval in zip(np.flatnonzero(periods), intervals, strict=True):
        trend[period] = interval
    return trend


def _main_component(sizes: Counts) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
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


def fit_rates(masked: Floats, sizes: Floats) -> Floats:
    """The maximum-likelihood rate of every camera in every period, by Newton's method on linked counts."""
    camera_sizes = sizes.sum(axis=1)
    by_camera = masked.sum(axis=1) * (1 - 2 * SHRINK) + SHRINK * camera_sizes
    by_period = masked.sum(axis=0) * (1 - 2 * SHRINK) + SHRINK * sizes.sum(axis=0)

    def evaluate(camera: Floats, period: Floats) -> tuple[Floats, float]:
        odds = np.outer(np.exp(camera), np.exp(period))
        either = odds + 1
        odds /= either
        return odds, float(by_camera @ camera + by_period @ period - np.vdot(sizes, np.log(either, out=either)))

    camera, period = np.log(by_camera / (camera_sizes - by_camera)), np.zeros(sizes.shape[1])
    rates, likelihood = evaluate(camera, period)
    for _ in range(200):
        weights = sizes * rates
        camera_score, period_score = by_camera - weights.sum(axis=1), by_period - weights.sum(axis=0)
        weights *= 1 - rates
        totals, information = _information(weights)
        period_step = np.linalg.solve(information, period_score - (camera_score / totals) @ weights)
        camera_step = (camera_score - weights @ period_step) / totals
        # Twice the likelihood still to gain: at this size, the fit is within a hundredth of a standard error.
        if camera_step @ camera_score + period_step @ period_score < 1e-4:
            return evaluate(camera + camera_step.clip(-1, 1), period + period_step.clip(-1, 1))[0]
        scale = min(1.0, MAX_STEP / max(np.abs(camera_step).max(), np.abs(period_step).max()))
        while True:
            rates, reached = evaluate(camera + scale * camera_step, period + scale * period_step)
            if reached >= likelihood - 1e-12 * abs(likelihood) or scale < 1e-9:
                break
            scale /= 2
        camera, period, likelihood = camera + scale * camera_step, period + scale * period_step, reached
    raise EstimationError("the camera-adjusted trend did not converge: try a longer period")


def _information(weights: Floats) -> tuple[Floats, Floats]:
    """Each camera's information, and the periods' once the camera effects are eliminated."""
    totals = weights.sum(axis=1) + 1e-12
    scaled = weights / np.sqrt(totals)[:, None]
    by_period = weights.sum(axis=0)
    information = np.diag(by_period + 1e-12) - scaled.T @ scaled
    # Adding a constant to all periods and taking it from all cameras changes nothing; this term pins that constant.
    return totals, information + np.outer(by_period, by_period) / (by_period.sum() + 1e-12)


def _standardise(masked: Floats, sizes: Floats, roughness: Floats) -> list[Interval]:
    rates = fit_rates(masked, sizes)
    volumes = sizes.sum(axis=1) / np.count_nonzero(sizes, axis=1)
    volumes /= volumes.sum()
    slopes = rates * (1 - rates)
    weights = sizes * slopes
    freedom = int(np.count_nonzero(sizes)) - sum(sizes.shape) + 1
    noise = roughness * (_extra_variance(masked - sizes * rates, weights, roughness) if freedom else 0.0)
    slopes *= volumes[:, None]
    variances = _trend_variance(weights, slopes, weights * (1 + noise * weights))
    if not freedom:
        variances[:] = np.inf
    return [
        clustered_interval(rate, variance, freedom, sightings=sightings, clusters=1)
        for rate, variance, sightings in zip(
            (volumes @ rates).tolist(), variances.tolist(), sizes.sum(axis=0).tolist(), strict=True
        )
    ]


def _extra_variance(residuals: Floats, weights: Floats, roughness: Floats) -> float:
    """How far a camera's logit strays from the model in one period, beyond binomial noise: a moment estimate."""
    period_share = weights / (weights.sum(axis=0) + 1e-12)
    # A cell pulls the fit towards itself, so only this part of its noise is left in its residual.
    left = (1 - period_share) * (1 - weights / (weights.sum(axis=1, keepdims=True) + 1e-12))
    # Where under one sighting of the rarer kind is expected, a squared residual is too erratic to add up.
    scale = np.maximum(weights, 1)
    squares = weights * weights
    others = period_share**2 * (squares.sum(axis=0) - squares) / np.maximum(1 - period_share, 1e-9) ** 2
    gain = float((left * (1 - period_share) * (squares + others) / scale).sum(axis=0) @ roughness)
    excess = float(((residuals * residuals - left * weights) / scale).sum())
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
