"""What `status`, the metrics and the health checks read. None of it grows with the history."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from storage.backlog import Priority
from storage.camera_locks import all_locked
from storage.captures import fetched_after
from storage.database import Connection
from storage.rows import all_rows
from storage.schedule import SETTINGS, SPACING
from storage.schema import backlog, camera_states, cameras, captures, host_pauses, open_attempts, set_aside

state = camera_states.c


class CameraStatus(NamedTuple):
    """A camera's row and the pipeline's state for it. The state's fields are None until a tick has seen the camera."""

    id: int
    name: str
    url: str | None
    headers: str | None
    timezone: str | None
    region: str | None
    tags: str | None
    enabled: bool
    removed_at: datetime | None
    spacing: float
    edited: bool
    locked: bool
    problem: str | None
    host: str | None
    paused_until: datetime | None  # the end of its host's latest pause, which may be past
    next_due_at: datetime | None
    last_attempt_at: datetime | None
    last_outcome: str | None
    last_detail: str | None
    last_frame_at: datetime | None
    last_frame_bytes: int | None
    failures: int | None
    failing_since: datetime | None
    stored_frames: int | None
    stored_bytes: int | None


@dataclass(frozen=True)
class FutureFrames:
    count: int
    first: datetime
    last: datetime


_CAMERAS = (
    sa.select(*(column for column in cameras.c if column.key in CameraStatus._fields))
    .add_columns(*(column for column in state if column.key in CameraStatus._fields and column.key not in cameras.c))
    .add_columns(SPACING.label("spacing"), state.settings.is_distinct_from(SETTINGS).label("edited"))
    .add_columns(cameras.c.id.in_(sa.bindparam("locked_ids", expanding=True)).label("locked"))
    .add_columns(host_pauses.c.until.label("paused_until"))
    .select_from(cameras.outerjoin(camera_states).outerjoin(host_pauses, host_pauses.c.host == state.host))
    .order_by(cameras.c.name)
)


def of_cameras(connection: Connection, camera_ids: Collection[int] | None = None) -> list[CameraStatus]:
    """Removed cameras too."""
    query = _CAMERAS if camera_ids is None else _CAMERAS.where(cameras.c.id.in_(camera_ids))
    return all_rows(CameraStatus, connection.execute(query, {"locked_ids": list(all_locked(connection))}))


def next_waiting_since(connection: Connection) -> datetime | None:
    """When the frame at the head of the backlog was stored."""
    head = sa.select(backlog.c.capture_id).order_by(backlog.c.priority, backlog.c.capture_id).limit(1)
    return connection.scalars(sa.select(captures.c.due_at).where(captures.c.id == head.scalar_subquery())).first()


def live_waiting_since(connection: Connection) -> datetime | None:
    """When the oldest fetched frame that waits for its first analysis was taken."""
    head = sa.select(sa.func.min(backlog.c.capture_id)).where(backlog.c.priority == int(Priority.LIVE))
    return connection.scalars(sa.select(captures.c.captured_at).where(captures.c.id == head.scalar_subquery())).first()


def no_fetch_waits(connection: Connection) -> bool:
    sent = sa.select(open_attempts.c.capture_id).where(open_attempts.c.sent_at.is_not(None))
    return connection.scalar(sent.limit(1)) is None


def set_aside_frames(connection: Connection) -> tuple[int, str | None]:
    """How many, and the reason for the latest."""
    count = connection.execute(sa.select(sa.func.count()).select_from(set_aside)).scalar_one()
    return count, connection.scalars(
        sa.select(set_aside.c.reason).order_by(set_aside.c.capture_id.desc()).limit(1)
    ).first()


def future_frames(connection: Connection, after: datetime) -> FutureFrames | None:
    at = captures.c.captured_at
    row = connection.execute(sa.select(sa.func.count(), sa.func.min(at), sa.func.max(at)).where(fetched_after(after)))
    count, first, last = row.one()
    return FutureFrames(count, first, last) if count else None
