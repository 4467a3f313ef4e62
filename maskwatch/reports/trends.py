"""The pooled and the adjusted trend, one series a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import exp
from typing import Any

import numpy as np

from estimation.intervals import Interval, with_odds_times
from estimation.trend import adjusted_trend, pooled_trend
from maskwatch.reports.panel import Panel, read_panel
from maskwatch.reports.query import Period, Query
from maskwatch.reports.rates import CORRECTED, own_intervals
from maskwatch.reports.scope import Report, Scope, interval_cells, interval_columns, scopes
from maskwatch.tables.writing import counted
from storage.database import Database

POOLED, ADJUSTED = interval_columns("pooled"), interval_columns("adjusted")
Trend = Sequence[Interval | None]


def trend(database: Database, query: Query, *, every_model: bool = True) -> Report:
    """The counting model's rows come first. They are a list, and may be read again."""
    with database.read() as connection:
        chosen = scopes(connection, query)[: None if every_model else 1]
    columns = (query.by.value, "model", "cameras", "frames", "masked", "unmasked", *POOLED, *ADJUSTED)
    if any(scope.calibration for scope in chosen):
        columns = (*columns, *CORRECTED)
    rows: list[dict[str, Any]] = []
    notes = [scope.note for scope in chosen if scope.note]
    for scope in chosen:
        with database.read() as connection:
            if not (panel := read_panel(connection, scope.selection, query.by)):
                continue
            alone = len(panel.sighted) == 1
            own = own_intervals(connection, scope.selection, query.by, panel.sighted[0]) if alone else None
        pooled, adjusted = _fit(panel, own)
        rows += _rows(panel, pooled, adjusted, scope, query.by)
        notes += _notes(panel, pooled, adjusted, query.by)
    return Report(columns, rows, list(dict.fromkeys(notes)))


def _fit(panel: Panel, own: dict[date, Interval | None] | None) -> tuple[Trend, Trend]:
    counts = panel.comparable
    if own is None:
        pooled = pooled_trend(panel.masked, panel.unmasked)
        adjusted = adjusted_trend(counts.masked, counts.unmasked, counts.effort, counts.offsets)
    else:
        pooled, offsets = [own.get(period) for period in panel.periods], counts.offsets.sum(axis=0).tolist()
        adjusted = [found and with_odds_times(found, exp(-by)) for found, by in zip(pooled, offsets, strict=True)]
    return pooled, [
        replace(found, reliable=False) if found and doubtful else found
        for found, doubtful in zip(adjusted, counts.doubtful, strict=True)
    ]


def _rows(panel: Panel, pooled: Trend, adjusted: Trend, scope: Scope, by: Period) -> Iterator[dict[str, Any]]:
    cameras = np.count_nonzero(panel.masked + panel.unmasked, axis=0).tolist()
    yes, no = panel.masked.sum(axis=0).tolist(), panel.unmasked.sum(axis=0).tolist()
    # One figure for all periods: each period's own would bring the changing set of cameras back into the trend.
    frames_per_sighting = sum(panel.frames) / max(sum(yes) + sum(no), 1)
    for at, (period, raw) in enumerate(zip(panel.periods, adjusted, strict=True)):
        corrected = scope.calibration.correct(raw, frames_per_sighting) if raw and scope.calibration else None
        yield (
            {by.value: period, "model": scope.model, "cameras": cameras[at], "frames": panel.frames[at]}
            | {"masked": yes[at], "unmasked": no[at]}
            | interval_cells(POOLED, pooled[at])
            | interval_cells(ADJUSTED, raw)
            | interval_cells(CORRECTED, corrected)
        )


def _notes(panel: Panel, pooled: Trend, adjusted: Trend, by: Period) -> Iterator[str]:
    if unlinked := sum(bool(raw and not found) for raw, found in zip(pooled, adjusted, strict=True)):
        yield (
            f"No adjusted rate for {counted(unlinked, by)} whose cameras never ran alongside the others: "
            "a change of cameras cannot be told from a change of behaviour there."
        )
    if doubtful := int(panel.comparable.doubtful.sum()):
        yield (
            f"The adjusted rate is not reliable for {counted(doubtful, by)} watched at other hours "
            "than usual, with no days to show how those hours differ."
        )
