"""What a camera's page shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any

from collector.outcome import Outcome
from inference.faces import Box
from maskwatch.reports.lines import Line, runs
from maskwatch.reports.query import Period, Series
from maskwatch.reports.rates import CORRECTED, RATE
from maskwatch.reports.scope import Report
from maskwatch.web.chart import Chart, lay_out
from maskwatch.web.views import sizes
from scheduler.monitoring.health import phrase
from scheduler.pipeline.timing import utc_now
from storage import fixtures, models, reports_camera, zones
from storage.database import Connection

FAILURES_SINCE = timedelta(days=7)


@dataclass(frozen=True)
class SeriesView:
    chart: Chart | None
    sightings: int
    frames: int
    coverage: float | None


@dataclass(frozen=True)
class Shape:
    """The box is x1, y1, x2, y2 as fractions of the frame."""

    kind: str
    box: Box


@dataclass(frozen=True)
class LatestFrame:
    id: int
    captured_at: datetime
    width: int
    height: int
    faces: list[Shape]


@dataclass(frozen=True)
class Fixture:
    id: int
    box: Box
    ignored: bool
    sightings: int
    last_seen_at: datetime


@dataclass(frozen=True)
class Failure:
    outcome: str
    meaning: str
    attempts: int
    last_at: datetime
    detail: str | None


@dataclass(frozen=True)
class Details:
    """Attempts and failures are those of the last seven days."""

    attempts: int
    failures: list[Failure]
    fixtures: list[Fixture]
    zones: list[Shape]
    frame: LatestFrame | None


def series_view(report: Report, by: Period) -> SeriesView:
    rows = list(report.rows)
    if not rows:
        return SeriesView(None, 0, 0, None)
    lines = [Line("Mask rate", runs(rows, by, RATE))]
    if CORRECTED[0] in report.columns:
        lines.append(Line("Corrected for detector errors", runs(rows, by, CORRECTED), Series.corrected))
    lines = [line for line in lines if line.runs]
    scheduled = [row for row in rows if row.get("coverage") is not None]
    if not scheduled:
        bars = {row[by]: (row["frames"], f"Frames: {row['frames']:,}") for row in rows}
        return SeriesView(lay_out(lines, by, bars), *sizes(rows), None)
    bars = {
        row[by]: (row["coverage"] or 0, f"Frames: {row['frames']:,} of {row['frames_expected'] or 0:,}") for row in rows
    }
    return SeriesView(lay_out(lines, by, bars, tallest=1), *sizes(rows), _coverage(scheduled, by))


def _coverage(rows: Sequence[dict[str, Any]], by: Period) -> float:
    """The mean over periods, with those that have no row as zero, and without the last, which may be under way."""
    covered = {row[by]: row["coverage"] for row in rows}
    start, shares = min(covered), []
    while start < max(covered):
        shares.append(covered.get(start, 0.0))
        start = by.after(start)
    return fmean(shares or covered.values())


def details(connection: Connection, camera_id: int) -> Details:
    outcomes = reports_camera.outcomes(connection, camera_id, utc_now() - FAILURES_SINCE)
    return Details(
        attempts=sum(row.attempts for row in outcomes),
        failures=[
            Failure(row.outcome, phrase(row.outcome), row.attempts, row.last_at, row.detail)
            for row in outcomes
            if row.outcome != Outcome.OK
        ],
        fixtures=[
            Fixture(
                row.id,
                _fractions((row.x1, row.y1, row.x2, row.y2), row.width, row.height),
                row.ignored,
                row.sightings,
                row.last_seen_at,
            )
            for row in fixtures.listed(connection, camera_id)
        ],
        zones=[Shape(row.kind, (row.x1, row.y1, row.x2, row.y2)) for row in zones.of(connection, [camera_id])],
        frame=_latest_frame(connection, camera_id),
    )


def _latest_frame(connection: Connection, camera_id: int) -> LatestFrame | None:
    model = models.counting_model(connection)
    if not model or not (frames := reports_camera.latest_frames(connection, model.id, camera_id)):
        return None
    frame = frames[0]
    faces = [
        Shape(
            "left-out" if face.excluded else face.counted_as,
            _fractions((face.x1, face.y1, face.x2, face.y2), frame.width, frame.height),
        )
        for face in reports_camera.frame_faces(connection, model.id, frame.id)
        if face.counted_as
    ]
    return LatestFrame(frame.id, frame.captured_at, frame.width, frame.height, faces)


def _fractions(box: Box, width: int, height: int) -> Box:
    x1, y1, x2, y2 = box
    return x1 / width, y1 / height, x2 / width, y2 / height
