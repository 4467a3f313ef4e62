"""Fixtures, and the earlier sightings that they are recognised from."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import bindparam

from storage.database import Connection
from storage.rows import all_rows, first_row
from storage.schema import CORNERS, STORED, Time, analyses, cameras, captures, faces, fixtures, models

# These limits are numbers of frames, not days, so that neither a long study nor a dense archive makes a search slower.
RECENT_FRAMES, NEXT_FRAMES = 48, 1
EARLIER_FRAMES, LATER_FRAMES = 2400, 200
SAMPLE_SECONDS = 60  # Frames that are closer together than this show much the same, so one of them is evidence enough.
FORGET_AFTER = timedelta(days=14)  # or every car that ever parked would be looked for in every frame


class Scope(NamedTuple):
    """Boxes can be compared only between frames of one camera and size that one model analysed."""

    camera_id: int
    model_id: int
    width: int
    height: int


class Sighting(NamedTuple):
    """A face or a candidate in one frame."""

    x1: float
    y1: float
    x2: float
    y2: float
    fingerprint: bytes
    capture_id: int
    number: int
    counted_as: str | None
    captured_at: datetime


@dataclass(frozen=True)
class Fixture:
    id: int
    camera_id: int
    model_id: int
    width: int
    height: int
    x1: float
    y1: float
    x2: float
    y2: float
    fingerprint: bytes
    sightings: int
    first_seen_at: datetime
    last_seen_at: datetime
    ignored: bool

    @property
    def scope(self) -> Scope:
        return Scope(self.camera_id, self.model_id, self.width, self.height)


_AT = bindparam("at", type_=Time)


def _frames(count: int, *, later: bool = False) -> sa.Subquery:
    time = captures.c.captured_at
    near = sa.select(captures.c.id, time).where(captures.c.camera_id == bindparam("camera_id"), STORED)
    near = near.where(time > _AT).order_by(time) if later else near.where(time <= _AT).order_by(time.desc())
    return near.limit(count).subquery()


def _sampled(frames: sa.Subquery) -> sa.Subquery:
    period = sa.cast(sa.extract("epoch", frames.c.captured_at), sa.BigInteger) // SAMPLE_SECONDS
    firsts = sa.select(sa.func.min(frames.c.id)).group_by(period)
    return sa.select(captures.c.id, captures.c.captured_at).where(captures.c.id.in_(firsts)).subquery()


def _sightings(frames: sa.Subquery, fixture_id: int | None = None) -> sa.Select[*tuple[Any, ...]]:
    return (
        sa.select(*faces.c[CORNERS], faces.c.fingerprint.label("fingerprint"), faces.c.capture_id, faces.c.number)
        .add_columns(faces.c.counted_as, frames.c.captured_at)
        .select_from(frames)
        .join(analyses, analyses.c.capture_id == frames.c.id)
        .join(faces)
        .where(*(analyses.c[name] == bindparam(name) for name in ("model_id", "width", "height")))
        .where(faces.c.fixture_id == fixture_id, faces.c.fingerprint.is_not(None))
    )


# The next frame counts as recent too, for frames that are analysed out of order.
_AROUND = sa.union_all(*(sa.select(part) for part in (_frames(RECENT_FRAMES), _frames(NEXT_FRAMES, later=True))))
_RECENT = _sightings(_AROUND.subquery()).order_by(sa.desc("captured_at")).limit(bindparam("most"))
_X1, _Y1, _X2, _Y2 = (bindparam(corner, type_=sa.Double) for corner in CORNERS)
_OVERLAPS = (faces.c.x1 < _X2, faces.c.x2 > _X1, faces.c.y1 < _Y2, faces.c.y2 > _Y1)
_SEARCHED = (_frames(EARLIER_FRAMES), _frames(LATER_FRAMES, later=True))
_OVERLAPPING = sa.union_all(*(_sightings(frames).where(*_OVERLAPS) for frames in _SEARCHED))
_OVERLAPPING_SAMPLE = sa.union_all(*(_sightings(_sampled(frames)).where(*_OVERLAPS) for frames in _SEARCHED))
_FRAME_BEFORE = (
    sa.select(captures.c.frame_key)
    .where(captures.c.camera_id == bindparam("camera_id"), captures.c.captured_at <= _AT, STORED)
    .order_by(captures.c.captured_at.desc())
    .limit(1)
)
_FIRST, _LAST = fixtures.c.first_seen_at, fixtures.c.last_seen_at
_FIXTURES = sa.select(*(column.label(column.key) for column in fixtures.c))
_SEEN_BETWEEN = sa.and_(bindparam("after", type_=Time) < _LAST, bindparam("before", type_=Time) > _FIRST)
_CURRENT = (
    _FIXTURES.where(fixtures.c.camera_id.in_(bindparam("cameras", expanding=True)))
    .where(sa.or_(_SEEN_BETWEEN, ~fixtures.c.ignored))
    .order_by(fixtures.c.id)
)
_ADD = sa.insert(fixtures).returning(fixtures.c.id)
_FROM, _UNTIL = bindparam("first", type_=Time), bindparam("last", type_=Time)
_SEEN = (
    sa.update(fixtures)
    .where(fixtures.c.id == bindparam("fixture"))
    .values(sightings=fixtures.c.sightings + bindparam("counted"))
    .values(first_seen_at=sa.case((_FIRST > _FROM, _FROM), else_=_FIRST))
    .values(last_seen_at=sa.case((_LAST < _UNTIL, _UNTIL), else_=_LAST))
)
_MARK = sa.update(faces).where(
    faces.c.capture_id == bindparam("capture"), faces.c.model_id == bindparam("model"), faces.c.number == bindparam("n")
)


def recent_sightings(connection: Connection, scope: Scope, at: datetime, most: int) -> list[Sighting]:
    """Those around this time that belong to no fixture, newest first."""
    return all_rows(Sighting, connection.execute(_RECENT, {**scope._asdict(), "at": at, "most": most}))


def sightings_overlapping(
    connection: Connection, scope: Scope, at: datetime, box: Sequence[float], *, sampled: bool
) -> list[Sighting]:
    """Those that belong to no fixture. With `sampled`, from one frame in every SAMPLE_SECONDS."""
    values = {**scope._asdict(), "at": at, **dict(zip(CORNERS, box, strict=True))}
    return all_rows(Sighting, connection.execute(_OVERLAPPING_SAMPLE if sampled else _OVERLAPPING, values))


def frame_before(connection: Connection, camera_id: int, at: datetime) -> str | None:
    """The key of the camera's last stored frame up to that time."""
    return connection.scalars(_FRAME_BEFORE, {"camera_id": camera_id, "at": at}).first()


