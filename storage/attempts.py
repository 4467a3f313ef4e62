"""An attempt's start, and its one outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam

from storage import backlog
from storage.database import Connection
from storage.rows import all_rows
from storage.schema import Time, camera_states, cameras, captures, open_attempts
from storage.workers import is_alive

# These outcomes are faults of the pipeline, not of the camera.
MISSED, INTERRUPTED, NOT_STORED = "missed", "interrupted", "not_stored"
RESULTS_AT_ONCE = 5000  # SQLite limits the number of values in a statement

state, opened = camera_states.c, open_attempts.c


@dataclass(frozen=True)
class Attempt:
    """A started attempt, with what is needed to fetch its camera."""

    capture_id: int
    camera_id: int
    started_at: datetime
    name: str
    url: str | None
    headers: str | None
    certificate: str | None
    pixel_aspect: float | None
    rotation: int | None
    timezone: str | None
    min_interval: int
    max_interval: int
    host: str | None
    failures: int
    memory: dict[str, Any] | None


@dataclass(frozen=True)
class AttemptResult:
    capture_id: int
    camera_id: int
    at: datetime
    outcome: str
    detail: str | None
    next_due_at: datetime
    failed: bool = False  # counts against the camera
    frame_key: str | None = None
    frame_bytes: int | None = None
    memory: dict[str, Any] | None = None  # None keeps the camera's fetch state as it is


@dataclass(frozen=True)
class EndedAttempt:
    capture_id: int
    camera: str
    outcome: str
    detail: str | None


_IDS: sa.BindParameter[int] = bindparam("ids", expanding=True)
_CAN_START = (
    opened.started_at.is_(None),
    sa.or_(opened.expires_at.is_(None), opened.expires_at > bindparam("now", type_=Time)),
)
_LONGEST_WAITING = (
    sa.select(opened.capture_id)
    .where(opened.sent_at.is_not(None), *_CAN_START)
    .order_by(opened.capture_id)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_START = (
    sa.update(open_attempts)
    .where(opened.capture_id.in_(_IDS), *_CAN_START)
    .values(started_at=bindparam("now", type_=Time), worker=bindparam("by"))
    .returning(opened.capture_id)
)
_STARTED = (
    sa.select(opened.capture_id, opened.camera_id, opened.started_at, state.memory, state.failures, state.host)
    .add_columns(cameras.c.url, cameras.c.headers, cameras.c.min_interval, cameras.c.max_interval)
    .add_columns(cameras.c.name, cameras.c.certificate, cameras.c.pixel_aspect, cameras.c.rotation)
    .add_columns(sa.func.coalesce(state.wanted_timezone, state.timezone).label("timezone"))
    .join(cameras, cameras.c.id == opened.camera_id)
    .join(camera_states, state.camera_id == opened.camera_id)
    .where(opened.started_at.is_not(None))
)
_STARTED_AMONG = _STARTED.where(opened.capture_id.in_(_IDS))
# "interrupted" is written in a worker's absence, so that worker may still replace it with the real outcome.
_UNSETTLED = sa.or_(captures.c.outcome.is_(None), captures.c.outcome == INTERRUPTED)
_LOCK_UNSETTLED = sa.select(captures.c.id).where(captures.c.id.in_(_IDS), _UNSETTLED).with_for_update(key_share=True)
_OUTCOME = sa.update(captures).where(captures.c.id == bindparam("capture"))
_CLOSE = sa.delete(open_attempts).where(opened.capture_id.in_(_IDS))
_AT = bindparam("at", type_=Time)
_LATEST = (
    sa.update(camera_states)
    .where(state.camera_id == bindparam("camera"))
    .values(last_outcome=bindparam("outcome"), last_detail=bindparam("detail"))
    .values(last_attempt_at=_AT, next_due_at=bindparam("due", type_=Time))
    .values(memory=sa.func.coalesce(bindparam("fetch_state", type_=state.memory.type), state.memory))
)
_FAILED = _LATEST.values(failures=state.failures + 1, failing_since=sa.func.coalesce(state.failing_since, _AT))
_STORED = _LATEST.values(
    failures=0,
    failing_since=None,
    last_frame_at=_AT,
    last_frame_bytes=bindparam("size"),
    stored_frames=state.stored_frames + 1,
    stored_bytes=state.stored_bytes + bindparam("size"),
)


def start(connection: Connection, capture_ids: Sequence[int], worker: str, now: datetime) -> list[Attempt]:
    """The attempts that this worker was the first, and in time, to take."""
    taken = connection.scalars(_START, {"ids": capture_ids, "now": now, "by": worker}).all()
    return all_rows(Attempt, connection.execute(_STARTED_AMONG, {"ids": taken})) if taken else []


def start_longest_waiting(connection: Connection, worker: str, now: datetime) -> list[Attempt]:
    """At most one, among those that have been handed out, so each host's limit holds."""
    waiting = connection.scalars(_LONGEST_WAITING, {"now": now}).all()
    return start(connection, waiting, worker, now) if waiting else []


