"""The earlier sightings, and the earlier frames, that fixtures are recognised from."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam

from storage.database import Connection
from storage.fixtures import Fixture, Scope, Sighting
from storage.rows import all_rows, first_row
from storage.schema import CORNERS, STORED, Time, analyses, captures, faces
from storage.sighting_array import SightingArray, packed

# These limits are numbers of frames, not days, so that neither a long study nor a dense archive makes a search slower.
RECENT_FRAMES, NEXT_FRAMES = 48, 1
EARLIER_FRAMES, LATER_FRAMES = 2400, 200
RECENT_SIGHTINGS = 300
SAMPLE_SECONDS = 60  # Frames that are closer together than this show much the same, so one of them is evidence enough.

Query = sa.Select[*tuple[Any, ...]]
Moment = Mapping[str, sa.ColumnElement[Any]]
"""The fields of a `Scope`, and `at`, as parameters or as the columns of an outer query."""
_PARAMETERS: Moment = {name: bindparam(name) for name in Scope._fields} | {"at": bindparam("at", type_=Time)}


def _frames(count: int, moment: Moment = _PARAMETERS, *, later: bool = False) -> sa.Subquery:
    time, at = captures.c.captured_at, moment["at"]
    near = sa.select(captures.c.id, time).where(captures.c.camera_id == moment["camera_id"], STORED)
    near = near.where(time > at).order_by(time) if later else near.where(time <= at).order_by(time.desc())
    return near.limit(count).correlate_except(captures).subquery()


def _sampled(frames: sa.Subquery) -> sa.Subquery:
    period = sa.cast(sa.extract("epoch", frames.c.captured_at), sa.BigInteger) // SAMPLE_SECONDS
    firsts = sa.select(sa.func.min(frames.c.id)).group_by(period)
    return sa.select(captures.c.id, captures.c.captured_at).where(captures.c.id.in_(firsts)).subquery()


def _sightings(frames: sa.Subquery, moment: Moment = _PARAMETERS, fixture_id: object = None) -> Query:
    return (
        sa.select(*faces.c[CORNERS], faces.c.fingerprint.label("fingerprint"), faces.c.capture_id, faces.c.number)
        .add_columns(faces.c.counted_as, frames.c.captured_at)
        .select_from(frames)
        .join(analyses, analyses.c.capture_id == frames.c.id)
        .join(faces)
        .where(*(analyses.c[name] == moment[name] for name in ("model_id", "width", "height")))
        .where(faces.c.fixture_id == fixture_id, faces.c.fingerprint.is_not(None))
    )


def _recent(moment: Moment) -> Query:
    # The next frame counts as recent too, for frames that are analysed out of order.
    parts = _frames(RECENT_FRAMES, moment), _frames(NEXT_FRAMES, moment, later=True)
    frames = sa.union_all(*map(sa.select, parts)).subquery()
    return _sightings(frames, moment).order_by(frames.c.captured_at.desc()).limit(RECENT_SIGHTINGS)


def _recent_packed() -> Query:
    """One row for each element of the array parameters, which holds all its sightings in one value."""
    arrays = (sa.cast(bindparam(name), sa.ARRAY(Time.impl if name == "at" else sa.Integer)) for name in _PARAMETERS)
    wanted = sa.func.unnest(*arrays).table_valued(*_PARAMETERS, with_ordinality="place").render_derived("wanted")
    recent = _recent({name: sa.literal_column(f"wanted.{name}") for name in _PARAMETERS}).subquery()
    return sa.select(sa.select(packed(recent)).scalar_subquery()).select_from(wanted).order_by(wanted.c.place)


_RECENT, _RECENT_PACKED = _recent(_PARAMETERS), _recent_packed()
_X1, _Y1, _X2, _Y2 = (bindparam(corner, type_=sa.Double) for corner in CORNERS)
_OVERLAPS = (faces.c.x1 < _X2, faces.c.x2 > _X1, faces.c.y1 < _Y2, faces.c.y2 > _Y1)
_SEARCHED = (_frames(EARLIER_FRAMES), _frames(LATER_FRAMES, later=True))
_OVERLAPPING = sa.union_all(*(_sightings(frames).where(*_OVERLAPS) for frames in _SEARCHED))
_OVERLAPPING_SAMPLE = sa.union_all(*(_sightings(_sampled(frames)).where(*_OVERLAPS) for frames in _SEARCHED))
_LATEST = _sightings(_frames(RECENT_FRAMES), fixture_id=bindparam("fixture")).order_by(sa.desc("captured_at")).limit(1)
_KEYS = sa.select(captures.c.frame_key).where(STORED)
_KEY = _KEYS.where(captures.c.id == bindparam("id"))
_KEY_BEFORE = (
    _KEYS.where(captures.c.camera_id == _PARAMETERS["camera_id"], captures.c.captured_at <= _PARAMETERS["at"])
    .order_by(captures.c.captured_at.desc())
    .limit(1)
)


def recent(connection: Connection, moments: Sequence[tuple[Scope, datetime]]) -> list[SightingArray]:
    """For each scope and time, the newest sightings around it that belong to no fixture."""
    values = [{**scope._asdict(), "at": at} for scope, at in moments]
    if connection.dialect.name == "sqlite" or not values:
        return [SightingArray.of(all_rows(Sighting, connection.execute(_RECENT, own))) for own in values]
    arrays = {name: [own[name] for own in values] for name in _PARAMETERS}
    return [SightingArray.unpack(data or b"") for data in connection.scalars(_RECENT_PACKED, arrays)]


def overlapping(
    connection: Connection, scope: Scope, at: datetime, box: Sequence[float], *, sampled: bool
) -> list[Sighting]:
    """Those that belong to no fixture. With `sampled`, from one frame in every SAMPLE_SECONDS."""
    values = {**scope._asdict(), "at": at, **dict(zip(CORNERS, box, strict=True))}
    return all_rows(Sighting, connection.execute(_OVERLAPPING_SAMPLE if sampled else _OVERLAPPING, values))


def latest(connection: Connection, fixture: Fixture) -> Sighting | None:
    values = {**fixture.scope._asdict(), "at": fixture.last_seen_at, "fixture": fixture.id}
    return first_row(Sighting, connection.execute(_LATEST, values))


def frame_before(connection: Connection, camera_id: int, at: datetime) -> str | None:
    """The key of the camera's last stored frame up to that time."""
    return connection.scalars(_KEY_BEFORE, {"camera_id": camera_id, "at": at}).first()


def frame_key(connection: Connection, capture_id: int) -> str | None:
    return connection.scalars(_KEY, {"id": capture_id}).first()
