"""An attempt's start, and its one outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from storage import backlog
from storage.database import Connection, Record
from storage.schema import Time, camera_states, cameras, captures, open_attempts
from storage.workers import is_alive

# Outcomes that are ours, not the camera's.
MISSED, INTERRUPTED, NOT_STORED = "missed", "interrupted", "not_stored"

state, opened, given = camera_states.c, open_attempts.c, sa.bindparam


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
    memory: dict[str, Any] | None = None  # None keeps what the camera has


_START = (
    sa.update(open_attempts)
    .where(opened.capture_id.in_(given("ids", expanding=True)), opened.started_at.is_(None))
    .where(sa.or_(opened.expires_at.is_(None), opened.expires_at > given("now", type_=Time)))
    .values(started_at=given("now", type_=Time), worker=given("by"))
    .returning(opened.capture_id)
)
_DETAILS = (
    sa.select(opened.capture_id, opened.camera_id, opened.started_at, state.memory, state.failures, state.host)
    .add_columns(cameras.c.url, cameras.c.headers, cameras.c.min_interval, cameras.c.max_interval)
    .join(cameras, cameras.c.id == opened.camera_id)
    .join(camera_states, state.camera_id == opened.camera_id)
)
_STARTED = _DETAILS.where(opened.capture_id.in_(given("ids", expanding=True)))
# A guess made in a worker's absence gives way to what it, or the frame store, says later.
_UNSETTLED = (
    sa.select(captures.c.id)
    .where(captures.c.id.in_(given("ids", expanding=True)))
    .where(sa.or_(captures.c.outcome.is_(None), captures.c.outcome == INTERRUPTED, captures.c.outcome == NOT_STORED))
    .with_for_update(key_share=True)
)
_OUTCOME = sa.update(captures).where(captures.c.id == given("capture"))
_CLOSE = sa.delete(open_attempts).where(opened.capture_id.in_(given("ids", expanding=True)))
_LATEST = (
    sa.update(camera_states)
    .where(state.camera_id == given("camera"))
    .values(last_outcome=given("outcome"), last_detail=given("detail"), next_due_at=given("due", type_=Time))
    .values(last_attempt_at=given("at", type_=Time))
    .values(memory=sa.func.coalesce(given("learnt", type_=state.memory.type), state.memory))
)
_FAILED = _LATEST.values(
    failures=state.failures + 1, failing_since=sa.func.coalesce(state.failing_since, given("at", type_=Time))
)
_STORED = _LATEST.values(
    failures=0,
    failing_since=None,
    last_frame_at=given("at", type_=Time),
    last_frame_bytes=given("size"),
    stored_frames=state.stored_frames + 1,
    stored_bytes=state.stored_bytes + given("size"),
)


def start(connection: Connection, capture_ids: Sequence[int], worker: str, now: datetime) -> Sequence[Record]:
    """The attempts that this worker was the first, and in time, to take."""
    taken = connection.scalars(_START, {"ids": capture_ids, "now": now, "by": worker}).all()
    return connection.execute(_STARTED, {"ids": taken}).all() if taken else []


def end(connection: Connection, endings: Sequence[AttemptResult], *, keep_open: bool = False) -> None:
    """Record outcomes, queue their frames for analysis, and set when each camera is next due."""
    for first in range(0, len(endings), 5000):
        _end(connection, endings[first : first + 5000], keep_open)


def _end(connection: Connection, endings: Sequence[AttemptResult], keep_open: bool) -> None:
    ids = {"ids": [ending.capture_id for ending in endings]}
    unsettled = set(connection.scalars(_UNSETTLED, ids))
    if not keep_open:
        connection.execute(_CLOSE, ids)
    if not (endings := [ending for ending in endings if ending.capture_id in unsettled]):
        return
    connection.execute(
        _OUTCOME,
        [
            {"capture": e.capture_id, "captured_at": e.at, "outcome": e.outcome, "detail": e.detail}
            | {"frame_key": e.frame_key, "frame_bytes": e.frame_bytes}
            for e in endings
        ],
    )
    changes: dict[sa.Update, list[dict[str, Any]]] = {}
    for e in endings:
        changes.setdefault(_STORED if e.frame_key else _FAILED if e.failed else _LATEST, []).append(
            {"camera": e.camera_id, "at": e.at, "outcome": e.outcome, "detail": e.detail}
            | {"due": e.next_due_at, "learnt": e.memory, "size": e.frame_bytes}
        )
    for statement, rows in changes.items():
        connection.execute(statement, rows)
    backlog.add(connection, [ending.capture_id for ending in endings if ending.frame_key], backlog.Priority.LIVE)


def abandoned(connection: Connection, now: datetime, started_before: datetime) -> Sequence[Record]:
    """Started attempts that no worker is going to end."""
    gone = sa.or_(~is_alive(opened.worker, now), opened.started_at < started_before, captures.c.outcome.is_not(None))
    query = _DETAILS.add_columns(captures.c.outcome, captures.c.detail).join(
        captures, captures.c.id == opened.capture_id
    )
    return connection.execute(
        query.where(opened.started_at.is_not(None), gone).order_by(opened.started_at).limit(1000)
    ).all()


def outcomes(connection: Connection, capture_ids: Sequence[int]) -> Sequence[Record]:
    """Of those among these attempts that have one."""
    chosen = captures.c.id.in_(given("ids", capture_ids, literal_execute=True))
    query = sa.select(captures.c.id, cameras.c.name, captures.c.outcome, captures.c.detail).join(cameras)
    return connection.execute(query.where(chosen, captures.c.outcome.is_not(None))).all()
