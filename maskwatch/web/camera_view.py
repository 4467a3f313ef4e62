"""What a camera's page shows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from collector.outcome import Outcome
from inference.faces import Box
from maskwatch.reports.lines import Line, runs
from maskwatch.reports.query import Period, Series
from maskwatch.reports.rates import CORRECTED, RATE
from maskwatch.reports.scope import Report
from maskwatch.web.axes import TimeAxis
from maskwatch.web.chart import Bars, Chart, lay_out
from maskwatch.web.coverage import Coverage
from maskwatch.web.panels import sizes
from scheduler.monitoring.health import phrase
from scheduler.views.fixtures import LASTING
from storage import exclusions, fixtures, models, reports_camera, view_changes, zones
from storage.database import Connection
from storage.exclusions import Exclusion
from storage.view_changes import ViewChange

FAILURES_SINCE = timedelta(days=7)


@dataclass(frozen=True)
class SeriesView:
    chart: Chart | None
    sightings: int
    frames: int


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
    last_analysed_at: datetime | None
    fixtures_known: bool
    view_changes: list[ViewChange]
    exclusions: list[Exclusion]


def series_view(report: Report, by: Period, covered: Coverage | None) -> SeriesView:
    rows = list(report.rows)
    if not rows:
        return SeriesView(None, 0, 0)
    lines = [Line("Mask rate", runs(rows, by, RATE))]
    if CORRECTED[0] in report.columns:
        lines.append(Line("Corrected for detector errors", runs(rows, by, CORRECTED), Series.corrected))
    lines = [line for line in lines if line.runs]
    if covered is None or by is Period.hour:
        bars = Bars("Frames", {row[by]: (row["frames"], f"{row['frames']:,}") for row in rows})
    else:
        # The chart spans the whole schedule, so that an outage at either end shows as a gap.
        shares = {by.start(day): (0.0, "No frames") for day in (covered.first_day, covered.last_day)}
        for row in rows:
            shares[row[by]] = (row["coverage"] or 0, f"{row['frames']:,} of {row['frames_expected'] or 0:,} frames")
        bars = Bars("Coverage", shares, (1, "100%"))
    return SeriesView(lay_out(TimeAxis.of_periods(bars.values, by), lines, bars), *sizes(rows))


def details(connection: Connection, camera_id: int, now: datetime) -> Details:
    model = models.counting_model(connection)
    analysed = reports_camera.analysed_span(connection, model.id, camera_id) if model else None
    outcomes = reports_camera.outcomes(connection, camera_id, now - FAILURES_SINCE)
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
        frame=_latest_frame(connection, model.id, camera_id) if model else None,
        last_analysed_at=analysed[1] if analysed else None,
        fixtures_known=bool(analysed and analysed[1] - analysed[0] >= LASTING),
        view_changes=view_changes.of(connection, [camera_id]),
        exclusions=exclusions.of(connection, [camera_id]),
    )


def _latest_frame(connection: Connection, model_id: int, camera_id: int) -> LatestFrame | None:
    if not (frames := reports_camera.latest_frames(connection, model_id, camera_id)):
        return None
    frame = frames[0]
    faces = [
        Shape(
            "left-out" if face.excluded else face.counted_as,
            _fractions((face.x1, face.y1, face.x2, face.y2), frame.width, frame.height),
        )
        for face in reports_camera.frame_faces(connection, model_id, frame.id)
        if face.counted_as
    ]
    return LatestFrame(frame.id, frame.captured_at, frame.width, frame.height, faces)


def _fractions(box: Box, width: int, height: int) -> Box:
    x1, y1, x2, y2 = box
    return x1 / width, y1 / height, x2 / width, y2 / height
