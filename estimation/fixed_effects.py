"""Fits logit(rate) = camera effect + period effect + offset by maximum likelihood.

Arrays are cameras by periods, and one entry is called a cell. Shared cameras must link all the periods.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estimation.errors import EstimationError

Floats = NDArray[np.float64]
Counts = NDArray[np.int32]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Every count is moved this far towards 50%, so that a camera or a period at 0% or 100% has a finite effect.
SHRINK = 1e-5
MAX_STEP = 2.0
CELLS_A_BLOCK = 16_000
TINY = 1e-12


def blocks(cells: NDArray[Any]) -> Iterator[slice]:
    """Slices of a few rows, which stay in the processor's cache, where arithmetic is several times as fast."""
    step = max(CELLS_A_BLOCK // cells.shape[1], 1)
    return (slice(start, start + step) for start in range(0, len(cells), step))


@dataclass(frozen=True)
class Influence:
    """One more masked sighting in cell (c, t) moves estimate e by `via_camera[c, e] + via_period[t, e]`."""

    via_camera: Floats
    via_period: Floats

    def variances(self, noise: Floats) -> Floats:
        """Each estimate's variance, if the cells' counts are independent and `noise` holds their variances."""
        variance: Floats = (
            np.einsum("c,ce,ce->e", noise.sum(axis=1), self.via_camera, self.via_camera)
            + noise.sum(axis=0) @ self.via_period**2
            + 2 * ((noise.T @ self.via_camera) * self.via_period).sum(axis=0)
        )
        return np.maximum(variance, 0)


@dataclass(frozen=True)
class Fit:
    camera: Floats
    period: Floats
    expected: Floats
    """Each cell's fitted number of masked sightings, offset included."""
    weights: Floats
    """The binomial variance of each cell's masked sightings."""
    camera_information: Floats
    period_information: Floats
    """The Fisher information of the period effects, once the camera effects are eliminated."""

    def rates(self, rows: slice | Bools) -> Floats:
        """The fitted rates of these cameras in every period, without the offsets."""
        odds: Floats = np.outer(np.exp(self.camera[rows]), np.exp(self.period))
        return odds / (1 + odds)

    def noise(self, masked: Counts, relative_spread: Floats) -> Floats:
        """The variance of each cell's masked sightings: the binomial part, plus overdispersion.

        Each cell's logit is taken to stray from the model with a variance in proportion to `relative_spread`. The
        common factor is estimated from the squared residuals, by the method of moments.
        """
        squares = self.weights * self.weights
        squares *= relative_spread
        by_period, period_squares = self.weights.sum(axis=0) + TINY, squares.sum(axis=0)
        gain = excess = 0.0
        for rows in blocks(masked):
            weights, own = self.weights[rows], squares[rows]
            share = weights / by_period
            rest = np.maximum(1 - share, 1e-9)
            # Where under one sighting of the rarer kind is expected, a squared residual is too erratic to add up.
            scale = 1 / np.maximum(weights, 1)
            # A cell pulls the fit towards itself, so only this part of its noise is left in its residual.
            left = scale * rest * (1 - weights / self.camera_information[rows, None])
            gain += float(np.vdot(left, rest * own + share * share * (period_squares - own) / rest))
            excess += float(np.vdot((masked[rows] - self.expected[rows]) ** 2, scale) - np.vdot(left, weights))
        squares *= max(0.0, excess / gain) if gain > 1e-9 else 0.0
        return np.add(squares, self.weights, out=squares)

    def influence(self, camera_slopes: Floats, period_slopes: Floats) -> Influence:
        """The delta method, for estimates with these derivatives by the camera and by the period effects.

        Both arrays have one column an estimate.
        """
        totals = self.camera_information[:, None]
        via_camera = camera_slopes / totals
        via_period = np.asarray(np.linalg.solve(self.period_information, period_slopes - self.weights.T @ via_camera))
        through_periods = self.weights @ via_period
        through_periods /= totals
        via_camera -= through_periods
        return Influence(via_camera, via_period)


def fit_effects(masked: Counts, sizes: Counts, offsets: Floats) -> Fit:
    """Maximum likelihood, by Newton's method."""
    camera_sizes, period_sizes = sizes.sum(axis=1), sizes.sum(axis=0)
    by_camera = masked.sum(axis=1) * (1 - 2 * SHRINK) + SHRINK * camera_sizes
    by_period = masked.sum(axis=0) * (1 - 2 * SHRINK) + SHRINK * period_sizes
    expected, weights, scaled = np.empty((3, *sizes.shape))

    def evaluate(camera: Floats, period: Floats) -> float:
        """The likelihood. Fills `expected` and `weights`."""
        likelihood = by_camera @ camera + by_period @ period
        for rows in blocks(sizes):
            odds = np.exp(camera[rows, None] + period + offsets[rows])
            bare, size = 1 / (1 + odds), sizes[rows].astype(float)
            np.multiply(size * odds, bare, out=expected[rows])
            np.multiply(expected[rows], bare, out=weights[rows])
            likelihood += np.vdot(size, np.log(bare))
        return float(likelihood)

    camera, period = np.log(by_camera / (camera_sizes - by_camera)), np.log(by_period / (period_sizes - by_period))
    period -= period @ period_sizes / period_sizes.sum()
    likelihood = evaluate(camera, period)
    for _ in range(200):
        camera_score, period_score = by_camera - expected.sum(axis=1), by_period - expected.sum(axis=0)
        totals, each = weights.sum(axis=1) + TINY, weights.sum(axis=0)
        np.multiply(weights, totals[:, None] ** -0.5, out=scaled)
        # Adding a constant to all periods and taking it from all cameras changes nothing; the last term pins it.
        information = np.diag(each + TINY) - scaled.T @ scaled + np.outer(each, each) / (each.sum() + TINY)
        period_step = np.linalg.solve(information, period_score - (camera_score / totals) @ weights)
        camera_step = (camera_score - weights @ period_step) / totals
        # Twice the likelihood still to gain: at this size, the fit is within a hundredth of a standard error.
        if camera_step @ camera_score + period_step @ period_score < 1e-4:
            camera, period = camera + camera_step.clip(-1, 1), period + period_step.clip(-1, 1)
            return Fit(camera, period, expected, weights, totals, information)
        scale = min(1.0, MAX_STEP / max(np.abs(camera_step).max(), np.abs(period_step).max()))
        while True:
            reached = evaluate(camera + scale * camera_step, period + scale * period_step)
            if reached >= likelihood - 1e-12 * abs(likelihood) or scale < 1e-9:
                break
            scale /= 2
        camera, period, likelihood = camera + scale * camera_step, period + scale * period_step, reached
    raise EstimationError("the adjusted trend did not converge: try a longer period")
