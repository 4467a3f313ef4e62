"""Which cameras are due, and which attempts wait to be handed out."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import reduce
from typing import Any

import sqlalchemy as sa

from storage.database import Connection, Record, upsert
from storage.schema import Time, camera_states, cameras, captures, host_pauses, open_attempts

state = camera_states.c
SPACING = sa.cast(cameras.c.min_interval + cameras.c.max_interval, sa.Float) * 0.5
SETTINGS = reduce(
    lambda text, name: text + "\n" + sa.func.coalesce(sa.cast(cameras.c[name], sa.Text), ""),
    ("url", "headers", "timezone", "enabled", "min_interval", "max_interval"),
    sa.cast(cameras.c.id, sa.Text) + "",
)
FETCHABLE = sa.and_(cameras.c.enabled, state.host.is_not(None))

_EDITED = (
    sa.select(cameras, SETTINGS.label("settings"), state.camera_id, state.memory, state.next_due_at)
    .add_columns(state.last_attempt_at, state.wanted_timezone)
    .outerjoin(camera_states)
    .where(state.settings.is_distinct_from(SETTINGS))
    .order_by(cameras.c.id)
)
_IDLE = (
    sa.select(cameras.c.id, state.next_due_at, state.next_due_at.label("captured_at"), SPACING)
    .join(camera_states)
    .where(FETCHABLE, ~sa.exists().where(open_attempts.c.camera_id == cameras.c.id))
)
_WAITING = (
    sa.select(open_attempts, captures.c.due_at, captures.c.outcome, state.host, state.failures)
    .add_columns(cameras.c.min_interval, cameras.c.max_interval)
    .join(captures, captures.c.id == open_attempts.c.capture_id)
    .join(cameras, cameras.c.id == open_attempts.c.camera_id)
    .join(camera_states, state.camera_id == open_attempts.c.camera_id)
    .order_by(state.failures > 0, captures.c.due_at, open_attempts.c.capture_id)
)


def edited(connection: Connection) -> Sequence[Record]:
    """Cameras that are new, or whose row differs from when it was last read."""
    return connection.execute(_EDITED).all()


def save_states(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    for columns in {tuple(row) for row in rows}:
        upsert(connection, camera_states, [row for row in rows if tuple(row) == columns])


def fetchable(connection: Connection) -> set[int]:
    return set(connection.scalars(sa.select(cameras.c.id).join(camera_states).where(FETCHABLE)))


def claim_due(connection: Connection, now: datetime) -> Sequence[Record]:
    """Record an attempt for each due camera that has none open."""
    return _claim(connection, _IDLE.where(state.next_due_at <= now))


def claim_now(connection: Connection, camera_ids: Collection[int], now: datetime) -> Sequence[Record]:
    at = sa.literal(now, Time)
    chosen = cameras.c.id.in_(sa.bindparam("ids", list(camera_ids), literal_execute=True))
    return _claim(connection, _IDLE.with_only_columns(cameras.c.id, at, at.label("at"), SPACING).where(chosen))


def _claim(connection: Connection, chosen: sa.Select[*tuple[Any, ...]]) -> Sequence[Record]:
    insert = sa.insert(captures).from_select(["camera_id", "due_at", "captured_at", "spacing"], chosen)
    returned = (captures.c.id, captures.c.camera_id, captures.c.due_at, captures.c.spacing)
    return connection.execute(insert.returning(*returned)).all()


def open_(connection: Connection, claimed: Sequence[Record], expiries: Sequence[datetime | None]) -> None:
    pairs = zip(claimed, expiries, strict=True)
    if rows := [{"capture_id": row.id, "camera_id": row.camera_id, "expires_at": end} for row, end in pairs]:
        connection.execute(sa.insert(open_attempts), rows)


def waiting(connection: Connection) -> Sequence[Record]:
    """Every open attempt: those of healthy cameras first, then the longest due."""
    return connection.execute(_WAITING).all()


def withdraw(connection: Connection, capture_ids: Sequence[int]) -> set[int]:
    """Take back attempts before a worker starts them. Returns those where that was still possible."""
    if not capture_ids:
        return set()
    chosen = open_attempts.c.capture_id.in_(sa.bindparam("ids", capture_ids, literal_execute=True))
    statement = sa.delete(open_attempts).where(chosen, open_attempts.c.started_at.is_(None))
    return set(connection.scalars(statement.returning(open_attempts.c.capture_id)))


def mark_sent(connection: Connection, capture_ids: Sequence[int], now: datetime) -> None:
    if capture_ids:
        connection.execute(
            sa.update(open_attempts).where(open_attempts.c.capture_id.in_(capture_ids)), {"sent_at": now}
        )


def paused_hosts(connection: Connection, now: datetime) -> dict[str, datetime]:
    rows = connection.execute(sa.select(host_pauses.c.host, host_pauses.c.until).where(host_pauses.c.until > now))
    return {row.host: row.until for row in rows}


def last_pause(connection: Connection, host: str) -> Record | None:
    """The host's latest pause, and whether any of its cameras has given a frame since."""
    served = sa.exists().where(state.host == host, state.last_frame_at > host_pauses.c.until).label("served")
    return connection.execute(sa.select(host_pauses, served).where(host_pauses.c.host == host)).first()


def pause_host(connection: Connection, host: str, until: datetime, refusals: int) -> None:
    upsert(connection, host_pauses, [{"host": host, "until": until, "refusals": refusals}])
