"""Frames that wait for a model, their leases, and those set aside."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from enum import IntEnum

import sqlalchemy as sa

from storage.database import Connection, Record, insert_new, upsert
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


def lease(connection: Connection, worker: str, now: datetime, most: int) -> Sequence[Record]:
    """The next frames for one model. A frame that was tried before comes alone, so that it can harm no other."""
    row = backlog.c
    free = sa.or_(row.worker.is_(None), row.worker == worker, row.leased_until < now, ~is_alive(row.worker, now))
    query = sa.select(row.capture_id, row.model_id, row.tries).where(free).order_by(row.priority, row.capture_id)
    found = connection.execute(query.limit(most).with_for_update(skip_locked=True)).all()
    if not found:
        return []
    first = found[0]
    ids = [f.capture_id for f in ([first] if first.tries else found) if f[1:] == first[1:]]
    update = sa.update(backlog).where(_these(first.model_id, ids))
    connection.execute(update.values(tries=row.tries + 1, worker=worker, leased_until=now + LONGEST_LEASE))
    details = sa.select(captures.c.id, captures.c.camera_id, captures.c.captured_at, captures.c.frame_key)
    details = details.add_columns(sa.literal(first.model_id).label("model_id"), sa.literal(first.tries).label("tries"))
    return connection.execute(details.where(captures.c.id.in_(ids)).order_by(captures.c.captured_at)).all()


def release(connection: Connection, model_id: int, capture_ids: Sequence[int], worker: str) -> None:
    """Hand frames back without holding the try against them."""
    mine = sa.update(backlog).where(_these(model_id, capture_ids), backlog.c.worker == worker)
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
