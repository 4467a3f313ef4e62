"""Corrects rates over several cameras. Cameras that share a calibration form a group, as do those with none."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estimation.change import RegionSeries
from estimation.correction import Part, correct_parts
from estimation.fixed_effects import TINY, Floats, Indices
from estimation.intervals import Interval
from maskwatch.reports import reliability
from maskwatch.reports.adjustment import AdjustedPanel
from maskwatch.reports.corrections import Corrections
from maskwatch.reports.panel import Panel
from scheduler.corrections.applying import covering, parse_calibration
from storage.corrections import EARLIEST, LATEST, Basis
from storage.reports_bulk import PeriodTotals

Array = NDArray[Any]
STEP = 1e-6


class CorrectedGroups:
    def __init__(self, corrections: Corrections) -> None:
        every = [each for own in corrections.values() for each in own]
        # Group 0, and the last entry of the table by id, are for cameras without a correction.
        keys = dict.fromkeys([(None, ""), *((each.calibration, each.basis) for each in every)])
        self._numbers = {key: number for number, key in enumerate(keys)}
        self._calibrations = [parse_calibration(text) if text else None for text, _ in keys]
        self._bases = np.array([basis for _, basis in keys])
        self._group_by_id = np.zeros(max(corrections) + 2, np.intp)
        self._by_date: Corrections = {
            camera: own for camera, own in corrections.items() if not covering(own, EARLIEST, LATEST)
        }
        for each in every:
            self._group_by_id[each.camera_id] = self._numbers[each.calibration, each.basis]

    @property
    def objection(self) -> str | None:
        """Why no rate over these cameras is reliable, whatever its conditions."""
        return reliability.UNKNOWN_CALIBRATION if Basis.unknown in self._bases else None

    def of_pool(self, totals: PeriodTotals, last: date) -> tuple[list[Part], str | None]:
        """The parts of a pooled rate whose period ends on `last`, and why it is not reliable even when corrected."""
        groups = self._groups(np.asarray(totals.camera_ids), totals.period, last)
        masked, unmasked, frames, too_small, too_dark = (
            np.bincount(groups, np.asarray(totals.arrays[name]), len(self._bases)).astype(float)
            for name in ("masked", "unmasked", "frames", "too_small", "too_dark")
        )
        sizes, not_own = masked + unmasked, self._bases != Basis.own
        unfair = reliability.unfair(sizes.sum(), too_small @ not_own, too_dark @ not_own)
        return self._parts(
            sizes, masked / np.maximum(sizes, 1), frames / np.maximum(sizes, 1)
        ), self.objection or unfair

    def with_own_checks(self, panel: Panel) -> Panel:
        """The panel in which no sighting counts as outside the fair range if its camera's own checks correct it."""
        groups = np.column_stack([self._groups(panel.camera_ids, start, start) for start in panel.starts])
        not_own = (self._bases != Basis.own)[groups]
        return replace(panel, too_small=panel.too_small * not_own, too_dark=panel.too_dark * not_own)

    def of_trend(
        self, adjusted: AdjustedPanel, raw: Sequence[Interval | None], period_of_step: Indices
    ) -> list[Interval | None]:
        """For adjusted rates by period."""
        if not adjusted.has_sightings:
            return [None] * len(raw)
        weights, gaps, frames_per_sighting = self._in_fit(adjusted)
        steps = (period_of_step[:, None] == np.arange(len(raw))) * adjusted.fitted.sightings[:, None]
        gaps = gaps @ steps / np.maximum(steps.sum(axis=0), TINY)
        return [
            each and correct_parts(each, self._parts(weights, each.rate + gaps[:, at], frames_per_sighting))
            for at, each in enumerate(raw)
        ]

    def of_series(self, adjusted: AdjustedPanel, raw: RegionSeries) -> RegionSeries | None:
        """For the daily rates of an effect. None without a correction, or where a usable day cannot be corrected."""
        weights, gaps, frames_per_sighting = self._in_fit(adjusted)
        days = [self._parts(weights, rate + gaps[:, at], frames_per_sighting) for at, rate in enumerate(raw.rates)]
        solved, shifted = (np.array([[p.solve(step) for p in day] for day in days], float) for step in (0, STEP))
        if not any(part.calibration for part in days[0]) or np.isnan((solved + shifted)[raw.usable]).any():
            return None
        weights, borrowed = weights[weights > 0], sum(part.weight for part in days[0] if part.borrowed)
        errors = [_errors(parts, borrowed) for parts in zip(*days, strict=True) if parts[0].calibration]
        gain = float(((shifted - solved) @ weights)[raw.usable].mean() / STEP)
        rates = np.nan_to_num(solved @ weights).clip(0, 1)
        return replace(raw, rates=rates, correction_errors=np.vstack(errors), noise_factor=gain)

    def _in_fit(self, adjusted: AdjustedPanel) -> tuple[Floats, Floats, Floats]:
        """Each group's weight, its gap from the adjusted rate in each step, and its frames a sighting."""
        panel, fitted, ids = adjusted.panel, adjusted.fitted, adjusted.unit_camera_ids[adjusted.fitted.units]
        groups, efforts = self._groups(ids, LATEST, LATEST), adjusted.cells.effort[fitted.units]
        for unit in np.flatnonzero(np.isin(ids, list(self._by_date))):
            ran = np.flatnonzero(efforts[unit])
            middle = panel.starts[ran[len(ran) // 2]]
            groups[unit] = self._group_on(int(ids[unit]), middle, middle)
        weights = np.bincount(groups, fitted.shares, len(self._bases)).astype(float)
        gaps = np.zeros((len(weights), len(fitted.rates)))
        for group in np.flatnonzero(weights):
            own = groups == group
            rates = fitted.shares[own] @ fitted.fit.rates(own) / weights[group]
            gaps[group, fitted.linked] = rates - fitted.rates[fitted.linked]
        # One figure for all periods: each period's own would bring the changing set of cameras back into the trend.
        by_camera = panel.frames.sum(axis=1) / np.maximum((panel.masked + panel.unmasked).sum(axis=1), 1)
        frames = np.bincount(groups, fitted.shares * by_camera[panel.camera_ids.searchsorted(ids)], len(weights))
        return weights, gaps, frames / np.maximum(weights, TINY)

    def _parts(self, weights: Floats, rates: Floats, frames_per_sighting: Floats) -> list[Part]:
        arrays = (each.tolist() for each in (weights, rates, frames_per_sighting, self._bases == Basis.matching))
        return [part for part in map(Part, self._calibrations, *arrays) if part.weight]

    def _groups(self, camera_ids: Array, first: date, last: date) -> Indices:
        """Each camera's group in that period."""
        groups: Indices = self._group_by_id[np.minimum(camera_ids, len(self._group_by_id) - 1)]
        for at in np.flatnonzero(np.isin(camera_ids, list(self._by_date))) if self._by_date else ():
            groups[at] = self._group_on(int(camera_ids[at]), first, last)
        return groups

    def _group_on(self, camera_id: int, first: date, last: date) -> int:
        found = covering(self._by_date[camera_id], first, last)
        return self._numbers[found.calibration, found.basis] if found else 0


def _errors(days: Sequence[Part], borrowed_weight: float) -> Floats:
    """Sources by days, for one group. A calibration errs alike on all days, which a difference must allow for."""
    first, calibration = days[0], days[0].calibration
    assert calibration
    sizes, directions = np.linalg.eigh(calibration.covariance)
    gradients = [
        [0] * len(sizes) if rate is None else calibration.gradient(day.rate, day.frames_per_sighting, rate)
        for day, rate in zip(days, map(Part.solve, days), strict=True)
    ]
    # With this weight, borrowed calibrations' errors add up to at least what they would if they all went the same way.
    weight = (first.weight * borrowed_weight) ** 0.5 if first.borrowed else first.weight
    return np.asarray(weight * (np.array(gradients) @ directions * np.sqrt(sizes.clip(min=0))).T)
