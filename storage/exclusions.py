"""Cameras, or some of their days, that a user has left out of every report."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from storage.database import Connection
from storage.rows import all_rows
from storage.schema import cameras, exclusions


@dataclass(frozen=True)
class Exclusion:
    """Days are the camera's local ones, and inclusive. None leaves that end open."""

    id: int
    camera_id: int
    camera: str
    first_day: date | None
    last_day: date | None
    reason: str

    def covers(self, day: date) -> bool:
        return (self.first_day or day) <= day <= (self.last_day or day)


def not_excluded(totals: sa.FromClause) -> sa.ColumnElement[bool]:
    """The condition on a table with `camera_id` and `day`."""
    row, day = exclusions.c, totals.c.day
    covers = (sa.func.coalesce(row.first_day, day) <= day, sa.func.coalesce(row.last_day, day) >= day)
    covered = sa.exists().where(row.camera_id == totals.c.camera_id, *covers).correlate_except(exclusions)
    # The first test is answered from one list, and spares most rows a subquery each.
    return sa.or_(totals.c.camera_id.not_in(sa.select(row.camera_id).correlate(None)), ~covered)


def any_exist(connection: Connection) -> bool:
    return connection.scalar(sa.select(exclusions.c.id).limit(1)) is not None


def of(connection: Connection, camera_ids: Collection[int] | None = None) -> list[Exclusion]:
    """With no ids, every camera's."""
    query = sa.select(exclusions, cameras.c.name.label("camera")).join(cameras).order_by(exclusions.c.id)
    chosen = sa.true() if camera_ids is None else exclusions.c.camera_id.in_(camera_ids)
    return all_rows(Exclusion, connection.execute(query.where(chosen)))


def add(connection: Connection, camera_id: int, first_day: date | None, last_day: date | None, reason: str) -> int:
    values = {"camera_id": camera_id, "first_day": first_day, "last_day": last_day, "reason": reason}
    return int(connection.execute(sa.insert(exclusions).returning(exclusions.c.id), values).scalar_one())


def remove(connection: Connection, ids: Collection[int]) -> set[int]:
    """Returns those that there were."""
    return set(connection.scalars(sa.delete(exclusions).where(exclusions.c.id.in_(ids)).returning(exclusions.c.id)))