def frame_key(connection: Connection, capture_id: int) -> str | None:
    return connection.scalars(sa.select(captures.c.frame_key).where(captures.c.id == capture_id, STORED)).first()


def latest_sighting(connection: Connection, fixture: Fixture) -> Sighting | None:
    query = _sightings(_frames(RECENT_FRAMES), fixture.id).order_by(sa.desc("captured_at")).limit(1)
    return first_row(Sighting, connection.execute(query, {**fixture.scope._asdict(), "at": fixture.last_seen_at}))


def current(connection: Connection, camera_ids: Collection[int], times: Collection[datetime]) -> list[Fixture]:
    """Every model's fixtures that were seen around these times, and those that a user has overruled."""
    span = {"after": min(times) - FORGET_AFTER, "before": max(times) + FORGET_AFTER}
    return all_rows(Fixture, connection.execute(_CURRENT, span | {"cameras": list(camera_ids)}))


def of_camera(connection: Connection, camera_id: int) -> list[Fixture]:
    return all_rows(Fixture, connection.execute(_FIXTURES.where(fixtures.c.camera_id == camera_id)))


def add(connection: Connection, fixture: Fixture) -> int:
    """Returns the id that the database gives it."""
    values = {name: value for name, value in vars(fixture).items() if name != "id"}
    return int(connection.execute(_ADD, values).scalar_one())


def mark(connection: Connection, model_id: int, sightings: Sequence[tuple[Sighting, int]]) -> None:
    """Each sighting, which is stored already, comes with the fixture that it is."""
    if rows := [{"capture": s.capture_id, "model": model_id, "n": s.number, "fixture_id": f} for s, f in sightings]:
        connection.execute(_MARK, rows)


def count_sightings(connection: Connection, sightings: Sequence[tuple[Sighting, int]]) -> None:
    """Add each sighting to its fixture's number of sightings and to the span in which it was seen."""
    by_fixture = defaultdict(list)
    for sighting, fixture_id in sightings:
        by_fixture[fixture_id].append(sighting)
    rows = []
    for fixture_id, own in by_fixture.items():
        times, counted = [seen.captured_at for seen in own], sum(bool(seen.counted_as) for seen in own)
        rows.append({"fixture": fixture_id, "first": min(times), "last": max(times), "counted": counted})
    if rows:
        connection.execute(_SEEN, rows)


def uncount_sightings(connection: Connection, model_id: int, capture_ids: Sequence[int]) -> None:
    """Before frames are analysed again, so that their sightings are not added twice."""
    counted = (faces.c.capture_id.in_(capture_ids), faces.c.model_id == model_id, faces.c.counted_as.is_not(None))
    query = sa.select(faces.c.fixture_id, sa.func.count()).where(*counted, faces.c.fixture_id.is_not(None))
    for fixture_id, number in connection.execute(query.group_by(faces.c.fixture_id)).all():
        connection.execute(
            sa.update(fixtures).where(fixtures.c.id == fixture_id).values(sightings=fixtures.c.sightings - number)
        )


def listed(connection: Connection, camera_id: int | None = None) -> list[Fixture]:
    """The counting model's fixtures that have ever passed for a face."""
    query = _FIXTURES.join(cameras).join(models).where(models.c.counting, fixtures.c.sightings > 0)
    chosen = sa.true() if camera_id is None else fixtures.c.camera_id == camera_id
    return all_rows(Fixture, connection.execute(query.where(chosen).order_by(cameras.c.name, fixtures.c.id)))


def set_ignored(connection: Connection, fixture_id: int, ignored: bool) -> int | None:
    """Returns the fixture's camera, or None where there is no such fixture."""
    update = sa.update(fixtures).where(fixtures.c.id == fixture_id).values(ignored=ignored)
    return connection.scalars(update.returning(fixtures.c.camera_id)).first()
