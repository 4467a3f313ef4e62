"""A frame's faces, and the one rule for which of them count."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from storage.database import Connection
from storage.schema import analyses, captures, faces, fixtures, zones

_X = (faces.c.x1 + faces.c.x2) * 0.5 / sa.cast(analyses.c.width, sa.Float)
_Y = (faces.c.y1 + faces.c.y2) * 0.5 / sa.cast(analyses.c.height, sa.Float)
_INSIDE = sa.and_(_X.between(zones.c.x1, zones.c.x2), _Y.between(zones.c.y1, zones.c.y2))


def _has_zone(kind: str, *where: sa.ColumnElement[bool]) -> sa.Exists:
    return (
        sa.exists()
        .where(zones.c.camera_id == captures.c.camera_id, zones.c.kind == kind, *where)
        .correlate_except(zones)
    )


# Why a face is left out of the totals, or NULL. For a query over captures, analyses and faces.
EXCLUSION = sa.case(
    (sa.exists().where(fixtures.c.id == faces.c.fixture_id, fixtures.c.ignored).correlate_except(fixtures), "fixture"),
    (sa.or_(_has_zone("ignore", _INSIDE), sa.and_(_has_zone("count"), ~_has_zone("count", _INSIDE))), "zone"),
)


def replace(
    connection: Connection, model_id: int, frames: Sequence[Mapping[str, Any]], found: Sequence[Mapping[str, Any]]
) -> None:
    """Write rows of `analyses` and of `faces`, in place of what this model found in those frames before."""
    ids = [frame["capture_id"] for frame in frames]
    connection.execute(sa.delete(analyses).where(analyses.c.model_id == model_id, analyses.c.capture_id.in_(ids)))
    for table, rows in ((analyses, frames), (faces, found)):
        if rows:
            connection.execute(sa.insert(table), [{**row, "model_id": model_id} for row in rows])
