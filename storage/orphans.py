"""Frames that may reach the store with no capture to name them: a write that timed out, or a dead worker's."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from storage.database import Connection, insert_new
from storage.rows import all_rows
from storage.schema import orphans


@dataclass(frozen=True)
class Orphan:
    stem: str
    capture_id: int
    since: datetime


def expect(connection: Connection, stem: str, capture_id: int, now: datetime) -> None:
    row = {"stem": stem, "capture_id": capture_id, "since": now, "check_at": now}
    connection.execute(insert_new(connection, orphans), row)


def due(connection: Connection, now: datetime, most: int) -> list[Orphan]:
    query = sa.select(orphans).where(orphans.c.check_at <= now).order_by(orphans.c.check_at).limit(most)
    return all_rows(Orphan, connection.execute(query))


def postpone(connection: Connection, stem: str, until: datetime) -> None:
    connection.execute(sa.update(orphans).where(orphans.c.stem == stem).values(check_at=until))


def forget(connection: Connection, stem: str) -> None:
    connection.execute(sa.delete(orphans).where(orphans.c.stem == stem))
