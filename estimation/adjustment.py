"""The rate that a constant set of cameras would have given: regression standardisation.

It fits logit(rate) = unit effect + step effect, then averages every unit's fitted rate in every step, whether or not
the unit ran then. A unit is a camera, or a part of a camera's history that has a level of its own. A step is the
shortest period in which units come and go: a day, or an hour. Arrays are units by steps, with zeros where nothing was
seen.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from estimation.fixed_effects import TINY, Bools, Counts, Fit, Floats, Indices, Influence, blocks, fit_effects

LEAST_WATCHED = 0.005  # one frame of a day
# Offsets come from other days, and err alike on all cameras. This share of what they do is taken as a standard error.
OFFSET_ERROR = 0.1
# A unit's own level cannot be told from fewer sightings. Where such units weigh much, changes come out too small.
FEW_SIGHTINGS, MOST_WEIGHT_OF_FEW = 20, 0.25


@dataclass(frozen=True)
class Cells:
    masked: Counts
    unmasked: Counts
    effort: Counts
    """In proportion to the time that the unit was watched in the step."""
    offsets: Floats
    """Known parts of each cell's logit, which the adjusted rate leaves out."""
    offset_variances: Floats
    portions: Floats | None = None
    """For each unit, its part of its camera's weight in the average. None means that every unit is a whole camera."""

    @classmethod
    def without_offsets(cls, masked: Counts, unmasked: Counts, effort: Counts | None = None) -> Self:
        """With no `effort`, a unit was watched in full wherever it has a sighting."""
        effort = (masked + unmasked > 0).astype(np.int32) if effort is None else effort
        return cls(masked, unmasked, effort, np.zeros(masked.shape), np.zeros(masked.shape))


@dataclass(frozen=True)
class CameraSpread:
    """The variance of an estimate, judged by how much the units disagree about it."""

    variance: float
    freedom: float
    units: int
    """How many units bear on the estimate."""


