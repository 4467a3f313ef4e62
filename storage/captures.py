"""Stored frames as rows: adding an archive's, and letting them go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from storage import backlog
from storage.database import Connection, Record, insert_new
from storage.schema import STORED, analyses, camera_states, captures, faces, models, set_aside
from storage.schema import backlog as waiting

_FRAMES = sa.select(captures.c.id, captures.c.camera_id, captures.c.frame_key, captures.c.frame_bytes)
_state = camera_states.c


def newest_frame_key(connection: Connection) -> str | None:
    newest = sa.select(captures.c.frame_key).where(STORED).order_by(captures.c.due_at.desc()).limit(1)
    return connection.scalars(newest).first()


def newest_id(connection: Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(captures.c.id))) or 0


def stored(connection: Connection, after_id: int, most: int) -> Sequence[Record]:
    return connection.execute(_FRAMES.where(STORED, captures.c.id > after_id).order_by(captures.c.id).limit(most)).all()


def add_archived(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> int:
    """Record and queue frames that are in the store. Returns how many were new."""
    if not rows:
        return 0
    insert = insert_new(connection, captures).returning(captures.c.id, captures.c.camera_id, captures.c.frame_bytes)
    added = connection.execute(insert, rows).all()
    backlog.add(connection, [row.id for row in added], backlog.Priority.ARCHIVE)
    _account(connection, added, +1)
    return len(added)


def expirable(connection: Connection, before: datetime, most: int) -> Sequence[Record]:
    """Old frames that no model still has to analyse."""
    needed = (sa.exists().where(table.c.capture_id == captures.c.id) for table in (waiting, set_aside))
    query = _FRAMES.where(STORED, captures.c.due_at < before, *(~exists for exists in needed))
    return connection.execute(query.order_by(captures.c.due_at).limit(most)).all()


def mark_expired(connection: Connection, frames: Sequence[Record]) -> None:
    """The faces stay; what they looked like goes with the frame."""
    update = sa.update(captures).where(captures.c.id.in_([frame.id for frame in frames]), STORED)
    marked = set(connection.scalars(update.values(frame_bytes=None).returning(captures.c.id)))
    connection.execute(sa.update(faces).where(faces.c.capture_id.in_(marked)).values(look=None))
    _account(connection, [frame for frame in frames if frame.id in marked], -1)


def lost_to(connection: Connection, model_id: int) -> int:
    """How many frames in today's rates have expired without this model having seen them."""
    theirs = analyses.alias()
    seen = sa.exists().where(theirs.c.capture_id == captures.c.id, theirs.c.model_id == model_id)
    query = sa.select(sa.func.count()).select_from(captures).join(analyses).join(models)
    return connection.execute(query.where(models.c.counting, ~STORED, ~seen)).scalar_one()


def of_camera(connection: Connection, camera_id: int, most: int) -> Sequence[Record]:
    return connection.execute(_FRAMES.where(captures.c.camera_id == camera_id).limit(most)).all()


def delete(connection: Connection, capture_ids: Sequence[int]) -> None:
    connection.execute(sa.delete(captures).where(captures.c.id.in_(capture_ids)))


def _account(connection: Connection, frames: Sequence[Record], sign: int) -> None:
    counts, sizes = Counter[int](), Counter[int]()
    for frame in frames:
        counts[frame.camera_id] += sign
        sizes[frame.camera_id] += sign * frame.frame_bytes
    update = sa.update(camera_states).where(_state.camera_id == sa.bindparam("camera"))
    update = update.values(stored_frames=_state.stored_frames + sa.bindparam("count"))
    update = update.values(stored_bytes=_state.stored_bytes + sa.bindparam("size"))
    if counts:
        connection.execute(update, [{"camera": c, "count": counts[c], "size": sizes[c]} for c in sorted(counts)])
