"""Frames that wait for a model, their leases, and those set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

import sqlalchemy as sa

from storage.camera_locks import locked_among
from storage.database import Connection, insert_new, upsert
from storage.schema import STORED, analyses, backlog, captures, models, set_aside
from storage.workers import is_alive

LONGEST_LEASE = timedelta(minutes=10)  # for a worker that hangs with its heartbeat going
_COLUMNS = ["capture_id", "model_id", "priority"]
_NEW_FRAMES = sa.insert(backlog).from_select(
    _COLUMNS,
    sa.select(captures.c.id, models.c.id, sa.bindparam("rank", type_=sa.Integer))
    .join(models, sa.or_(models.c.counting, models.c.taking_over))
    .where(captures.c.id.in_(sa.bindparam("ids", expanding=True))),
)


class Priority(IntEnum):
    LIVE = 0
    ARCHIVE = 1
    AGAIN = 2


class WaitingFrame(NamedTuple):
    capture_id: int
    camera_id: int
    captured_at: datetime
    frame_key: str


@dataclass(frozen=True)
class Lease:
    worker: str
    model_id: int
    earlier_tries: int
    frames: Sequence[WaitingFrame]


def add(connection: Connection, capture_ids: Sequence[int], priority: Priority) -> None:
    """Queue new frames for the counting model, and for one that is taking over from it."""
    if capture_ids:
        connection.execute(_NEW_FRAMES, {"ids": capture_ids, "rank": int(priority)})


def add_unanalysed(connection: Connection, model_id: int, camera_id: int) -> int:
    """Queue the camera's stored frames that this model has not analysed, those set aside too."""
    done = sa.exists().where(analyses.c.capture_id == captures.c.id, analyses.c.model_id == model_id)
    return _add_again(connection, sa.select(captures.c.id, sa.literal(model_id)).where(~done), camera_id)


def add_searched_elsewhere(connection: Connection, camera_id: int, region: str | None) -> int:
    """Queue the camera's stored frames of which only a part, and not this one, was searched."""
    partly = sa.select(captures.c.id, analyses.c.model_id).join(analyses)
    return _add_again(connection, partly.where(analyses.c.region != (region or "")), camera_id)


def _add_again(connection: Connection, pairs: sa.Select[int, int], camera_id: int) -> int:
    chosen = pairs.add_columns(sa.literal(int(Priority.AGAIN))).where(captures.c.camera_id == camera_id, STORED)
    statement = insert_new(connection, backlog).from_select(_COLUMNS, chosen)
    return connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount


def lease(connection: Connection, worker: str, now: datetime, most: int) -> Lease | None:
    """The next frames for one model. A frame that was tried before comes alone, so that it can harm no other."""
    row = backlog.c
    free = sa.or_(row.worker.is_(None), row.worker == worker, row.leased_until < now, ~is_alive(row.worker, now))
    query = sa.select(row.model_id, row.tries, row.capture_id, *captures.c["camera_id", "captured_at", "frame_key"])
    query = query.join(captures).where(free).order_by(row.priority, row.capture_id).limit(most)
    query = query.with_for_update(skip_locked=True, of=backlog)
    found = connection.execute(query).all()
    while locked := locked_among(connection, {frame.camera_id for frame in found}):
        query = query.where(captures.c.camera_id.not_in(locked))
        found = connection.execute(query).all()
    if not found:
        return None
    model_id, tries, *_ = found[0]
    frames = [WaitingFrame(*f[2:]) for f in (found[:1] if tries else found) if f[:2] == (model_id, tries)]
    update = sa.update(backlog).where(_these(model_id, [frame.capture_id for frame in frames]))
    connection.execute(update.values(tries=row.tries + 1, worker=worker, leased_until=now + LONGEST_LEASE))
    return Lease(worker, model_id, tries, sorted(frames, key=lambda frame: frame.captured_at))


def release(connection: Connection, model_id: int, capture_ids: Sequence[int], worker: str) -> None:
    """Hand frames back without holding the try against them."""
    mine = sa.update(backlog).where(_these(model_id, capture_ids), backlog.c.worker == worker)
    if capture_ids:
        connection.execute(mine.values(worker=None, leased_until=None, tries=backlog.c.tries - 1))


def take(connection: Connection, model_id: int, capture_ids: Sequence[int]) -> set[int]:
    """Remove frames from the backlog. Only those returned are the caller's to write: another did the rest."""
    statement = sa.delete(backlog).where(_these(model_id, capture_ids)).returning(backlog.c.capture_id)
    taken = set(connection.scalars(statement))
    connection.execute(sa.delete(set_aside).where(set_aside.c.model_id == model_id, set_aside.c.capture_id.in_(taken)))
    return taken


def put_aside(connection: Connection, model_id: int, reasons: Mapping[int, str]) -> None:
    upsert(connection, set_aside, [{"capture_id": c, "model_id": model_id, "reason": r} for c, r in reasons.items()])


def size(connection: Connection, priority: Priority | None = None) -> int:
    chosen = sa.true() if priority is None else backlog.c.priority == int(priority)
    return connection.execute(sa.select(sa.func.count()).select_from(backlog).where(chosen)).scalar_one()


def is_empty(connection: Connection) -> bool:
    return connection.scalar(sa.select(backlog.c.capture_id).limit(1)) is None


def _these(model_id: int, capture_ids: Sequence[int]) -> sa.ColumnElement[bool]:
    return sa.and_(backlog.c.model_id == model_id, backlog.c.capture_id.in_(capture_ids))
