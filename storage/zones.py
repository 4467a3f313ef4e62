"""The parts of a camera's view to count or to ignore."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from storage.database import Connection, Record
from storage.schema import CORNERS, zones


def of(connection: Connection, camera_ids: Collection[int]) -> Sequence[Record]:
    return connection.execute(sa.select(zones).where(zones.c.camera_id.in_(camera_ids)).order_by(zones.c.id)).all()


def add(connection: Connection, camera_id: int, kind: str, box: Sequence[float]) -> None:
    corners = dict(zip(CORNERS, box, strict=True))
    connection.execute(sa.insert(zones).values(camera_id=camera_id, kind=kind, **corners))


def remove(connection: Connection, zone_ids: Collection[int]) -> None:
    connection.execute(sa.delete(zones).where(zones.c.id.in_(zone_ids)))
