"""Simulated studies of a mandate, with a known effect. Tests run a few, and benchmarks/effect_coverage.py many."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from estimation.adjustment import AdjustedRates, Cells
from estimation.change import RegionSeries, estimate_change
from estimation.errors import EstimationError
from estimation.trend import period_intervals


def adjusted_trend(masked, unmasked, effort=None, **offsets):
    """Each column's adjusted interval."""
    cells, steps = replace(Cells.without_offsets(masked, unmasked, effort), **offsets), masked.shape[1]
    if not (masked + unmasked).any():
        return [None] * steps
    return period_intervals(cells, AdjustedRates(cells), np.arange(steps), np.ones(steps))


@dataclass(frozen=True)
class Scenario:
    """Spreads and the effect are on the logit scale."""

    cameras: int = 8
    window: int = 28
    effect: float = 0.0
    shocks: str = "spells"
    shock_spread: float = 0.25
    shock_days: int = 5
    response_spread: float = 0.0
    """How much each camera's own change at the date differs from its region's."""
    sightings: float = 200
    control: bool = True


def shocks(random, kind, length, days):
    """A series of variance 1 whose values last for about `length` days."""
    if kind == "spells":  # each spell has its own level
        return random.normal(size=days)[(np.arange(days) + random.integers(length)) // length]
    if kind == "events":  # most days are calm
        starts = (random.random(days + length - 1) < 0.3 / length) * random.normal(size=days + length - 1)
        return np.convolve(starts, np.ones(length), "valid") / np.sqrt(0.3)
    correlation, series = 1 - 1 / length, [random.normal()]  # "fading": an autoregression
    for step in random.normal(0, np.sqrt(1 - correlation**2), days - 1):
        series.append(correlation * series[-1] + step)
    return np.array(series)


def simulate_region(random, scenario, effect):
    """Counts from cameras that start and stop, and the change that the mandate makes in their pooled rate."""
    cameras, days = scenario.cameras, np.arange(-scenario.window, scenario.window)
    levels, volumes = random.normal(0, 0.7, (cameras, 1)), scenario.sightings * random.lognormal(0, 0.6, cameras)
    kind, edge = random.integers(4, size=(cameras, 1)), random.choice(days, (cameras, 1))
    ran = np.where(kind == 0, days >= edge, np.where(kind == 1, days <= edge, True))
    ran[0] = True
    logits = levels + np.outer(effect + random.normal(0, scenario.response_spread, cameras), days >= 0)
    logits += scenario.shock_spread * shocks(random, scenario.shocks, scenario.shock_days, len(days))
    sizes = random.poisson(volumes[:, None] * ran)
    masked = random.binomial(sizes, expit(logits + random.normal(0, 0.15, logits.shape)))
    nodes, chances = np.polynomial.hermite_e.hermegauss(7)
    blurred = levels + np.hypot(0.15, scenario.shock_spread) * nodes
    truth = volumes @ (expit(blurred + effect) - expit(blurred)) @ chances / volumes.sum() / chances.sum()
    return masked, sizes - masked, truth


def as_series(masked, unmasked):
    adjusted, days = AdjustedRates(Cells.without_offsets(masked, unmasked)), masked.shape[1]
    numbers = np.arange(days, dtype=float) - days // 2
    return RegionSeries("it", numbers, adjusted, adjusted.rates, adjusted.linked, np.zeros((0, days)))


@dataclass(frozen=True)
class Tally:
    covered: float
    found: float
    not_parallel: float
    width: float


def tally(scenario, runs, seed=0):
    random, results = np.random.default_rng(seed), []
    while len(results) < runs:
        *counts, truth = simulate_region(random, scenario, scenario.effect)
        control = as_series(*simulate_region(random, scenario, 0)[:2]) if scenario.control else None
        try:
            found = estimate_change(as_series(*counts), control)
        except EstimationError:
            continue
        change = found.change
        covered, width = change.low <= truth <= change.high, change.high - change.low
        results.append((covered, change.excludes_zero, found.weekly_drift.excludes_zero, width))
    return Tally(*np.mean(results, axis=0))
