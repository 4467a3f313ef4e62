"""What `status`, the metrics and the health checks read. None of it grows with the history."""

from collections.abc import Collection, Sequence
from datetime import datetime

import sqlalchemy as sa

from storage.database import Connection, Record
from storage.schedule import SETTINGS, SPACING
from storage.schema import backlog, camera_states, cameras, captures, open_attempts, set_aside

state = camera_states.c
_STATE = (
    "problem",
    "host",
    "next_due_at",
    "last_outcome",
    "last_detail",
    "last_frame_at",
    "last_frame_bytes",
    "failures",
    "failing_since",
    "stored_frames",
    "stored_bytes",
)
_CAMERAS = (
    sa.select(
        cameras, *state[_STATE], SPACING.label("spacing"), state.settings.is_distinct_from(SETTINGS).label("edited")
    )
    .outerjoin(camera_states)
    .order_by(cameras.c.name)
)


def of_cameras(connection: Connection, camera_ids: Collection[int] | None = None) -> Sequence[Record]:
    """Removed cameras too."""
    return connection.execute(_CAMERAS if camera_ids is None else _CAMERAS.where(cameras.c.id.in_(camera_ids))).all()


def next_waiting_since(connection: Connection) -> datetime | None:
    """When the frame at the head of the backlog was stored."""
    head = sa.select(backlog.c.capture_id).order_by(backlog.c.priority, backlog.c.capture_id).limit(1)
    return connection.scalars(sa.select(captures.c.due_at).where(captures.c.id == head.scalar_subquery())).first()


def no_fetch_waits(connection: Connection) -> bool:
    sent = sa.select(open_attempts.c.capture_id).where(open_attempts.c.sent_at.is_not(None))
    return connection.scalar(sent.limit(1)) is None


def set_aside_frames(connection: Connection) -> tuple[int, str | None]:
    """How many, and the reason for the latest."""
    count = connection.execute(sa.select(sa.func.count()).select_from(set_aside)).scalar_one()
    return count, connection.scalars(
        sa.select(set_aside.c.reason).order_by(set_aside.c.capture_id.desc()).limit(1)
    ).first()