class AdjustedRates:
    """The fit to cells that hold at least one sighting.

    Methods take `weights`, steps by estimates: each column makes one estimate as a weighted sum of the steps' rates.
    A step that is not `linked` must have no weight.
    """

    fit: Fit
    units: Bools
    """The units in the fit. `fit` and `shares` hold only these."""
    linked: Bools
    """The steps that a chain of shared units ties to the main body of the data. `fit` holds only these."""
    shares: Floats
    """Each unit's weight in the average, by its sightings for the time that it ran."""
    rates: Floats
    """Each step's adjusted rate. This and the next two are 0 where a step is not linked."""
    sightings: Floats
    traffic: Floats
    """How busy each step was, against a usual step of the units that ran. Lost hours count as usual."""
    freedom: int
    """The residual degrees of freedom. With none, only binomial noise is known."""
    too_sparse: bool

    def __init__(self, cells: Cells) -> None:
        all_sizes = cells.masked + cells.unmasked
        self.units, self.linked = _main_component(all_sizes)
        part = np.s_[:, :] if self.units.all() and self.linked.all() else np.ix_(self.units, self.linked)
        self._masked, sizes = cells.masked[part], all_sizes[part]
        self.fit = fit = fit_effects(self._masked, sizes, cells.offsets[part])
        effort = cells.effort if self.units.all() else cells.effort[self.units]
        watched = watched_shares(effort)
        volumes = all_sizes.sum(axis=1)[self.units] / watched.sum(axis=1)
        watched = watched if self.linked.all() else watched[:, self.linked]
        weights = volumes if cells.portions is None else volumes * cells.portions[self.units]
        self.shares = weights / weights.sum()
        rates, offset_sightings = np.zeros((2, sizes.shape[1]))
        self._slopes = np.empty(sizes.shape)
        for rows in blocks(sizes):
            fitted = fit.rates(rows)
            rates += self.shares[rows] @ fitted
            offset_sightings += (fit.expected[rows] - sizes[rows] * fitted).sum(axis=0)
            self._slopes[rows] = fitted * (1 - fitted) * self.shares[rows, None]
        # A step that was watched in part, such as today, has averaged out less of the noise between hours.
        self._noise = fit.noise(self._masked, 1 / np.maximum(watched, LEAST_WATCHED))
        if cells.offset_variances.any():
            self._noise += fit.weights**2 * cells.offset_variances[part]
        sightings, usual = sizes.sum(axis=0), volumes @ (watched > 0)
        self.rates, self.sightings = self._for_every_step(rates), self._for_every_step(sightings)
        self.traffic = self._for_every_step((sightings + usual - volumes @ watched) / usual)
        self._offset_errors = self._for_every_step(OFFSET_ERROR * offset_sightings / sightings)
        self.freedom = int(np.count_nonzero(sizes)) - sum(sizes.shape) + 1
        self.too_sparse = bool(self.shares[sizes.sum(axis=1) < FEW_SIGHTINGS].sum() > MOST_WEIGHT_OF_FEW)

    def variances(self, weights: Floats) -> Floats:
        """Each estimate's sampling variance, if cells stray from the fit independently."""
        variances: Floats = self._influence(weights).variances(self._noise) + (self._offset_errors @ weights) ** 2
        return variances

    def step_variances(self) -> Floats:
        """Never less than the binomial variance at the mean rate, since the delta method gives 0 at 0% and 100%."""
        mean = (self.rates @ self.sightings + 0.5) / (self.sightings.sum() + 1)
        binomial = mean * (1 - mean) / np.maximum(self.sightings, 1)
        return np.asarray(np.maximum(self.variances(np.diag(self.linked.astype(float))), binomial))

    def variances_from_sampling_units(self) -> Floats:
        """Each step's further variance if the units are a small random sample of those that the rate is about."""
        deviations = self.fit.rates(slice(None)) - self.rates[self.linked]
        return self._for_every_step(self.shares**2 @ deviations**2)

    def persistence(self, period_of_step: Indices) -> float:
        """The factor on a longer period's variance for units that stray from the fit for days on end. At least 1."""
        firsts = np.unique(period_of_step[self.linked], return_index=True)[1]
        if len(firsts) == np.count_nonzero(self.linked):
            return 1.0
        residuals, noise = (np.add.reduceat(each, firsts, axis=1) for each in (self._residuals(), self._noise))
        freedom = np.count_nonzero(noise) - sum(noise.shape) + 1
        return max(1.0, float((residuals**2 / (noise + TINY)).sum() / freedom)) if freedom > 0 else 1.0

    def camera_spread(self, weights: Floats) -> CameraSpread:
        """For one estimate whose weights add up to 0: its variance clustered by unit, as a jackknife gives it."""
        influence = self._influence(weights[:, None])
        cells = influence.via_camera + influence.via_period.T
        leverage = (cells**2 * self.fit.weights).sum(axis=1)
        leverage /= leverage.sum() + TINY
        scores = (cells * self._residuals()).sum(axis=1)
        variance = ((scores / np.maximum(1 - leverage, 0.05)) ** 2).sum() * (1 - leverage @ leverage)
        seen, own = self.fit.weights > 0, weights[self.linked]
        units = np.count_nonzero(seen[:, own < 0].any(axis=1) & seen[:, own > 0].any(axis=1))
        return CameraSpread(float(variance), float(1 / (leverage @ leverage + TINY) - 1), int(units))

    def _residuals(self) -> Floats:
        return self._masked - self.fit.expected

    def _influence(self, weights: Floats) -> Influence:
        own = weights[self.linked]
        # In a daily trend each estimate is one step's rate, and the product would take long to change nothing.
        each_step = own.shape[0] == own.shape[1] and np.array_equal(own, np.eye(len(own)))
        camera_slopes = self._slopes if each_step else self._slopes @ own
        return self.fit.influence(camera_slopes, self._slopes.sum(axis=0)[:, None] * own)

    def _for_every_step(self, values: Floats) -> Floats:
        spread = np.zeros(len(self.linked))
        spread[self.linked] = values
        return spread


def usual_effort(effort: Counts) -> Counts:
    """Each unit's upper quartile, among the steps in which it ran."""
    ran = np.count_nonzero(effort, axis=1)
    usual: Counts = np.sort(effort, axis=1)[np.arange(len(effort)), -1 - np.maximum(ran - 1, 0) // 4]
    return usual


def watched_shares(effort: Counts) -> Floats:
    """Each cell's effort as a share of its unit's usual effort, at most 1."""
    shares: Floats = effort / np.maximum(usual_effort(effort), 1)[:, None]
    return np.minimum(shares, 1, out=shares)


def _main_component(sizes: Counts) -> tuple[Bools, Bools]:
    """The linked units and steps that hold the most sightings."""
    seen = sizes > 0
    left = sizes.sum(axis=0, dtype=np.int64)
    most, main = 0, np.zeros(len(left), bool)
    while left.sum() > most:
        steps = fresh = np.arange(len(left)) == left.argmax()
        while fresh.any():
            fresh = seen[seen[:, fresh].any(axis=1)].any(axis=0) & ~steps
            steps = steps | fresh
        if left[steps].sum() > most:
            most, main = left[steps].sum(), steps
        left[steps] = 0
    return np.asarray(seen[:, main].any(axis=1)), main
