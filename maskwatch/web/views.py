"""What the trend panel shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from maskwatch.reports.lines import Point, camera_counts, trend_lines
from maskwatch.reports.query import Period
from maskwatch.reports.scope import Report
from maskwatch.web.chart import Chart, lay_out


@dataclass(frozen=True)
class TrendView:
    chart: Chart
    earliest: Point
    latest: Point
    cameras: int
    sightings: int
    frames: int
    notes: Sequence[str]


def trend_view(report: Report | None, by: Period) -> TrendView | None:
    if report is None or not (lines := trend_lines(report, by)):
        return None
    rows, counts = list(report.rows), camera_counts(report, by)
    own = [row for row in rows if row["model"] == rows[0]["model"]]
    bars = {start: (count, f"Cameras with sightings: {count:,}") for start, count in counts.items()}
    # A day that has only just begun should not be the headline.
    points = [point for point in lines[0].points if point.reliable] or lines[0].points[-1:]
    chart, cameras = lay_out(lines, by, bars), counts[points[-1].start]
    return TrendView(chart, points[0], points[-1], cameras, *sizes(own), report.notes)


def sizes(rows: Sequence[dict[str, Any]]) -> tuple[int, int]:
    return sum(row["masked"] + row["unmasked"] for row in rows), sum(row["frames"] for row in rows)
