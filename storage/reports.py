"""Read-only queries of the totals, row by row. `reports_bulk` reads many cameras' totals as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

import sqlalchemy as sa

from storage import facts
from storage.cameras import split_tags
from storage.database import Connection
from storage.exclusions import not_excluded
from storage.rows import all_rows
from storage.schema import camera_states, cameras, daily_counts, hourly_counts


@dataclass(frozen=True)
class Selection:
    """Which totals to read. No cameras, or no regions, means all of them; days are local and inclusive."""

    model_id: int
    camera_ids: tuple[int, ...] = ()
    regions: tuple[str, ...] = ()
    first: date | None = None
    last: date | None = None


class SelectedCamera(NamedTuple):
    id: int
    name: str
    region: str | None
    timezone: str | None
    """The zone that the camera's totals are grouped by."""
    tags: str | None


class CameraDay(NamedTuple):
    camera_id: int
    day: date
    frames: int
    masked: int
    unmasked: int
    unsure: int
    people: int | None
    face_width: float | None
    too_small: int
    too_dark: int
    frames_expected: int | None
    rate_low: float | None
    rate_high: float | None
    reliable: bool
    why_unreliable: str | None


class CameraHour(NamedTuple):
    camera_id: int
    day: date
    hour: datetime
    frames: int
    masked: int
    unmasked: int
    unsure: int
    people: int | None
    face_width: float | None
    too_small: int
    too_dark: int


def selected_totals(
    table: sa.Table, selection: Selection, has_exclusions: bool = True
) -> Iterator[sa.ColumnElement[bool]]:
    """The conditions on `daily_counts` or `hourly_counts`. Every report reads its totals through them."""
    yield table.c.model_id == selection.model_id
    if has_exclusions:
        yield not_excluded(table)
    if selection.regions:
        yield table.c.camera_id.in_(sa.select(cameras.c.id).where(*_camera_conditions(selection)).correlate(None))
    elif selection.camera_ids:
        yield table.c.camera_id.in_(selection.camera_ids)
    if selection.first:
        yield table.c.day >= selection.first
    if selection.last:
        yield table.c.day <= selection.last


def camera_ids(connection: Connection, names: Sequence[str] | None = None) -> dict[str, int]:
    query = sa.select(cameras.c.name, cameras.c.id)
    found = connection.execute(query if names is None else query.where(cameras.c.name.in_(names)))
    return {camera.name: camera.id for camera in found}


def list_regions(connection: Connection) -> list[str]:
    return sorted(filter(None, connection.scalars(sa.select(cameras.c.region).distinct())))


def camera_tags(connection: Connection) -> dict[int, list[str]]:
    """The tags of the cameras that have any, by camera id."""
    found = connection.execute(sa.select(cameras.c.id, cameras.c.tags).where(cameras.c.tags.is_not(None)))
    return {camera_id: split_tags(tags) for camera_id, tags in found}


def is_simulated(connection: Connection) -> bool:
    return facts.get(connection, facts.SIMULATED) is not None


def selected_cameras(connection: Connection, selection: Selection) -> list[SelectedCamera]:
    """In order of name."""
    query = sa.select(*cameras.c["id", "name", "region", "tags"], camera_states.c.timezone).outerjoin(camera_states)
    found = all_rows(SelectedCamera, connection.execute(query.where(*_camera_conditions(selection))))
    return sorted(found, key=lambda camera: camera.name)


def selected_timezones(connection: Connection, selection: Selection) -> list[str]:
    query = sa.select(camera_states.c.timezone).join(cameras).where(*_camera_conditions(selection)).distinct()
    return list(filter(None, connection.scalars(query)))


def day_span(connection: Connection, selection: Selection) -> tuple[date, date] | None:
    """The first and the last day that have totals."""
    ends = sa.select(sa.func.min(daily_counts.c.day), sa.func.max(daily_counts.c.day))
    first, last = connection.execute(ends.where(*selected_totals(daily_counts, selection))).one()
    return (first, last) if first else None


def count_camera_days(connection: Connection, selection: Selection) -> int:
    return connection.execute(sa.select(sa.func.count()).where(*selected_totals(daily_counts, selection))).scalar_one()


def camera_days(connection: Connection, selection: Selection) -> list[CameraDay]:
    """In order of camera, then of day."""
    query = sa.select(*daily_counts.c[CameraDay._fields]).where(*selected_totals(daily_counts, selection))
    return all_rows(CameraDay, connection.execute(query.order_by(*daily_counts.c["camera_id", "day"])))


def camera_hours(connection: Connection, selection: Selection) -> list[CameraHour]:
    """In order of camera, then of hour."""
    query = sa.select(*hourly_counts.c[CameraHour._fields]).where(*selected_totals(hourly_counts, selection))
    return all_rows(CameraHour, connection.execute(query.order_by(*hourly_counts.c["camera_id", "day", "hour"])))


def _camera_conditions(selection: Selection) -> list[sa.ColumnElement[bool]]:
    wanted = ((cameras.c.id, selection.camera_ids), (cameras.c.region, selection.regions))
    return [column.in_(values) for column, values in wanted if values]
