"""Which cameras are due, and which attempts wait to be handed out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.attempts import INTERRUPTED, MISSED
from storage.camera_locks import Query, skipping_locked
from storage.database import Connection, upsert
from storage.rows import all_rows, first_row
from storage.schema import Time, camera_states, cameras, captures, host_pauses, open_attempts


@dataclass(frozen=True)
class EditedCamera:
    """A camera that is new, or whose row differs from when the pipeline last read it."""

    id: int
    url: str | None
    headers: str | None
    timezone: str | None
    min_interval: int
    max_interval: int
    settings: str
    is_new: bool
    is_being_fetched: bool
    memory: dict[str, Any] | None
    next_due_at: datetime | None
    last_attempt_at: datetime | None
    wanted_timezone: str | None


class Claim(NamedTuple):
    capture_id: int
    camera_id: int
    due_at: datetime
    spacing: float


class OpenAttempt(NamedTuple):
    capture_id: int
    camera_id: int
    due_at: datetime
    expires_at: datetime | None
    sent_at: datetime | None
    started_at: datetime | None
    host: str | None
    failures: int
    min_interval: int
    max_interval: int


class ScheduledCamera(NamedTuple):
    camera_id: int
    host: str | None
    min_interval: int
    max_interval: int


@dataclass(frozen=True)
class HostPause:
    host: str
    until: datetime
    refusals: int


state = camera_states.c
SPACING = sa.cast(cameras.c.min_interval + cameras.c.max_interval, sa.Float) * 0.5
SETTINGS = reduce(
    lambda text, name: text + "\n" + sa.func.coalesce(sa.cast(cameras.c[name], sa.Text), ""),
    ("url", "headers", "certificate", "timezone", "enabled", "min_interval", "max_interval", "latitude", "longitude"),
    sa.cast(cameras.c.id, sa.Text) + "",
)
FETCHABLE = sa.and_(cameras.c.enabled, state.host.is_not(None))

_IS_EDITED = state.settings.is_distinct_from(SETTINGS)
_UNDER_WAY = (open_attempts.c.camera_id == cameras.c.id, open_attempts.c.started_at.is_not(None))
_EDITED = skipping_locked(
    sa.select(cameras, SETTINGS.label("settings"), state.camera_id.is_(None).label("is_new"))
    .add_columns(state.memory, state.next_due_at, state.last_attempt_at, state.wanted_timezone)
    .add_columns(sa.exists().where(*_UNDER_WAY).label("is_being_fetched"))
    .outerjoin(camera_states)
    .where(_IS_EDITED)
    .order_by(cameras.c.id)
)
_IDLE = skipping_locked(
    sa.select(cameras.c.id, state.next_due_at, state.next_due_at.label("captured_at"), SPACING)
    .join(camera_states)
    .where(FETCHABLE, ~sa.exists().where(open_attempts.c.camera_id == cameras.c.id))
)
_OPEN = (
    sa.select(open_attempts, captures.c.due_at, state.host, state.failures)
    .add_columns(cameras.c.min_interval, cameras.c.max_interval)
    .join(captures, captures.c.id == open_attempts.c.capture_id)
    .join(cameras, cameras.c.id == open_attempts.c.camera_id)
    .join(camera_states, state.camera_id == open_attempts.c.camera_id)
    .order_by(state.failures > 0, captures.c.due_at, open_attempts.c.capture_id)
)


def edited(connection: Connection) -> list[EditedCamera]:
    return all_rows(EditedCamera, connection.execute(_EDITED))


def has_changed_cameras(connection: Connection) -> bool:
    """Whether a camera that the pipeline knows already has been edited."""
    return connection.scalar(sa.select(cameras.c.id).join(camera_states).where(_IS_EDITED).limit(1)) is not None


def save_states(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each row names its camera and the columns of `camera_states` that change."""
    for columns in {tuple(row) for row in rows}:
        upsert(connection, camera_states, [row for row in rows if tuple(row) == columns])


def fetchable(connection: Connection) -> set[int]:
    return set(connection.scalars(sa.select(cameras.c.id).join(camera_states).where(FETCHABLE)))


def claim_due(connection: Connection, now: datetime) -> list[Claim]:
    """Record an attempt for each due camera that has none open."""
    return _claim(connection, _IDLE.where(state.next_due_at <= now))


def claim_now(connection: Connection, camera_ids: Collection[int], now: datetime) -> list[Claim]:
    at = sa.literal(now, Time)
    chosen = cameras.c.id.in_(sa.bindparam("ids", list(camera_ids), literal_execute=True))
    return _claim(connection, _IDLE.with_only_columns(cameras.c.id, at, at.label("at"), SPACING).where(chosen))


def _claim(connection: Connection, chosen: Query) -> list[Claim]:
    insert = sa.insert(captures).from_select(["camera_id", "due_at", "captured_at", "spacing"], chosen)
    returned = (captures.c.id.label("capture_id"), captures.c.camera_id, captures.c.due_at, captures.c.spacing)
    return all_rows(Claim, connection.execute(insert.returning(*returned)))


def open_claims(connection: Connection, claims: Sequence[Claim], expiries: Sequence[datetime | None]) -> None:
    pairs = zip(claims, expiries, strict=True)
    if rows := [{"capture_id": c.capture_id, "camera_id": c.camera_id, "expires_at": end} for c, end in pairs]:
        connection.execute(sa.insert(open_attempts), rows)


def all_open(connection: Connection) -> list[OpenAttempt]:
    """Those of healthy cameras first, then the longest due."""
    return all_rows(OpenAttempt, connection.execute(_OPEN))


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


def due_too_late(connection: Connection, horizon: datetime) -> list[ScheduledCamera]:
    """Cameras that are due over an interval after `horizon`, and not because a failure before then asked for a wait."""
    backing_off = (
        state.failures > 0,
        state.last_attempt_at <= horizon,
        state.last_outcome.not_in([MISSED, INTERRUPTED]),
    )
    query = (
        sa.select(state.camera_id, state.host, cameras.c.min_interval, cameras.c.max_interval)
        .join(cameras)
        .where(sa.extract("epoch", state.next_due_at) - cameras.c.max_interval > horizon.timestamp())
        .where(~sa.and_(*backing_off))
    )
    return all_rows(ScheduledCamera, connection.execute(query.order_by(state.camera_id)))


def reschedule(connection: Connection, due: Mapping[int, datetime]) -> None:
    update = sa.update(camera_states).where(state.camera_id == sa.bindparam("camera"))
    connection.execute(update, [{"camera": camera, "next_due_at": at} for camera, at in due.items()])


def paused_hosts(connection: Connection, now: datetime) -> dict[str, datetime]:
    rows = connection.execute(sa.select(host_pauses.c.host, host_pauses.c.until).where(host_pauses.c.until > now))
    return {row.host: row.until for row in rows}


def unrelieved_pause(connection: Connection, host: str) -> HostPause | None:
    """The host's latest pause, unless one of its cameras has given a frame since that ended."""
    served = sa.exists().where(state.host == host, state.last_frame_at > host_pauses.c.until)
    return first_row(HostPause, connection.execute(sa.select(host_pauses).where(host_pauses.c.host == host, ~served)))


def pause_host(connection: Connection, pause: HostPause) -> None:
    upsert(connection, host_pauses, [asdict(pause)])


def end_pauses(connection: Connection, hosts: Collection[str]) -> None:
    connection.execute(sa.delete(host_pauses).where(host_pauses.c.host.in_(hosts)))
