"""The `cameras` table."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from storage.database import Connection
from storage.errors import StorageError
from storage.rows import all_rows, first_row
from storage.schema import DEFAULT_INTERVAL, cameras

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


def split_tags(text: str | None) -> list[str]:
    """The distinct tags in a `tags` value. SQL may have put spaces around its commas."""
    return list(dict.fromkeys(tag for part in (text or "").split(",") if (tag := part.strip())))


def every(connection: Connection) -> list[Camera]:
    """All cameras by name, the removed ones included."""
    return all_rows(Camera, connection.execute(sa.select(cameras).order_by(cameras.c.name)))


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
