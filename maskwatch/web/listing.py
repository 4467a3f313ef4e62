"""The camera table: every camera's health, and recent rates for the cameras that are shown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from math import ceil
from typing import Any, NamedTuple

from estimation.intervals import Interval
from maskwatch.reports.camera_rates import RATE, camera_series, over_days
from maskwatch.reports.lines import Point, runs
from maskwatch.reports.query import Period, choice
from maskwatch.reports.scope import interval_cells, interval_columns, unknown
from maskwatch.web.chart import sparkline
from scheduler.monitoring.health import State, camera_health
from scheduler.pipeline.timing import utc_now
from storage import health, models, reports_camera
from storage.database import Connection, Database
from storage.reports import Selection

PAGE = 50
RECENT_DAYS, SPARKLINE_DAYS = 7, 28
RECENT = interval_columns("recent")
COLUMNS = ("id", "camera", "region", "timezone", "state", "why", "last_frame_at", "last_day", *RECENT)
RANK = {state: place for place, state in enumerate(State)}


class Camera(NamedTuple):
    """All that the dashboard knows of a camera. Its URL and headers can hold secrets, so they stop here."""

    id: int
    camera: str
    region: str | None
    timezone: str | None
    state: State
    why: str | None
    last_frame_at: datetime | None


@dataclass(frozen=True)
class Row:
    """A camera and its latest days with data, which for an archive or a dead camera may be long ago."""

    health: Camera
    last_day: date | None = None
    recent: Interval | None = None
    runs: Sequence[Sequence[Point]] = ()

    @property
    def is_old(self) -> bool:
        return self.last_day is not None and self.last_day < utc_now().date() - timedelta(2)

    @property
    def sparkline(self) -> str:
        return sparkline(self.runs, self.last_day, SPARKLINE_DAYS) if self.last_day else ""

    def cells(self) -> dict[str, Any]:
        return self.health._asdict() | {"last_day": self.last_day} | interval_cells(RECENT, self.recent)


@dataclass(frozen=True)
class Listing:
    known: int
    regions: list[str]
    states: list[str]
    summary: str
    count: int
    page: int
    pages: int
    rows: list[Row]


def read_cameras(connection: Connection, camera_ids: Sequence[int] | None = None) -> list[Camera]:
    """Those that need attention first."""
    now = utc_now()
    cameras = [
        Camera(
            row.id,
            row.name,
            row.region,
            row.timezone,
            found.state,
            found.why,
            row.last_frame_at,
        )
        for row in health.of_cameras(connection, camera_ids)
        for found in (camera_health(row, now),)
    ]
    return sorted(cameras, key=lambda camera: RANK[camera.state])


def matching(cameras: Sequence[Camera], search: str = "", region: str = "", state: str = "") -> list[Camera]:
    if region and region not in (regions := {camera.region for camera in cameras if camera.region}):
        raise unknown("region", region, regions)
    text, state = search.strip().casefold(), state and choice(State, state)
    return [c for c in cameras if region in ("", c.region) and state in ("", c.state) and text in c.camera.casefold()]


def listing(connection: Connection, wanted: Mapping[str, str], page: int = 1, size: int = PAGE) -> Listing:
    cameras = read_cameras(connection)
    chosen = matching(cameras, **wanted)
    pages = max(1, ceil(len(chosen) / size))
    page = min(max(page, 1), pages)
    return Listing(
        known=len(cameras),
        regions=sorted({camera.region for camera in cameras if camera.region}),
        states=list(dict.fromkeys(camera.state.value for camera in cameras)),
        summary=", ".join(
            f"{count:,} {'OK' if state is State.OK else state}"
            for state, count in Counter(c.state for c in chosen).items()
        ),
        count=len(chosen),
        page=page,
        pages=pages,
        rows=with_rates(connection, chosen[(page - 1) * size : page * size]),
    )


def all_cells(database: Database, cameras: Sequence[Camera]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(cameras), 200):
        with database.read() as connection:
            rows = with_rates(connection, cameras[start : start + 200])
        yield from (row.cells() for row in rows)


def with_rates(connection: Connection, cameras: Sequence[Camera]) -> list[Row]:
    model = models.counting_model(connection)
    by_last_day = defaultdict(list)
    series: dict[int, list[dict[str, Any]]] = {}
    if model:
        for camera_id, last in reports_camera.last_days(connection, model.id, [c.id for c in cameras]).items():
            by_last_day[last].append(camera_id)
        for last, ids in by_last_day.items():
            selection = Selection(model.id, tuple(ids), first=last - timedelta(SPARKLINE_DAYS - 1))
            series |= camera_series(connection, selection, Period.day)
    return [_row(camera, series[camera.id]) if camera.id in series else Row(camera) for camera in cameras]


def _row(camera: Camera, days: Sequence[dict[str, Any]]) -> Row:
    last = days[-1]["day"]
    recent = [day for day in days if (last - day["day"]).days < RECENT_DAYS]
    return Row(camera, last, over_days(recent), runs(days, Period.day, RATE))
