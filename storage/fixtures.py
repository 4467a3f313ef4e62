"""Fixtures, and the earlier sightings that they are recognised from. Rows here begin with a box and its look."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.database import Connection, Record
from storage.schema import CORNERS, STORED, Time, analyses, cameras, captures, faces, fixtures, models

# Counted in frames, not days, so that neither a long study nor a dense archive makes a search slower.
RECENT_FRAMES, NEXT_FRAMES, RECENT_SIGHTINGS = 48, 1, 300
EARLIER_FRAMES, LATER_FRAMES = 2400, 200
FORGET_AFTER = timedelta(days=14)  # or every car that ever parked would be looked for in every frame

given = sa.bindparam


class View(NamedTuple):
    """Frames whose places can be compared."""

    camera_id: int
    model_id: int
    width: int
    height: int


def _frames(count: int, *, later: bool = False) -> sa.Subquery:
    time, at = captures.c.captured_at, given("at", type_=Time)
    near = sa.select(captures.c.id, time).where(captures.c.camera_id == given("camera_id"), STORED)
    return (
        near.where(time > at if later else time <= at).order_by(time if later else time.desc()).limit(count).subquery()
    )


def _sightings(frames: sa.Subquery) -> sa.Select[*tuple[Any, ...]]:
    return (
        sa.select(*faces.c[CORNERS], faces.c.look, faces.c.capture_id, faces.c.number, faces.c.counted_as)
        .add_columns(frames.c.captured_at)
        .select_from(frames)
        .join(analyses, analyses.c.capture_id == frames.c.id)
        .join(faces)
        .where(*(analyses.c[name] == given(name) for name in ("model_id", "width", "height")))
        .where(faces.c.fixture_id.is_(None), faces.c.look.is_not(None))
    )


# The next frame counts as recent too, for frames that are analysed out of order.
_AROUND = sa.union_all(*(sa.select(part) for part in (_frames(RECENT_FRAMES), _frames(NEXT_FRAMES, later=True))))
_OTHERS = _sightings(_AROUND.subquery()).where(faces.c.capture_id != given("but"))
_RECENT = _OTHERS.order_by(sa.desc("captured_at")).limit(RECENT_SIGHTINGS)
_OVERLAPS = (faces.c.x1 < given("x2"), faces.c.x2 > given("x1"), faces.c.y1 < given("y2"), faces.c.y2 > given("y1"))
_AT = sa.union_all(
    _sightings(_frames(EARLIER_FRAMES)).where(*_OVERLAPS),
    _sightings(_frames(LATER_FRAMES, later=True)).where(*_OVERLAPS),
)
_AT_TIME, _FIRST, _LAST = given("at", type_=Time), fixtures.c.first_seen_at, fixtures.c.last_seen_at
_CURRENT = (
    sa.select(*fixtures.c[(*CORNERS, "look", "id", "ignored", *View._fields)])
    .where(fixtures.c.camera_id.in_(given("cameras", expanding=True)))
    .where(
        sa.or_(sa.and_(given("after", type_=Time) < _LAST, given("before", type_=Time) > _FIRST), ~fixtures.c.ignored)
    )
    .order_by(fixtures.c.id)
)
_ADD = sa.insert(fixtures).returning(fixtures.c.id)
_SEEN = (
    sa.update(fixtures)
    .where(fixtures.c.id == given("fixture"))
    .values(sightings=fixtures.c.sightings + given("counted"))
    .values(first_seen_at=sa.case((_FIRST > _AT_TIME, _AT_TIME), else_=_FIRST))
    .values(last_seen_at=sa.case((_LAST < _AT_TIME, _AT_TIME), else_=_LAST))
)


def recent_sightings(connection: Connection, view: View, at: datetime, *, but: int) -> Sequence[Record]:
    """Faces and candidates that belong to no fixture, newest first, in every capture but that one."""
    return connection.execute(_RECENT, {**view._asdict(), "at": at, "but": but}).all()


def sightings_at(connection: Connection, view: View, at: datetime, box: Sequence[float]) -> Sequence[Record]:
    return connection.execute(_AT, {**view._asdict(), "at": at, **dict(zip(CORNERS, box, strict=True))}).all()


def frame_before(connection: Connection, view: View, at: datetime) -> str | None:
    """The key of the camera's last stored frame up to that time."""
    query = sa.select(captures.c.frame_key).where(captures.c.camera_id == view.camera_id, captures.c.captured_at <= at)
    return connection.scalars(query.where(STORED).order_by(captures.c.captured_at.desc()).limit(1)).first()


def of_views(connection: Connection, views: Collection[View], times: Collection[datetime]) -> dict[View, list[Record]]:
    """Those seen around these times, and those that a user has overruled."""
    found = defaultdict(list)
    span = {"after": min(times) - FORGET_AFTER, "before": max(times) + FORGET_AFTER}
    for row in connection.execute(_CURRENT, span | {"cameras": list({view.camera_id for view in views})}):
        found[View(*row[-4:])].append(row)
    return found


def add(connection: Connection, view: View, box: Sequence[float], look: bytes, at: datetime, *, ignored: bool) -> int:
    values = view._asdict() | dict(zip(CORNERS, box, strict=True)) | {"first_seen_at": at, "last_seen_at": at}
    return int(connection.execute(_ADD, values | {"look": look, "sightings": 0, "ignored": ignored}).scalar_one())


def mark(connection: Connection, model_id: int, fixture_id: int, sightings: Sequence[Record]) -> None:
    one = (faces.c.capture_id == given("capture"), faces.c.model_id == model_id, faces.c.number == given("face"))
    rows = [{"capture": sighting.capture_id, "face": sighting.number} for sighting in sightings]
    connection.execute(sa.update(faces).where(*one).values(fixture_id=fixture_id), rows)


def note_sightings(connection: Connection, sightings: Sequence[tuple[int, datetime, bool]]) -> None:
    """Each is a fixture, when it was seen, and whether it passed the counting threshold."""
    if sightings:
        connection.execute(_SEEN, [{"fixture": f, "at": at, "counted": int(counted)} for f, at, counted in sightings])


def forget_sightings(connection: Connection, model_id: int, capture_ids: Sequence[int]) -> None:
    """Before frames are analysed again."""
    counted = (faces.c.capture_id.in_(capture_ids), faces.c.model_id == model_id, faces.c.counted_as.is_not(None))
    for fixture_id in connection.scalars(
        sa.select(faces.c.fixture_id).where(*counted, faces.c.fixture_id.is_not(None))
    ).all():
        connection.execute(
            sa.update(fixtures).where(fixtures.c.id == fixture_id).values(sightings=fixtures.c.sightings - 1)
        )


def listed(connection: Connection, camera_id: int | None = None) -> Sequence[Record]:
    """The counting model's fixtures that have ever passed for a face."""
    query = sa.select(fixtures, cameras.c.name.label("camera")).join(cameras).join(models).where(models.c.counting)
    chosen = sa.true() if camera_id is None else fixtures.c.camera_id == camera_id
    return connection.execute(
        query.where(chosen, fixtures.c.sightings > 0).order_by(cameras.c.name, fixtures.c.id)
    ).all()


def set_ignored(connection: Connection, fixture_id: int, ignored: bool) -> int | None:
    """Returns the fixture's camera, or None where there is no such fixture."""
    update = sa.update(fixtures).where(fixtures.c.id == fixture_id).values(ignored=ignored)
    return connection.scalars(update.returning(fixtures.c.camera_id)).first()