def end(connection: Connection, results: Sequence[AttemptResult]) -> set[int]:
    """Record outcomes, queue their frames for analysis, and set when each camera is next due.

    Returns the captures that took their outcome. The others had a final one already, or have been deleted.
    """
    starts = range(0, len(results), RESULTS_AT_ONCE)
    return {capture for first in starts for capture in _end(connection, results[first : first + RESULTS_AT_ONCE])}


def _end(connection: Connection, results: Sequence[AttemptResult]) -> set[int]:
    ids = {"ids": [result.capture_id for result in results]}
    unsettled = set(connection.scalars(_LOCK_UNSETTLED, ids))
    connection.execute(_CLOSE, ids)
    if not (results := [result for result in results if result.capture_id in unsettled]):
        return unsettled
    connection.execute(
        _OUTCOME,
        [
            {"capture": r.capture_id, "captured_at": r.at, "outcome": r.outcome, "detail": r.detail}
            | {"frame_key": r.frame_key, "frame_bytes": r.frame_bytes}
            for r in results
        ],
    )
    changes: dict[sa.Update, list[dict[str, Any]]] = {}
    for r in results:
        changes.setdefault(_STORED if r.frame_key else _FAILED if r.failed else _LATEST, []).append(
            {"camera": r.camera_id, "at": r.at, "outcome": r.outcome, "detail": r.detail}
            | {"due": r.next_due_at, "fetch_state": r.memory, "size": r.frame_bytes}
        )
    for statement, rows in changes.items():
        connection.execute(statement, rows)
    backlog.add(connection, [result.capture_id for result in results if result.frame_key], backlog.Priority.LIVE)
    return unsettled


def disown_frame(connection: Connection, capture_id: int) -> bool:
    """Make sure that this attempt never records a frame. Returns False if it has recorded one already."""
    this = captures.c.id == capture_id
    late = {"outcome": NOT_STORED, "detail": "its frame reached the store too late, and was removed"}
    connection.execute(sa.update(captures).where(this, _UNSETTLED), late)
    return connection.scalar(sa.select(captures.c.frame_key).where(this)) is None


def under_way(connection: Connection, camera_id: int) -> list[Attempt]:
    return all_rows(Attempt, connection.execute(_STARTED.where(opened.camera_id == camera_id)))


def abandoned(connection: Connection, now: datetime, started_before: datetime) -> list[Attempt]:
    """Started attempts that no worker is going to end."""
    gone = sa.or_(~is_alive(opened.worker, now), opened.started_at < started_before)
    return all_rows(Attempt, connection.execute(_STARTED.where(gone).order_by(opened.started_at).limit(1000)))


def outcomes(connection: Connection, capture_ids: Sequence[int]) -> dict[int, EndedAttempt | None]:
    """By capture, with None for an attempt that is still under way. A purged camera's attempt is left out."""
    chosen = captures.c.id.in_(bindparam("ids", capture_ids, literal_execute=True))
    query = sa.select(captures.c.id, cameras.c.name, captures.c.outcome, captures.c.detail).join(cameras)
    return {row.id: EndedAttempt(*row) if row.outcome else None for row in connection.execute(query.where(chosen))}
