"""Stored frames as rows: adding an archive's, and letting them go."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage import backlog
from storage.database import Connection, insert_new
from storage.rows import all_rows
from storage.schema import ARCHIVED, STORED, analyses, camera_states, captures, faces, models, set_aside
from storage.schema import backlog as waiting


class StoredFrame(NamedTuple):
    id: int
    camera_id: int
    frame_key: str
    frame_bytes: int


_COLUMNS = captures.c[StoredFrame._fields]
_FRAMES = sa.select(*_COLUMNS).where(STORED)
_state = camera_states.c
MISDATED = "dated by a clock that was ahead"


def newest_and_oldest_keys(connection: Connection) -> list[str]:
    """The keys of a few stored frames, the newest first."""
    keys, stored_at = sa.select(captures.c.frame_key).where(STORED).limit(3), captures.c.due_at
    ends = (connection.scalars(keys.order_by(order)) for order in (stored_at.desc(), stored_at))
    return list(dict.fromkeys(key for end in ends for key in end))


def newest_id(connection: Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(captures.c.id))) or 0


def stored(connection: Connection, after_id: int, most: int) -> list[StoredFrame]:
    query = _FRAMES.where(captures.c.id > after_id).order_by(captures.c.id).limit(most)
    return all_rows(StoredFrame, connection.execute(query))


def add_archived(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> int:
    """Record and queue frames that are in the store. Returns how many were new."""
    if not rows:
        return 0
    insert = insert_new(connection, captures).returning(*_COLUMNS)
    added = all_rows(StoredFrame, connection.execute(insert, rows))
    backlog.add(connection, [row.id for row in added], backlog.Priority.ARCHIVE)
    _account(connection, added, +1)
    return len(added)


def add_expired(connection: Connection, camera_id: int, times: Sequence[datetime], spacing: float) -> list[int]:
    """Record frames that have no picture, as the demo's history needs. Returns their ids, in order of time."""
    shared = {"camera_id": camera_id, "spacing": spacing, "outcome": "ok"}
    rows = [shared | {"due_at": at, "captured_at": at} for at in times]
    added = connection.execute(sa.insert(captures).returning(captures.c.captured_at, captures.c.id), rows)
    return [capture_id for _, capture_id in sorted(added)]


def expirable(connection: Connection, before: datetime, most: int) -> list[StoredFrame]:
    """Old frames that no model still has to analyse."""
    needed = (sa.exists().where(table.c.capture_id == captures.c.id) for table in (waiting, set_aside))
    query = _FRAMES.where(captures.c.due_at < before, *(~exists for exists in needed))
    return all_rows(StoredFrame, connection.execute(query.order_by(captures.c.due_at).limit(most)))


def mark_expired(connection: Connection, frames: Sequence[StoredFrame]) -> None:
    """The faces stay; their fingerprints go with the frame."""
    update = sa.update(captures).where(captures.c.id.in_([frame.id for frame in frames]), STORED)
    marked = set(connection.scalars(update.values(frame_bytes=None).returning(captures.c.id)))
    connection.execute(sa.update(faces).where(faces.c.capture_id.in_(marked)).values(fingerprint=None))
    _account(connection, [frame for frame in frames if frame.id in marked], -1)


def lost_to(connection: Connection, model_id: int) -> int:
    """How many frames in today's rates have expired without this model having seen them."""
    theirs = analyses.alias()
    seen = sa.exists().where(theirs.c.capture_id == captures.c.id, theirs.c.model_id == model_id)
    query = sa.select(sa.func.count()).select_from(captures).join(analyses).join(models)
    return connection.execute(query.where(models.c.counting, ~STORED, ~seen)).scalar_one()


def of_camera(connection: Connection, camera_id: int, most: int) -> dict[int, str | None]:
    """Some of the camera's captures, each with its frame's key."""
    query = sa.select(captures.c.id, captures.c.frame_key).where(captures.c.camera_id == camera_id).limit(most)
    return {row.id: row.frame_key for row in connection.execute(query)}


def delete(connection: Connection, keys: Mapping[int, str | None]) -> None:
    """Delete captures that `of_camera` gave. One that has gained a frame since then stays, or the key would be lost."""
    had_frames = [capture_id for capture_id, key in keys.items() if key]
    unchanged = sa.or_(captures.c.frame_key.is_(None), captures.c.id.in_(had_frames))
    connection.execute(sa.delete(captures).where(captures.c.id.in_(list(keys)), unchanged))


def mark_misdated(connection: Connection, after: datetime) -> int:
    """Note in the `detail` of fetched frames dated after this time that the clock was wrong. Returns how many."""
    update = sa.update(captures).where(fetched_after(after), captures.c.detail.is_distinct_from(MISDATED))
    return connection.execute(update.values(detail=MISDATED)).rowcount


def fetched_after(moment: datetime) -> sa.ColumnElement[bool]:
    # The condition on due_at lets the index of stored frames answer.
    return sa.and_(STORED, ~ARCHIVED, captures.c.due_at > moment, captures.c.captured_at > moment)


def _account(connection: Connection, frames: Sequence[StoredFrame], sign: int) -> None:
    counts, sizes = Counter[int](), Counter[int]()
    for frame in frames:
        counts[frame.camera_id] += sign
        sizes[frame.camera_id] += sign * frame.frame_bytes
    update = sa.update(camera_states).where(_state.camera_id == sa.bindparam("camera"))
    update = update.values(stored_frames=_state.stored_frames + sa.bindparam("count"))
    update = update.values(stored_bytes=_state.stored_bytes + sa.bindparam("size"))
    if counts:
        connection.execute(update, [{"camera": c, "count": counts[c], "size": sizes[c]} for c in sorted(counts)])
