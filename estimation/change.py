"""The change in a region's adjusted rate at a date, alone or less a control region's (a difference in differences)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, hypot, sqrt

import numpy as np

from estimation.adjustment import AdjustedRates
from estimation.errors import EstimationError
from estimation.fixed_effects import Bools, Floats, Indices
from estimation.intervals import Estimate, Z, t_quantile
from estimation.serial_correlation import SerialErrors

LEAST_DAYS = 5
LEAST_SIGHTINGS = 100
NOISY_DAY = 4  # times the median day's variance
# A rate is kept this far from 0 and 1 when it is turned into odds.
EDGE = 0.001


@dataclass(frozen=True)
class RegionSeries:
    """One region's daily rates. The arrays have one entry for each step of `adjusted`."""

    name: str
    days: Floats
    """Counted from the date, which is day 0 and the first day after the change."""
    adjusted: AdjustedRates
    rates: Floats
    """The adjusted rates, or the corrected ones."""
    usable: Bools
    correction_errors: Floats
    """Sources by steps: how one standard error of each independent error in the correction moves each rate."""
    noise_factor: float = 1.0
    """How many times as much as the adjusted rates the corrected ones move with the counts."""


@dataclass(frozen=True)
class RegionRates:
    before: float
    after: float
    cameras: int
    """Those that were seen both before and after."""


@dataclass(frozen=True)
class Change:
    regions: list[RegionRates]
    """The region, then its control if it has one."""
    days: list[int]
    """The days that were used."""
    change: Estimate
    odds_ratio: Estimate
    weekly_drift: Estimate
    """The slope before the date of the region's rate, less the control's."""
    too_sparse: bool


def estimate_change(region: RegionSeries, control: RegionSeries | None = None) -> Change:
    """With a control, only the days that both have are used, so that what hit both on one day cancels."""
    sides = [region, control] if control else [region]
    days = np.intersect1d(region.days[region.usable], sides[-1].days[sides[-1].usable])
    steps = [side.days.searchsorted(days) for side in sides]
    after = days >= 0
    _check_enough(sides, steps, after)
    rates = np.array([side.rates[at] for side, at in zip(sides, steps, strict=True)])
    variances = np.array([side.adjusted.step_variances()[at] for side, at in zip(sides, steps, strict=True)]).sum(0)
    weights = day_weights(variances)
    means = np.array([weights * period / weights[period].sum() for period in (~after, after)])
    levels, contrast, signs = rates @ means.T, means[1] - means[0], np.array([[1], [-1]])[: len(sides)]
    periods, errors = np.column_stack([~after, after]).astype(float), SerialErrors(days, variances)

    def estimate(value: float, terms: Floats, slopes: Floats, design: Floats) -> Estimate:
        """`slopes`, sides by days, says how the series that `terms` sum up moves with each side's rates."""
        serial = errors.margin((slopes * rates).sum(axis=0), design, terms)
        margin = _margin(serial, sides, steps, slopes * terms)
        return Estimate(value, value - margin, value + margin)

    differences = signs * np.ones_like(rates)
    gap = (differences * rates).sum(axis=0)
    shares = levels.clip(EDGE, 1 - EDGE)
    log_odds_ratio = float((signs * np.diff(np.log(shares / (1 - shares)))).sum())
    logs = estimate(log_odds_ratio, contrast, signs / (shares * (1 - shares)) @ periods.T, periods)
    # Each period has its own slope, so that a drift that goes on after the date is not taken for a long shock.
    weeks = periods * (days[:, None] - means @ days) / 7
    slope = weights * weeks[:, 0] / (weights @ weeks[:, 0] ** 2)
    return Change(
        regions=[
            RegionRates(level[0], level[1], side.adjusted.camera_spread(_on_steps(side, at, contrast)).units)
            for side, at, level in zip(sides, steps, levels.tolist(), strict=True)
        ],
        days=days.astype(int).tolist(),
        change=estimate(float(gap @ contrast), contrast, differences, periods),
        odds_ratio=Estimate(*(exp(min(each, 50)) for each in (logs.value, logs.low, logs.high))),
        weekly_drift=estimate(float(gap @ slope), slope, differences, np.hstack([periods, weeks])),
        too_sparse=any(side.adjusted.too_sparse for side in sides),
    )


def day_weights(variances: Floats) -> Floats:
    """Days count alike, except that a day which is far noisier than the median one counts for less."""
    return np.minimum(1, NOISY_DAY * np.median(variances) / variances)


def _margin(serial: float, sides: Sequence[RegionSeries], steps: Sequence[Indices], weights: Floats) -> float:
    """Adds to the margin from the days' spread what the days cannot show: that cameras differ, and a correction errs.

    Sampling noise is in both the days' and the cameras' spread, so it is taken off the second (two-way clustering).
    """
    sampling = correction = excess = excess_error = 0.0
    for side, at, terms in zip(sides, steps, weights, strict=True):
        own = _on_steps(side, at, terms)
        # The cameras' spread is defined for differences, and weights on the logit scale do not add up to 0.
        rising, falling = own.clip(min=0), own.clip(max=0)
        balanced = (rising / rising.sum() - falling / falling.sum()) * np.abs(own).sum() / 2 * side.noise_factor
        noise, spread = side.adjusted.variances(balanced[:, None])[0], side.adjusted.camera_spread(balanced)
        sampling += noise
        correction += float(((side.correction_errors @ own) ** 2).sum())
        if spread.variance > noise:
            excess += spread.variance - noise
            excess_error += (spread.variance - noise) / sqrt(max(spread.freedom, 1))
    total = max((serial / Z) ** 2, sampling) + excess
    # Satterthwaite's degrees of freedom. The two regions' errors are added, not their squares, which with three
    # cameras a side would give intervals that are too narrow.
    quantile = t_quantile((total / excess_error) ** 2) if excess_error else Z
    return hypot(quantile * sqrt(total), Z * sqrt(correction))


def _on_steps(side: RegionSeries, steps: Indices, terms: Floats) -> Floats:
    weights = np.zeros(len(side.days))
    weights[steps] = terms
    return weights


def _check_enough(sides: Sequence[RegionSeries], steps: Sequence[Indices], after: Bools) -> None:
    for when, period, sign in (("before", ~after, -1), ("after", after, 1)):
        for side in sides:
            own = side.usable & (sign * (side.days + 0.5) > 0)
            _require(own.sum(), LEAST_DAYS, f"days with a rate {when} the date", side.name)
        _require(period.sum(), LEAST_DAYS, f"days with a rate {when} the date", "both regions together")
        for side, at in zip(sides, steps, strict=True):
            _require(
                side.adjusted.sightings[at][period].sum(), LEAST_SIGHTINGS, f"sightings {when} the date", side.name
            )


def _require(found: float, least: int, what: str, whose: str) -> None:
    if found < least:
        raise EstimationError(f"too little data: an effect needs {least} {what}, and there are {found:.0f} for {whose}")
