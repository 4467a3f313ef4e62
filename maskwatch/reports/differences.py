"""Regions side by side: each one's trend, and how far it lies above or below one region's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from estimation.intervals import Interval, difference
from maskwatch.cameras.search import natural_key
from maskwatch.reports.lines import Line, Point, group_lines, runs
from maskwatch.reports.query import Period, Query, TrendGroup
from maskwatch.reports.rates import RATE
from maskwatch.reports.scope import Report, figure_title, interval_cells, scopes
from maskwatch.reports.trends import TrendReport, trend
from storage.database import Database

DIFFERENCE = ("difference", "difference_low", "difference_high", "difference_reliable")
COLUMNS = ("series", *RATE, "why_unreliable", "control", *DIFFERENCE)


@dataclass(frozen=True, kw_only=True)
class DifferenceReport(Report):
    """Its rows are a list, with one for each region and period that has a rate. The control's own come last."""

    trend: TrendReport
    control: str | None
    """None only where no region has a rate."""
    rate_lines: list[Line]
    difference_lines: list[Line]
    """One for each of `rate_lines` but the control's. It has no points for a region that never ran beside it."""
    title: str


def differences(database: Database, query: Query, control: str | None = None) -> DifferenceReport:
    """Sets the query's regions, or all of them, against the control. With no control, the first region serves."""
    if control:
        with database.read() as connection:
            scopes(connection, Query(regions=(control,)))  # This refuses a misspelt name.
        query = replace(query, regions=query.regions and tuple(dict.fromkeys((*query.regions, control))))
    grouped = trend(database, query, TrendGroup.region)
    lines = group_lines(grouped)
    control = control or next((line.label for line in lines), None)
    lines.sort(key=lambda line: (line.label == control, natural_key(line.label)))
    reference = {point.start: point for line in lines if line.label == control for point in line.points}
    rows = {line.label: list(_rows(line, control, reference, query.by)) for line in lines}
    gaps = [Line(name, runs(own, query.by, DIFFERENCE)) for name, own in rows.items() if name != control]
    with database.read() as connection:
        title = figure_title(connection, f"Mask use by {query.by}, against {control}: {query.subject}")
    return DifferenceReport(
        ("region", query.by.value, *COLUMNS),
        [row for own in rows.values() for row in own],
        grouped.notes,
        trend=grouped,
        control=control,
        rate_lines=lines,
        difference_lines=gaps,
        title=title,
    )


def _rows(line: Line, control: str | None, reference: dict[Any, Point], by: Period) -> Iterator[dict[str, Any]]:
    for point in line.points:
        other = reference.get(point.start) if line.label != control else None
        gap = difference(_interval(point), _interval(other)) if other else None
        cells = (gap.value, gap.low, gap.high, point.reliable and other.reliable) if gap and other else (None,) * 4
        yield (
            {"region": line.label, by.value: point.start, "series": line.series.value}
            | interval_cells(RATE, _interval(point))
            | {"why_unreliable": point.why, "control": control}
            | dict(zip(DIFFERENCE, cells, strict=True))
        )


def _interval(point: Point) -> Interval:
    return Interval(point.rate, point.low, point.high, point.reliable)
