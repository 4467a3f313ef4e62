"""The `cameras` table."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.database import Connection
from storage.errors import StorageError
from storage.rows import all_rows, first_row
from storage.schema import DEFAULT_INTERVAL, cameras, daily_counts

_DEFAULTS = {"enabled": True, "min_interval": DEFAULT_INTERVAL[0], "max_interval": DEFAULT_INTERVAL[1]}


@dataclass(frozen=True, slots=True)
class Camera:
    """A row as the user wrote it, perhaps by SQL, so its address, zone and headers may be invalid."""

    id: int
    name: str
    url: str | None
    timezone: str | None
    region: str | None
    enabled: bool
    min_interval: int
    max_interval: int
    headers: str | None
    removed_at: datetime | None
    latitude: float | None
    longitude: float | None
    tags: str | None
    certificate: str | None
    pixel_aspect: float | None
    rotation: int | None


class Position(NamedTuple):
    id: int
    name: str
    latitude: float
    longitude: float


def split_tags(text: str | None) -> list[str]:
    """The distinct tags in a `tags` value. SQL may have put spaces around its commas."""
    return list(dict.fromkeys(tag for part in (text or "").split(",") if (tag := part.strip())))


def every(connection: Connection) -> list[Camera]:
    """All cameras by name, the removed ones included."""
    return all_rows(Camera, connection.execute(sa.select(cameras).order_by(cameras.c.name)))


def count(connection: Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(cameras)).scalar_one()


def named(connection: Connection, name: str) -> Camera | None:
    return first_row(Camera, connection.execute(sa.select(cameras).where(cameras.c.name == name)))


def find(connection: Connection, name: str) -> Camera:
    """Like `named`, but an unknown name is an error that suggests the closest one."""
    if camera := named(connection, name):
        return camera
    names = {known.casefold(): known for known in connection.scalars(sa.select(cameras.c.name))}
    close = difflib.get_close_matches(name.casefold(), names, 1)
    raise StorageError(f"no camera is named {name!r}" + (f": did you mean {names[close[0]]!r}?" if close else ""))


def add(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert cameras in one statement. A column that a row leaves out gets its default."""
    if rows:
        defaults = {column: _DEFAULTS.get(column) for column in set().union(*rows)}
        connection.execute(sa.insert(cameras), [{**defaults, **row} for row in rows])


def change(connection: Connection, camera_id: int, values: Mapping[str, Any]) -> None:
    connection.execute(sa.update(cameras).where(cameras.c.id == camera_id), values)


def delete(connection: Connection, camera_id: int) -> None:
    """Fails while the camera has captures."""
    connection.execute(sa.delete(cameras).where(cameras.c.id == camera_id))


def awaiting_zone(connection: Connection) -> list[Position]:
    """Lock the cameras that have a position, no zone and no counted frame. One that a user has locked is left out."""
    counted = sa.exists().where(daily_counts.c.camera_id == cameras.c.id, daily_counts.c.frames > 0)
    query = sa.select(*cameras.c[Position._fields]).where(
        cameras.c.latitude.is_not(None),
        cameras.c.longitude.is_not(None),
        sa.func.coalesce(sa.func.trim(cameras.c.timezone), "") == "",
        ~counted,
    )
    return all_rows(Position, connection.execute(query.with_for_update(skip_locked=True, key_share=True)))


def set_zones(connection: Connection, zones: Mapping[int, str]) -> None:
    if zones:
        update = sa.update(cameras).where(cameras.c.id == sa.bindparam("camera"))
        connection.execute(update, [{"camera": camera_id, "timezone": zone} for camera_id, zone in zones.items()])
