"""The `cameras` table."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from storage.database import Connection, Record
from storage.errors import StorageError
from storage.schema import cameras


def every(connection: Connection) -> Sequence[Record]:
    """Removed cameras too."""
    return connection.execute(sa.select(cameras).order_by(cameras.c.name)).all()


def named(connection: Connection, name: str) -> Record | None:
    return connection.execute(sa.select(cameras).where(cameras.c.name == name)).first()


def find(connection: Connection, name: str) -> Record:
    if camera := named(connection, name):
        return camera
    names = {known.casefold(): known for known in connection.scalars(sa.select(cameras.c.name))}
    close = difflib.get_close_matches(name.casefold(), names, 1)
    raise StorageError(f"no camera is named {name!r}" + (f": did you mean {names[close[0]]!r}?" if close else ""))


def add(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """All rows give the same columns."""
    if rows:
        connection.execute(sa.insert(cameras), rows)


def change(connection: Connection, camera_id: int, values: Mapping[str, Any]) -> None:
    connection.execute(sa.update(cameras).where(cameras.c.id == camera_id), values)


def delete(connection: Connection, camera_id: int) -> None:
    """Fails while the camera has captures."""
    connection.execute(sa.delete(cameras).where(cameras.c.id == camera_id))
