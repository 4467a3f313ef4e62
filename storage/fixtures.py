"""Fixtures, and which sightings are theirs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import bindparam

from storage import bulk
from storage.database import Connection
from storage.rows import all_rows
from storage.schema import Time, cameras, faces, fixtures, models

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


class Fixture(NamedTuple):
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


_FIRST, _LAST = fixtures.c.first_seen_at, fixtures.c.last_seen_at
_FIXTURES = sa.select(*(column.label(column.key) for column in fixtures.c))
_SEEN_BETWEEN = sa.and_(bindparam("after", type_=Time) < _LAST, bindparam("before", type_=Time) > _FIRST)
_IS_CURRENT = (
    fixtures.c.camera_id.in_(bindparam("cameras", expanding=True)),
    sa.or_(_SEEN_BETWEEN, ~fixtures.c.ignored),
)
_CURRENT = _FIXTURES.where(*_IS_CURRENT).order_by(fixtures.c.id)
_CURRENT_VERDICTS = sa.select(fixtures.c.id, fixtures.c.ignored).where(*_IS_CURRENT)
_ADD = sa.insert(fixtures).returning(fixtures.c.id)
_MARK = sa.update(faces).where(
    faces.c.capture_id == bindparam("capture"), faces.c.model_id == bindparam("model"), faces.c.number == bindparam("n")
)


def current(connection: Connection, camera_ids: Collection[int], times: Collection[datetime]) -> list[Fixture]:
    """Every model's fixtures that were seen around these times, and those that a user has overruled."""
    return all_rows(Fixture, connection.execute(_CURRENT, _around(camera_ids, times)))


def current_verdicts(
    connection: Connection, camera_ids: Collection[int], times: Collection[datetime]
) -> dict[int, bool]:
    """The ids of the `current` fixtures, and whether each is ignored."""
    return dict(connection.execute(_CURRENT_VERDICTS, _around(camera_ids, times)).all())


def _around(camera_ids: Collection[int], times: Collection[datetime]) -> dict[str, Any]:
    return {"cameras": list(camera_ids), "after": min(times) - FORGET_AFTER, "before": max(times) + FORGET_AFTER}


def of_camera(connection: Connection, camera_id: int) -> list[Fixture]:
    return all_rows(Fixture, connection.execute(_FIXTURES.where(fixtures.c.camera_id == camera_id)))


def add(connection: Connection, fixture: Fixture) -> int:
    """Returns the id that the database gives it."""
    values = {name: value for name, value in fixture._asdict().items() if name != "id"}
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
        rows.append((fixture_id, counted, min(times), max(times)))
    bulk.update(connection, fixtures, ("id", "sightings", "first_seen_at", "last_seen_at"), rows, _seen_again)


def _seen_again(new: bulk.Given) -> sa.Update:
    first, last = new["first_seen_at"], new["last_seen_at"]
    return (
        sa.update(fixtures)
        .where(fixtures.c.id == new["id"])
        .values(sightings=fixtures.c.sightings + new["sightings"])
        .values(first_seen_at=sa.case((first < _FIRST, first), else_=_FIRST))
        .values(last_seen_at=sa.case((last > _LAST, last), else_=_LAST))
    )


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
