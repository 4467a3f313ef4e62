"""Did the rate change at a date? A region's adjusted rate before and after, alone or against a control region."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain
from typing import Any

import numpy as np

from estimation.change import Change, RegionSeries, estimate_change
from estimation.errors import EstimationError
from estimation.intervals import WIDEST, Estimate, Interval, difference
from maskwatch.errors import InputError
from maskwatch.reports import reliability
from maskwatch.reports.adjustment import AdjustedPanel, adjust, unfair_columns
from maskwatch.reports.corrected_groups import CorrectedGroups
from maskwatch.reports.effect_notes import explain
from maskwatch.reports.panel import read_panel
from maskwatch.reports.query import EffectQuery, Period, Query, Series
from maskwatch.reports.scope import Report, Scope, figure_title, interval_cells, interval_columns, main_scope
from maskwatch.reports.threads import on_one_blas_thread
from maskwatch.reports.trend_rows import trend_rows
from storage.database import Database

# Fewer cameras cannot show how much cameras differ.
LEAST_CAMERAS = 3
COLUMNS = (
    *("date", "region", "control", "series"),
    *("before_rate", "after_rate", "control_before_rate", "control_after_rate"),
    *("change", "change_low", "change_high", "odds_ratio", "odds_ratio_low", "odds_ratio_high"),
    *("weekly_drift", "weekly_drift_low", "weekly_drift_high", "parallel"),
    *("days_before", "days_after", "cameras", "control_cameras", "reliable", "why_unreliable"),
)
REGION, CONTROL, GAP = interval_columns("region"), interval_columns("control"), ("gap", "gap_low", "gap_high")


@dataclass(frozen=True, kw_only=True)
class EffectReport(Report):
    """It has one row. Its notes give the result and its assumptions in words."""

    question: EffectQuery
    daily: Report
    """A row a day: both regions' rates, the gap between them, and whether the day was `used`."""
    title: str


@dataclass(frozen=True)
class _Side:
    scope: Scope
    adjusted: AdjustedPanel
    series: RegionSeries


@on_one_blas_thread
def effect(database: Database, question: EffectQuery) -> EffectReport:
    """Raises an error with a message, in place of a number, where there is too little data."""
    sides = [_read_side(database, query, question) for query in question.sides]
    if len(sides) == 2 and np.isin(sides[0].adjusted.panel.camera_ids, sides[1].adjusted.panel.camera_ids).any():
        raise InputError("some cameras are in the control too: choose the others with --region")
    corrected = [
        CorrectedGroups(side.scope.corrections).of_series(side.adjusted, side.series)
        if side.scope.corrections
        else None
        for side in sides
    ]
    # A corrected rate is never set against an uncorrected one.
    series = Series.corrected if all(corrected) else Series.adjusted
    change = estimate_change(*(filter(None, corrected) if all(corrected) else (side.series for side in sides)))
    unfair = [why for side in sides for why in _unfair(side, change, series) if why]
    row = _row(question, change, series, next(chain(unfair, _objections(change)), None))
    names = " against ".join(query.subject for query in question.sides)
    with database.read() as connection:
        title = figure_title(connection, f"Mask use around {question.day}: {names}")
    used = {question.day + timedelta(days) for days in change.days}
    daily = _daily([_intervals(database, side, series) for side in sides], used)
    notes = [*explain(row), *_correction_notes(sides, series)]
    return EffectReport(COLUMNS, [row], notes, question=question, daily=daily, title=title)


