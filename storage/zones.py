"""The parts of a camera's view to count or to ignore."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection
from storage.rows import all_rows
from storage.schema import CORNERS, zones


@dataclass(frozen=True)
class Zone:
    """The corners are fractions of the frame."""

    id: int
    camera_id: int
    kind: str
    x1: float
    y1: float
    x2: float
    y2: float


def of(connection: Connection, camera_ids: Collection[int]) -> list[Zone]:
    query = sa.select(zones).where(zones.c.camera_id.in_(camera_ids)).order_by(zones.c.id)
    return all_rows(Zone, connection.execute(query))


def add(connection: Connection, camera_id: int, kind: str, box: Sequence[float]) -> None:
    corners = dict(zip(CORNERS, box, strict=True))
    connection.execute(sa.insert(zones).values(camera_id=camera_id, kind=kind, **corners))


def remove(connection: Connection, zone_ids: Collection[int]) -> None:
    connection.execute(sa.delete(zones).where(zones.c.id.in_(zone_ids)))
