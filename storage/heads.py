"""The heads that a model listed in a camera's frames, counted or not, as a population to draw from."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import NamedTuple

import sqlalchemy as sa

from storage.database import Connection
from storage.exclusions import not_excluded
from storage.faces import EXCLUSION
from storage.rows import all_rows
from storage.samples import PRIME, random_key
from storage.schema import CORNERS, STORED, analyses, captures, daily_counts, faces

# A long history is thinned at random to about this many frames, or to more if they hold fewer sightings than this.
POOL_FRAMES, POOL_SIGHTINGS = 2_000, 20_000
RECENT_FRAMES = 400
Times = tuple[datetime, datetime]


class ListedHead(NamedTuple):
    capture_id: int
    x1: float
    y1: float
    x2: float
    y2: float
    label: str
    counted_as: str | None


class Pool(NamedTuple):
    frames: int
    heads: list[ListedHead]


class CameraFaces(NamedTuple):
    camera_id: int
    sightings: int
    face_width: float | None
    """The mean of the days' medians, weighted by their sightings."""


def pool(
    connection: Connection, model_id: int, camera_id: int, excluded: Sequence[Times], span: Times | None = None
) -> Pool:
    """A random part of the frames within `span`, or else of those still stored. Fixtures and zones are applied."""
    within = captures.c.captured_at.between(*span) if span else STORED
    chosen = [captures.c.camera_id == camera_id, analyses.c.model_id == model_id, within]
    chosen += [sa.or_(captures.c.captured_at < start, captures.c.captured_at >= end) for start, end in excluded]
    count = sa.select(sa.func.count()).join_from(captures, analyses)
    frames = connection.execute(count.where(*chosen)).scalar_one()
    if (wanted := max(POOL_FRAMES, POOL_SIGHTINGS * _frames_per_sighting(connection, model_id, camera_id))) < frames:
        chosen.append(random_key("heads") < int(PRIME * wanted / frames))
        frames = connection.execute(count.where(*chosen)).scalar_one()
    query = sa.select(*faces.c[("capture_id", *CORNERS, "label", "counted_as")])
    query = query.select_from(captures.join(analyses).join(faces)).where(*chosen, EXCLUSION.is_(None))
    return Pool(frames, all_rows(ListedHead, connection.execute(query)))


def camera_faces(
    connection: Connection, model_id: int, camera_ids: Collection[int] = (), days: tuple[date, date] | None = None
) -> dict[int, CameraFaces]:
    """For these cameras, or all, if they have totals on days that are not excluded."""
    day = daily_counts.c
    sightings = day.masked + day.unmasked
    width = sa.func.sum(day.face_width * sightings) / sa.func.nullif(sa.func.sum(sightings), 0, type_=sa.Float)
    query = sa.select(day.camera_id, sa.func.sum(sightings).label("sightings"), width.label("face_width"))
    query = query.where(day.model_id == model_id, day.camera_id.in_(camera_ids) if camera_ids else sa.true())
    query = query.where(not_excluded(daily_counts), day.day.between(*days) if days else sa.true())
    return {row.camera_id: row for row in all_rows(CameraFaces, connection.execute(query.group_by(day.camera_id)))}


_IN_RATE = faces.c.counted_as.in_(("mask", "no_mask"))
_RECENT = (
    sa.select(analyses.c.light, sa.func.count().label("sightings"))
    .select_from(captures.join(analyses).join(faces))
    .where(captures.c.camera_id == sa.bindparam("camera"), analyses.c.model_id == sa.bindparam("model"), _IN_RATE)
    .where(EXCLUSION.is_(None), captures.c.captured_at.between(sa.bindparam("start"), sa.bindparam("end")))
    .group_by(captures.c.captured_at, analyses.c.light)
    .order_by(captures.c.captured_at.desc())
    .limit(RECENT_FRAMES)
)


def poor_light_share(connection: Connection, model_id: int, camera_id: int, span: Times) -> float:
    """Of the sightings in the span's latest frames that have any. Light that was never measured counts as good."""
    frames = connection.execute(
        _RECENT, {"camera": camera_id, "model": model_id, "start": span[0], "end": span[1]}
    ).all()
    poor = sum(sightings for light, sightings in frames if light in ("poor", "dark"))
    return float(poor / max(sum(sightings for _, sightings in frames), 1))


def _frames_per_sighting(connection: Connection, model_id: int, camera_id: int) -> float:
    day = daily_counts.c
    query = sa.select(sa.func.sum(day.frames), sa.func.sum(day.masked + day.unmasked))
    frames, sightings = connection.execute(query.where(day.camera_id == camera_id, day.model_id == model_id)).one()
    return float((frames or 1) / (sightings or 1))
