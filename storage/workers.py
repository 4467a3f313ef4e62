"""Who is running. A worker holds its attempts and leases only while its heartbeat is fresh."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from storage.database import Connection, upsert
from storage.rows import all_rows
from storage.schema import workers

SILENCE = timedelta(seconds=20)


@dataclass(frozen=True)
class Heartbeat:
    name: str
    role: str
    device: str | None
    seen_at: datetime
    worked_at: datetime


def _is_fresh(now: datetime) -> sa.ColumnElement[bool]:
    """A heartbeat from the future was written before the clock was set back, and says nothing about the present."""
    return sa.and_(workers.c.seen_at > now - SILENCE, workers.c.seen_at < now + 3 * SILENCE)


def is_alive(name: sa.ColumnElement[str], now: datetime) -> sa.Exists:
    return sa.exists().where(workers.c.name == name, _is_fresh(now))


def report(connection: Connection, heartbeats: Sequence[Heartbeat]) -> None:
    upsert(connection, workers, [asdict(heartbeat) for heartbeat in heartbeats])


def leave(connection: Connection, name: str) -> None:
    connection.execute(sa.delete(workers).where(workers.c.name == name))


def forget_silent(connection: Connection, now: datetime) -> None:
    connection.execute(sa.delete(workers).where(~_is_fresh(now)))


def alive(connection: Connection, now: datetime) -> list[Heartbeat]:
    query = sa.select(workers).where(_is_fresh(now)).order_by(workers.c.role, workers.c.name)
    return all_rows(Heartbeat, connection.execute(query))
