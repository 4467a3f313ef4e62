"""The captures that came from an archive. Their `detail` is the file's path within its camera's folder."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from storage.database import Connection
from storage.rows import iter_rows
from storage.schema import ARCHIVED, cameras, captures, set_aside


class ImportedFrame(NamedTuple):
    id: int
    digest: str
    captured_at: datetime
    detail: str | None  # None for a frame that version 0.1.0 imported


def by_digest(connection: Connection, camera_id: int, digests: Collection[str]) -> dict[str, ImportedFrame]:
    """The camera's frames that have one of these digests."""
    query = sa.select(*captures.c[ImportedFrame._fields]).where(ARCHIVED)
    rows = connection.execute(query.where(captures.c.camera_id == camera_id, captures.c.digest.in_(digests)))
    return {frame.digest: frame for frame in iter_rows(ImportedFrame, rows)}


def move(connection: Connection, times: Mapping[int, datetime]) -> None:
    """Give captures other times. The caller rebuilds their camera's totals."""
    update = sa.update(captures).where(captures.c.id == sa.bindparam("capture"))
    connection.execute(update, [{"capture": capture_id, "captured_at": at} for capture_id, at in times.items()])


def unreadable(connection: Connection) -> dict[int, str]:
    """The files whose frames were set aside, as `camera/file` by capture."""
    query = sa.select(captures.c.id, cameras.c.name, captures.c.detail).select_from(set_aside).join(captures)
    return {row.id: f"{row.name}/{row.detail or ''}" for row in connection.execute(query.join(cameras).where(ARCHIVED))}
