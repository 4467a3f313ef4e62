"""A frame's faces, and the one rule for which of them count."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from storage.database import Connection, Record
from storage.schema import CORNERS, analyses, captures, faces, fixtures, zones


def _outside_zones(camera_id: Any, x: Any, y: Any) -> sa.ColumnElement[bool]:
    def has_zone(kind: str, *where: sa.ColumnElement[bool]) -> sa.Exists:
        return sa.exists().where(zones.c.camera_id == camera_id, zones.c.kind == kind, *where).correlate_except(zones)

    inside = (zones.c.x1 <= x, zones.c.x2 >= x, zones.c.y1 <= y, zones.c.y2 >= y)
    return sa.or_(has_zone("ignore", *inside), sa.and_(has_zone("count"), ~has_zone("count", *inside)))


_X = (faces.c.x1 + faces.c.x2) * 0.5 / sa.cast(analyses.c.width, sa.Float)
_Y = (faces.c.y1 + faces.c.y2) * 0.5 / sa.cast(analyses.c.height, sa.Float)
_FIXTURE = sa.exists().where(fixtures.c.id == faces.c.fixture_id, fixtures.c.ignored).correlate_except(fixtures)

# Why a face is left out of the totals, or NULL. For a query over captures, analyses and faces.
EXCLUSION = sa.case((_FIXTURE, "fixture"), (_outside_zones(captures.c.camera_id, _X, _Y), "zone"))


def is_outside_zones(connection: Connection, camera_id: int, x: float, y: float) -> bool:
    """For a point in fractions of the frame."""
    return bool(connection.scalar(sa.select(_outside_zones(camera_id, x, y))))


def fixture_boxes(connection: Connection, model_id: int, capture_id: int) -> Sequence[Record]:
    """What was left out of the frame as a fixture."""
    own = (faces.c.capture_id == capture_id, faces.c.model_id == model_id)
    return connection.execute(sa.select(*faces.c[CORNERS]).where(*own, _FIXTURE)).all()


def replace(
    connection: Connection, model_id: int, frames: Sequence[Mapping[str, Any]], found: Sequence[Mapping[str, Any]]
) -> None:
    """Write rows of `analyses` and of `faces`, in place of what this model found in those frames before."""
    ids = [frame["capture_id"] for frame in frames]
    connection.execute(sa.delete(analyses).where(analyses.c.model_id == model_id, analyses.c.capture_id.in_(ids)))
    for table, rows in ((analyses, frames), (faces, found)):
        if rows:
            connection.execute(sa.insert(table), [{**row, "model_id": model_id} for row in rows])
