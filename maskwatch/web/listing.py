"""The camera table: every camera's health, and the verdicts and recent rates of the cameras that are shown."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from math import ceil
from typing import Any, NamedTuple

from estimation.intervals import Interval
from maskwatch.cameras.search import fold, natural_key
from maskwatch.reports.camera_rates import RATE, Cells, camera_series, over_days
from maskwatch.reports.lines import Point, runs
from maskwatch.reports.query import Period, choice
from maskwatch.reports.scope import interval_cells, interval_columns, unknown
from maskwatch.web.chart import sparkline
from scheduler.monitoring.health import Health, State, camera_health
from scheduler.monitoring.verdicts import RECENT_DAYS, Assessment, Verdict, assess_histories
from storage import health, models, reports_camera
from storage.cameras import split_tags
from storage.database import Connection, Database

PAGE = 50
SPARKLINE_DAYS = 28
RECENT = interval_columns("recent")
COLUMNS = (
    *("id", "camera", "region", "timezone", "state", "why", "last_frame_at", "last_day", *RECENT),
    *("since", "until", "remedy", "verdict", "verdict_reason"),
)
RANK = {state: place for place, state in enumerate(State)}


class Camera(NamedTuple):
    """All that the dashboard knows of a camera. Its URL and headers can hold secrets, so they stop here."""

    id: int
    name: str
    region: str | None
    tags: Sequence[str]
    timezone: str | None
    last_frame_at: datetime | None
    health: Health


@dataclass(frozen=True)
class Row:
    """A camera and its latest days with data, which for an archive or a dead camera may be long ago."""

    camera: Camera
    assessment: Assessment
    last_day: date | None = None
    is_old: bool = False
    recent: Interval | None = None
    runs: Sequence[Sequence[Point]] = ()

    @property
    def sparkline(self) -> str:
        return sparkline(self.runs, self.last_day, SPARKLINE_DAYS) if self.last_day else ""

    def cells(self) -> dict[str, Any]:
        camera, found = self.camera, self.camera.health
        return (
            {"id": camera.id, "camera": camera.name, "region": camera.region, "timezone": camera.timezone}
            | {"state": found.state, "why": found.why, "since": found.since, "until": found.until}
            | {"remedy": found.remedy, "last_frame_at": camera.last_frame_at, "last_day": self.last_day}
            | interval_cells(RECENT, self.recent)
            | self.assessment.cells()
        )


@dataclass(frozen=True)
class Listing:
    now: datetime
    known: int
    regions: list[str]
    tags: list[str]
    summary: str
    count: int
    hidden: int  # The removed cameras that match, and were not asked for.
    page: int
    pages: int
    rows: list[Row]


def read_cameras(connection: Connection, now: datetime, camera_ids: Sequence[int] | None = None) -> list[Camera]:
    """Those that need attention first."""
    cameras = (
        Camera(c.id, c.name, c.region, split_tags(c.tags), c.timezone, c.last_frame_at, camera_health(c, now))
        for c in health.of_cameras(connection, camera_ids)
    )
    return sorted(cameras, key=lambda camera: (RANK[camera.health.state], natural_key(camera.name)))


def matching(connection: Connection, cameras: Sequence[Camera], wanted: Mapping[str, str]) -> Sequence[Camera]:
    """`wanted` may have a `search`, `region`, `tag`, `state` and `verdict`. An empty one chooses every camera."""
    region, tag = wanted.get("region"), wanted.get("tag")
    for kind, name, known in (("region", region, _regions), ("tag", tag, _tags)):
        if name and name not in known(cameras):
            raise unknown(kind, name, known(cameras))
    cameras = [c for c in cameras if (not region or c.region == region) and (not tag or tag in c.tags)]
    if text := fold(wanted.get("search", "")):
        cameras = [camera for camera in cameras if text in fold(camera.name)]
    if wanted.get("state"):
        state = choice(State, wanted["state"])
        cameras = [camera for camera in cameras if camera.health.state is state]
    if wanted.get("verdict"):
        verdict, assessments = choice(Verdict, wanted["verdict"]), _assess(connection, cameras)
        cameras = [camera for camera in cameras if assessments[camera.id].verdict is verdict]
    return cameras


def listing(
    connection: Connection, now: datetime, wanted: Mapping[str, str], page: int = 1, size: int = PAGE
) -> Listing:
    cameras = read_cameras(connection, now)
    found = matching(connection, cameras, wanted)
    chosen = [camera for camera in found if wanted.get("state") or camera.health.state is not State.REMOVED]
    states = Counter(camera.health.state for camera in chosen)
    pages = max(1, ceil(len(chosen) / size))
    page = min(max(page, 1), pages)
    return Listing(
        now=now,
        known=len(cameras),
        regions=_regions(cameras),
        tags=_tags(cameras),
        summary=", ".join(f"{count:,} {'OK' if state is State.OK else state}" for state, count in states.items()),
        count=len(chosen),
        hidden=len(found) - len(chosen),
        page=page,
        pages=pages,
        rows=with_rates(connection, now, chosen[(page - 1) * size : page * size]),
    )


def all_cells(database: Database, now: datetime, cameras: Sequence[Camera]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(cameras), 200):
        with database.read() as connection:
            rows = with_rates(connection, now, cameras[start : start + 200])
        yield from (row.cells() for row in rows)


def with_rates(connection: Connection, now: datetime, cameras: Sequence[Camera]) -> list[Row]:
    series: dict[int, list[Cells]] = {}
    if model := models.counting_model(connection):
        for selection in reports_camera.latest_days(connection, model.id, [c.id for c in cameras], SPARKLINE_DAYS):
            series |= camera_series(connection, selection, Period.day)
    assessments = _assess(connection, cameras)
    return [_row(camera, assessments[camera.id], series.get(camera.id, ()), now) for camera in cameras]


def _row(camera: Camera, assessment: Assessment, days: Sequence[Cells], now: datetime) -> Row:
    if not days:
        return Row(camera, assessment)
    last = days[-1]["day"]
    recent = over_days(day for day in days if (last - day["day"]).days < RECENT_DAYS)
    return Row(camera, assessment, last, last < now.date() - timedelta(2), recent, runs(days, Period.day, RATE))


def _assess(connection: Connection, cameras: Sequence[Camera]) -> dict[int, Assessment]:
    return assess_histories(connection, {camera.id: camera.health for camera in cameras})


def _regions(cameras: Sequence[Camera]) -> list[str]:
    return sorted({camera.region for camera in cameras if camera.region}, key=natural_key)


def _tags(cameras: Sequence[Camera]) -> list[str]:
    return sorted({tag for camera in cameras for tag in camera.tags}, key=natural_key)