def _read_side(database: Database, query: Query, question: EffectQuery) -> _Side:
    with database.read() as connection:
        scope = main_scope(connection, query)
        panel = scope and read_panel(connection, scope.selection)
    adjusted = scope and panel and adjust(database, scope.selection.model_id, panel)
    if not (scope and adjusted and adjusted.has_sightings):
        raise EstimationError(f"too little data: no sightings for {query.subject} from {query.first} to {query.last}")
    days = np.array([(start - question.day).days for start in adjusted.panel.starts], float)
    usable = adjusted.usable & ((days < -question.skip) | (days >= question.skip))
    seen, linked = (adjusted.cells.masked + adjusted.cells.unmasked).sum(axis=0), adjusted.fitted.linked
    if any(seen[period].any() and not linked[period].any() for period in (days < 0, days >= 0)):
        raise EstimationError(
            f"too little data: for {query.subject}, no camera shows the same view before and after the date, "
            "so a change of cameras cannot be told from a change of behaviour"
        )
    series = RegionSeries(query.subject, days, adjusted.fitted, adjusted.fitted.rates, usable, np.zeros((0, len(days))))
    return _Side(scope, adjusted, series)


def _row(question: EffectQuery, change: Change, series: Series, why: str | None) -> dict[str, Any]:
    region, control = change.regions[0], change.regions[1] if question.controls else None
    return {
        "date": question.day,
        "region": question.sides[0].subject,
        "control": question.sides[1].subject if control else None,
        "series": series.value,
        "before_rate": region.before,
        "after_rate": region.after,
        "control_before_rate": control and control.before,
        "control_after_rate": control and control.after,
        **_estimate_cells("change", change.change),
        **_estimate_cells("odds_ratio", change.odds_ratio),
        **_estimate_cells("weekly_drift", change.weekly_drift),
        "parallel": not change.weekly_drift.excludes_zero if control else None,
        "days_before": sum(day < 0 for day in change.days),
        "days_after": sum(day >= 0 for day in change.days),
        "cameras": region.cameras,
        "control_cameras": control and control.cameras,
        "reliable": why is None,
        "why_unreliable": why,
    }


def _unfair(side: _Side, change: Change, series: Series) -> list[str | None]:
    """Before and after the date: why the conditions were outside the model's fair range, if they were."""
    panel, days = side.adjusted.panel, side.series.days
    periods = np.column_stack([days < 0, days >= 0]) * np.isin(days, change.days)[:, None].astype(float)
    groups = CorrectedGroups(side.scope.corrections) if series is Series.corrected else None
    panel = groups.with_own_checks(panel) if groups else panel
    counts = (panel.masked + panel.unmasked) @ periods, panel.too_small @ periods, panel.too_dark @ periods
    return [groups.objection if groups else None, *unfair_columns(*counts)]


def _correction_notes(sides: Sequence[_Side], series: Series) -> list[str]:
    if series is Series.adjusted and any(side.scope.corrections for side in sides):
        return ["No correction is used, since it would not cover both regions on all days."]
    return [f"{side.series.name}: {note}" for side in sides for note in side.scope.notes]


def _objections(change: Change) -> Iterator[str]:
    if change.weekly_drift.excludes_zero:
        yield reliability.NOT_PARALLEL if len(change.regions) == 2 else reliability.ALREADY_MOVING
    if any(region.cameras < LEAST_CAMERAS for region in change.regions):
        yield reliability.FEW_CAMERAS
    if change.too_sparse or change.change.high - change.change.low >= WIDEST:
        yield reliability.IMPRECISE


def _estimate_cells(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (None,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _intervals(database: Database, side: _Side, series: Series) -> dict[date, Interval]:
    rows, columns = trend_rows(database, side.scope, side.adjusted, Period.day), interval_columns(series)
    return {row["day"]: Interval(*(row[name] for name in columns)) for row in rows if row[columns[0]] is not None}


def _daily(sides: Sequence[dict[date, Interval]], used: set[date]) -> Report:
    rows = []
    for day in sorted(set().union(*sides)):
        region, control = sides[0].get(day), sides[1].get(day) if len(sides) == 2 else None
        gap = difference(region, control) if region and control else None
        cells = interval_cells(REGION, region) | interval_cells(CONTROL, control) | _estimate_cells("gap", gap)
        rows.append({"day": day, **cells, "used": day in used})
    return Report(("day", *REGION, *((*CONTROL, *GAP) if len(sides) == 2 else ()), "used"), rows)
