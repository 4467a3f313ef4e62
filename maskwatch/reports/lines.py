"""What a chart of a trend shows, whichever way it is drawn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from estimation.fairness import TOO_DARK, TOO_SMALL
from maskwatch.reports.query import Period, Series
from maskwatch.reports.scope import Report, interval_columns

if TYPE_CHECKING:
    from maskwatch.reports.trends import TrendReport


class Point(NamedTuple):
    start: date
    rate: float
    low: float
    high: float
    reliable: bool
    why: str | None = None
    """Why it is not reliable, where its row says."""


@dataclass(frozen=True)
class Line:
    """`runs` are the unbroken stretches: a line never bridges a period that has no rate."""

    label: str
    runs: list[list[Point]]
    series: Series = Series.adjusted

    @property
    def points(self) -> list[Point]:
        return [point for run in self.runs for point in run]


LABELS = {
    Series.adjusted: "Adjusted for cameras",
    Series.pooled: "Pooled",
    Series.corrected: "Adjusted and corrected",
}


def runs(rows: Iterable[Mapping[str, Any]], by: Period, columns: Iterable[str]) -> list[list[Point]]:
    """`columns` names the rate, its bounds and its flag."""
    names = tuple(columns)
    found: list[list[Point]] = []
    for row in rows:
        if row[names[0]] is not None and row[names[1]] is not None:
            if not found or by.after(found[-1][-1].start) < row[by]:
                found.append([])
            rate, low, high, reliable = (row[name] for name in names)
            why = None if reliable else _reason(row, names[0])
            found[-1].append(Point(row[by], rate, low, high, reliable, why))
    return found


def _reason(row: Mapping[str, Any], column: str) -> str | None:
    """A row's reason is about its main rate. It need not hold for the pooled one, and a correction mends unfairness."""
    why: str | None = row.get("why_unreliable")
    is_mended = column.startswith(Series.corrected) and why in (TOO_SMALL, TOO_DARK)
    return None if is_mended or column.startswith(Series.pooled) else why


def camera_counts(report: Report, by: Period) -> dict[date, int]:
    """The first model's cameras with sightings, in each period in which any model has some."""
    rows = list(report.rows)
    own = {row[by]: row["cameras"] for row in rows if row["model"] == rows[0]["model"]}
    return {start: own.get(start, 0) for start in sorted({row[by] for row in rows if row["cameras"]})}


def trend_lines(report: Report, by: Period) -> list[Line]:
    """Each model's adjusted trend, then the first model's other series."""
    models: dict[str, list[dict[str, Any]]] = {}
    for row in report.rows:
        models.setdefault(row["model"], []).append(row)
    lines = []
    for series in Series:
        for model, rows in list(models.items())[: None if series is Series.adjusted else 1]:
            found = runs(rows, by, interval_columns(series)) if f"{series}_rate" in report.columns else []
            lines.append(Line(LABELS[series] + (f" ({model})" if len(models) > 1 else ""), found, series))
    return [line for line in lines if line.runs]


def group_lines(report: "TrendReport") -> list[Line]:
    """One line for each group of a grouped trend: the corrected series if every group has one, else the adjusted."""
    groups: dict[str | None, list[dict[str, Any]]] = {}
    for row in report.rows:
        if row["adjusted_rate"] is not None:
            groups.setdefault(row[str(report.group)], []).append(row)
    corrected = all(any(row["corrected_rate"] is not None for row in rows) for rows in groups.values())
    series = Series.corrected if corrected else Series.adjusted
    return [
        Line(name or f"No {report.group}", runs(rows, report.by, interval_columns(series)), series)
        for name, rows in groups.items()
    ]
