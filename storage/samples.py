"""Stored frames in a seeded random order, for labelling."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime

import sqlalchemy as sa

from storage.database import Connection, Record
from storage.faces import EXCLUSION
from storage.schema import CORNERS, STORED, analyses, captures, faces

PRIME = 2**31 - 1
DEGREE = 4
FIRST_READ, GROWTH = 4096, 8
_FOUND = sa.and_(faces.c.counted_as.is_not(None), EXCLUSION.is_distinct_from("fixture"))


def in_random_order(
    connection: Connection,
    model_id: int,
    camera_ids: Collection[int] | None,
    span: tuple[datetime | None, datetime | None],
    seed: str,
    *,
    with_faces: bool,
) -> Iterator[Record]:
    """The stored frames that the model analysed. A frame's place depends on its id and the seed alone.

    So the order is the same on both databases, and frames that arrive later do not reshuffle the earlier ones.
    """
    place = _place(seed)
    columns = (*captures.c["id", "camera_id", "captured_at", "frame_key"], *analyses.c["width", "height"])
    query = sa.select(*columns).join_from(captures, analyses).where(STORED, analyses.c.model_id == model_id)
    if camera_ids is not None:
        query = query.where(captures.c.camera_id.in_(camera_ids))
    if span[0]:
        query = query.where(captures.c.captured_at >= span[0])
    if span[1]:
        query = query.where(captures.c.captured_at < span[1])
    if with_faces:
        own = sa.exists().where(faces.c.capture_id == captures.c.id, faces.c.model_id == model_id)
        query = query.where(own.where(faces.c.counted_as.is_not(None), EXCLUSION.is_(None)).correlate_except(faces))
    # Bands of places, each wider than the last, spare the database sorting the whole study.
    newest = connection.scalar(sa.select(sa.func.max(captures.c.id))) or 1
    start, end = 0, min(PRIME * FIRST_READ // newest + 1, PRIME)
    while start < PRIME:
        yield from connection.execute(query.where(place < end, place >= start).order_by(place, captures.c.id)).all()
        start, end = end, min(end * GROWTH, PRIME)


def found_faces(connection: Connection, model_id: int, capture_ids: Collection[int]) -> dict[int, list[Record]]:
    """By frame, the faces over the counting threshold, fixtures aside. A frame is labelled whole, zones or not."""
    query = (
        sa.select(*faces.c[("capture_id", *CORNERS, "counted_as")])
        .select_from(faces.join(analyses).join(captures))
        .where(faces.c.model_id == model_id, faces.c.capture_id.in_(capture_ids), _FOUND)
    )
    found = defaultdict(list)
    for face in connection.execute(query.order_by(faces.c.capture_id, faces.c.number)):
        found[face.capture_id].append(face)
    return found


def _place(seed: str) -> sa.ColumnElement[int]:
    """A random polynomial of the id, modulo a prime: uniform, and independent between any five frames."""
    chance = random.Random(seed)
    place: sa.ColumnElement[int] = sa.literal(chance.randrange(PRIME), sa.BigInteger)
    for _ in range(DEGREE):
        place = (place * (captures.c.id % PRIME) + chance.randrange(PRIME)) % PRIME
    return place
