"""A frame's faces, and the one rule for which of them count."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage import bulk
from storage.backlog import WaitingFrame
from storage.database import Connection
from storage.rows import all_rows
from storage.schema import CORNERS, STORED, analyses, captures, faces, fixtures, zones


class AnalysisRow(NamedTuple):
    capture_id: int
    width: int
    height: int
    region: str | None = None
    light: str | None = None


class FaceRow(NamedTuple):
    capture_id: int
    number: int
    x1: float
    y1: float
    x2: float
    y2: float
    score: float
    label: str
    counted_as: str | None
    fingerprint: bytes | None = None
    fixture_id: int | None = None


def outside_zones(camera_id: Any, x: Any, y: Any) -> sa.ColumnElement[bool]:
    def has_zone(kind: str, *where: sa.ColumnElement[bool]) -> sa.Exists:
        return sa.exists().where(zones.c.camera_id == camera_id, zones.c.kind == kind, *where).correlate_except(zones)

    inside = (zones.c.x1 <= x, zones.c.x2 >= x, zones.c.y1 <= y, zones.c.y2 >= y)
    return sa.or_(has_zone("ignore", *inside), sa.and_(has_zone("count"), ~has_zone("count", *inside)))


_X = (faces.c.x1 + faces.c.x2) * 0.5 / sa.cast(analyses.c.width, sa.Float)
_Y = (faces.c.y1 + faces.c.y2) * 0.5 / sa.cast(analyses.c.height, sa.Float)
_FIXTURE = sa.exists().where(fixtures.c.id == faces.c.fixture_id, fixtures.c.ignored).correlate_except(fixtures)

# Why a face is left out of the totals, or NULL. For a query over captures, analyses and faces.
EXCLUSION = sa.case((_FIXTURE, "fixture"), (outside_zones(captures.c.camera_id, _X, _Y), "zone"))


def is_outside_zones(connection: Connection, camera_id: int, x: float, y: float) -> bool:
    """For a point in fractions of the frame."""
    return bool(connection.scalar(sa.select(outside_zones(camera_id, x, y))))


def fixture_boxes(connection: Connection, model_id: int, capture_id: int) -> list[tuple[float, float, float, float]]:
    """What was left out of the frame as a fixture."""
    own = (faces.c.capture_id == capture_id, faces.c.model_id == model_id)
    rows = connection.execute(sa.select(*faces.c[CORNERS]).where(*own, _FIXTURE))
    return [(row.x1, row.y1, row.x2, row.y2) for row in rows]


def replace(connection: Connection, model_id: int, frames: Sequence[AnalysisRow], found: Sequence[FaceRow]) -> None:
    """Write these frames and their faces in place of what this model found in them before."""
    ids = [frame.capture_id for frame in frames]
    connection.execute(sa.delete(analyses).where(analyses.c.model_id == model_id, analyses.c.capture_id.in_(ids)))
    bulk.insert(connection, analyses, ("model_id", *AnalysisRow._fields), [(model_id, *row) for row in frames])
    bulk.insert(connection, faces, ("model_id", *FaceRow._fields), [(model_id, *row) for row in found])


def without_light(connection: Connection, before_id: int | None, most: int) -> list[WaitingFrame]:
    """Stored frames that were analysed with no record of their light, the newest first."""
    unmeasured = sa.exists().where(analyses.c.capture_id == captures.c.id, analyses.c.light.is_(None))
    query = sa.select(captures, captures.c.id.label("capture_id")).where(STORED, unmeasured)
    query = query.where(captures.c.id < before_id) if before_id else query
    return all_rows(WaitingFrame, connection.execute(query.order_by(captures.c.id.desc()).limit(most)))


def set_light(connection: Connection, lights: Mapping[int, str]) -> Sequence[int]:
    """By capture. Returns the models that have analysed them."""
    if rows := [{"capture": capture_id, "light": light} for capture_id, light in lights.items()]:
        connection.execute(sa.update(analyses).where(analyses.c.capture_id == sa.bindparam("capture")), rows)
    return connection.scalars(sa.select(analyses.c.model_id).where(analyses.c.capture_id.in_(lights)).distinct()).all()
