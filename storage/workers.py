"""Who is running. A worker holds its attempts and leases only while its heartbeat is fresh."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from storage.database import Connection, Record, upsert
from storage.schema import workers

SILENCE = timedelta(seconds=20)


def is_alive(name: sa.ColumnElement[str], now: datetime) -> sa.Exists:
    return sa.exists().where(workers.c.name == name, workers.c.seen_at > now - SILENCE)


def report(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    upsert(connection, workers, rows)


def leave(connection: Connection, name: str) -> None:
    connection.execute(sa.delete(workers).where(workers.c.name == name))


def forget_silent(connection: Connection, now: datetime) -> None:
    connection.execute(sa.delete(workers).where(workers.c.seen_at <= now - SILENCE))


def alive(connection: Connection, now: datetime) -> Sequence[Record]:
    query = sa.select(workers).where(workers.c.seen_at > now - SILENCE).order_by(workers.c.role, workers.c.name)
    return connection.execute(query).all()
