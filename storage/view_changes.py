"""Changes of view, and the recent scenes of each camera that they are found from."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from storage.database import Connection, insert_new
from storage.rows import all_rows
from storage.schema import scenes, view_changes

SLOT_SECONDS = 1800  # one scene is kept for each such stretch of time


class Scene(NamedTuple):
    camera_id: int
    captured_at: datetime
    fingerprint: bytes
    checked: bool = False


@dataclass(frozen=True)
class ViewChange:
    """The camera was turned, zoomed or replaced between these two frames."""

    camera_id: int
    old_view_at: datetime
    new_view_at: datetime


def slot_of(moment: datetime) -> int:
    return int(moment.timestamp()) // SLOT_SECONDS


def taken_slots(connection: Connection, wanted: Sequence[tuple[int, int]]) -> set[tuple[int, int]]:
    """Pairs of a camera and a slot. The result holds all of `wanted` that have a scene, and perhaps others."""
    camera_ids, slots = map(set, zip(*wanted, strict=True))
    query = sa.select(scenes.c.camera_id, scenes.c.slot).where(
        scenes.c.camera_id.in_(camera_ids), scenes.c.slot.in_(slots)
    )
    return {(row.camera_id, row.slot) for row in connection.execute(query)}


def add_scenes(connection: Connection, new: Sequence[Scene]) -> None:
    if rows := [scene._asdict() | {"slot": slot_of(scene.captured_at)} for scene in new]:
        connection.execute(insert_new(connection, scenes), rows)


def cameras_with_new_scenes(connection: Connection, least: int) -> Sequence[int]:
    query = sa.select(scenes.c.camera_id).where(~scenes.c.checked).group_by(scenes.c.camera_id)
    return connection.scalars(query.having(sa.func.count() >= least)).all()


def scenes_of(connection: Connection, camera_id: int) -> list[Scene]:
    query = sa.select(scenes).where(scenes.c.camera_id == camera_id).order_by(scenes.c.slot)
    return all_rows(Scene, connection.execute(query))


def mark_checked(connection: Connection, camera_id: int, keep_from: datetime, newest: datetime) -> None:
    own, at = scenes.c.camera_id == camera_id, scenes.c.captured_at
    connection.execute(sa.delete(scenes).where(own, at < keep_from))
    connection.execute(sa.update(scenes).where(own, ~scenes.c.checked, at <= newest).values(checked=True))


def add(connection: Connection, changes: Sequence[ViewChange]) -> None:
    if changes:
        connection.execute(insert_new(connection, view_changes), [asdict(change) for change in changes])


def of(connection: Connection, camera_ids: Collection[int] | None = None) -> list[ViewChange]:
    """In order of camera, then of time. With no ids, every camera's."""
    query = sa.select(view_changes).order_by(view_changes.c.camera_id, view_changes.c.new_view_at)
    if camera_ids is not None:
        query = query.where(view_changes.c.camera_id.in_(sa.bindparam("ids", list(camera_ids), literal_execute=True)))
    return all_rows(ViewChange, connection.execute(query))
