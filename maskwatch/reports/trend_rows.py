"""Adds up one set of cameras' days into the rows of a trend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from estimation.fixed_effects import Bools, Floats, Indices
from estimation.intervals import Interval, without_offset
from estimation.trend import period_intervals, pooled_trend
from maskwatch.reports import reliability
from maskwatch.reports.adjustment import LEAST_WEIGHT, AdjustedPanel, unfair_columns
from maskwatch.reports.camera_rates import camera_rows, period_start, raw_interval
from maskwatch.reports.corrected_groups import CorrectedGroups
from maskwatch.reports.panel import Panel
from maskwatch.reports.query import Period
from maskwatch.reports.rates import CORRECTED
from maskwatch.reports.scope import Scope, interval_cells, interval_columns
from storage.database import Database
from storage.reports import Selection

POOLED, ADJUSTED = interval_columns("pooled"), interval_columns("adjusted")
# A period is partial if any of its days was watched for less than this share of the usual time.
NEARLY_WHOLE = 0.8
Trend = Sequence[Interval | None]


@dataclass(frozen=True)
class Periods:
    """How a panel's steps fall into the periods of a report."""

    starts: list[date]
    lengths: Indices
    """The steps in each period of the calendar."""
    of_step: Indices
    chosen: Bools
    """The steps within the dates that were asked for."""

    @classmethod
    def of(cls, panel: Panel, by: Period, selection: Selection) -> Self:
        steps = len(panel.starts)
        if by is panel.step:
            return cls(panel.starts, np.ones(steps, np.intp), np.arange(steps), np.ones(steps, bool))
        starts, of_step = np.unique(np.array([by.start(day) for day in panel.starts]), return_inverse=True)
        chosen = [(selection.first or day) <= day <= (selection.last or day) for day in panel.starts]
        lengths = [(by.end(start) - start).days + 1 for start in starts]
        return cls(starts.tolist(), np.array(lengths), of_step, np.array(chosen))

    def add_up(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sums the chosen steps of each period, along the last axis."""
        values = values if self.chosen.all() else values * self.chosen
        if len(self.starts) == len(self.of_step):
            return values
        return np.add.reduceat(values, self.of_step.searchsorted(np.arange(len(self.starts))), axis=-1)


def trend_rows(database: Database, scope: Scope, adjusted: AdjustedPanel, by: Period) -> Iterator[dict[str, Any]]:
    panel = adjusted.panel
    periods = Periods.of(panel, by, scope.selection)
    masked, unmasked = periods.add_up(panel.masked), periods.add_up(panel.unmasked)
    sighted = panel.camera_ids[(panel.masked + panel.unmasked).any(axis=1)].tolist()
    if len(sighted) == 1:  # Sightings from one camera cannot be clustered by camera.
        with database.read() as connection:
            rows = camera_rows(connection, scope.selection, by, sighted[0])
        own = {period_start(row, by): raw_interval(row) for row in rows}
        pooled: Trend = [own.get(start) for start in periods.starts]
    else:
        pooled = pooled_trend(masked, unmasked)
    raw, weights = _adjusted_rates(adjusted, periods, pooled, alone=len(sighted) == 1)
    objections = _objections(adjusted, periods, weights)
    conditions = masked + unmasked, periods.add_up(panel.too_small), periods.add_up(panel.too_dark)
    unfair, unfair_pooled = unfair_columns(*conditions), np.array([each.sum(axis=0) for each in conditions]).T.tolist()
    corrected = _corrected(scope, adjusted, periods, raw) if scope.corrections else [None] * len(raw)
    cameras, frames = np.count_nonzero(masked + unmasked, axis=0), periods.add_up(panel.frames.sum(axis=0))
    counts = np.column_stack([cameras, frames, masked.sum(axis=0), unmasked.sum(axis=0)]).tolist()
    partial = (periods.add_up(adjusted.watched >= NEARLY_WHOLE) < periods.lengths).tolist()
    for at in np.flatnonzero(frames).tolist():
        found, why = reliability.judged(raw[at], unfair[at], objections[at])
        yield (
            {by.value: periods.starts[at], "model": scope.model}
            | dict(zip(("cameras", "frames", "masked", "unmasked"), counts[at], strict=True))
            | interval_cells(POOLED, reliability.judged(pooled[at], reliability.unfair(*unfair_pooled[at]))[0])
            | interval_cells(ADJUSTED, found)
            | interval_cells(CORRECTED, reliability.judged(corrected[at], objections[at])[0])
            | {"partial": partial[at], "why_unreliable": reliability.UNLINKED if pooled[at] and not found else why}
        )


def _adjusted_rates(adjusted: AdjustedPanel, periods: Periods, pooled: Trend, *, alone: bool) -> tuple[Trend, Floats]:
    """Each period's interval, and how far each step counts towards a whole period."""
    cells, weights = adjusted.cells, adjusted.weights
    if not adjusted.has_sightings:
        return [None] * len(pooled), weights
    sizes = cells.masked + cells.unmasked
    if alone and np.count_nonzero(sizes.any(axis=1)) == 1:  # There are no cameras to adjust for, only lost hours.
        totals = np.maximum(periods.add_up(sizes.sum(axis=0)), 1).astype(float)
        offsets = periods.add_up((cells.offsets * sizes).sum(axis=0)) / totals
        variances = periods.add_up((cells.offset_variances * sizes * sizes).sum(axis=0)) / totals**2
        terms = zip(pooled, offsets.tolist(), variances.tolist(), strict=True)
        return [found and without_offset(found, offset, variance) for found, offset, variance in terms], weights
    linked = adjusted.fitted.linked
    # A day of unusual hours is used only if its period has no other.
    has_usual_day = periods.add_up(weights * linked)[periods.of_step] > 0
    used = np.where(has_usual_day, weights, adjusted.watched) * periods.chosen
    return period_intervals(cells, adjusted.fitted, periods.of_step, used), weights * (linked | ~sizes.any(axis=0))


def _corrected(scope: Scope, adjusted: AdjustedPanel, periods: Periods, raw: Trend) -> Trend:
    groups = CorrectedGroups(scope.corrections)
    panel = groups.with_own_checks(adjusted.panel)
    unfair = unfair_columns(*map(periods.add_up, (panel.masked + panel.unmasked, panel.too_small, panel.too_dark)))
    found = zip(groups.of_trend(adjusted, raw, periods.of_step), unfair, strict=True)
    return [reliability.judged(each, groups.objection, why)[0] for each, why in found]


def _objections(adjusted: AdjustedPanel, periods: Periods, weights: Floats) -> list[str | None]:
    """For each period, why its steps cannot stand for it, if they cannot."""
    mean_weights, unusual = periods.add_up(weights) / periods.lengths, periods.add_up(adjusted.unusual_hours)
    return [
        None if weight >= LEAST_WEIGHT else reliability.UNUSUAL_HOURS if odd_days else reliability.PARTLY_WATCHED
        for weight, odd_days in zip(mean_weights.tolist(), unusual.tolist(), strict=True)
    ]
