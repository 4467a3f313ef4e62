"""Stored frames in a seeded random order, for labelling."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from storage.database import Connection
from storage.faces import EXCLUSION
from storage.rows import all_rows
from storage.schema import CORNERS, STORED, analyses, captures, faces

PRIME = 2**31 - 1
DEGREE = 4
FIRST_READ, GROWTH = 4096, 8
"""About how many frames the first query reads, and how many times more each later one does."""
_COUNTED_FACE = faces.c.counted_as.in_(("mask", "no_mask", "unsure"))


class SampledFrame(NamedTuple):
    id: int
    camera_id: int
    captured_at: datetime
    frame_key: str
    width: int
    height: int


class CountedFace(NamedTuple):
    capture_id: int
    x1: float
    y1: float
    x2: float
    y2: float
    counted_as: str


def in_random_order(
    connection: Connection,
    model_id: int,
    camera_ids: Collection[int] | None,
    span: tuple[datetime | None, datetime | None],
    seed: str,
    *,
    with_faces: bool,
) -> Iterator[SampledFrame]:
    """The stored frames that the model analysed. A frame's sort key depends on its id and the seed alone.

    So the order is the same on both databases, and frames that arrive later do not reshuffle the earlier ones.
    """
    sort_key = random_key(seed)
    columns = (*captures.c["id", "camera_id", "captured_at", "frame_key"], *analyses.c["width", "height"])
    query = sa.select(*columns).join_from(captures, analyses).where(STORED, analyses.c.model_id == model_id)
    if camera_ids is not None:
        query = query.where(captures.c.camera_id.in_(camera_ids))
    if span[0]:
        query = query.where(captures.c.captured_at >= span[0])
    if span[1]:
        query = query.where(captures.c.captured_at < span[1])
    if with_faces:
        its_faces = sa.exists().where(faces.c.capture_id == captures.c.id, faces.c.model_id == model_id)
        query = query.where(its_faces.where(_COUNTED_FACE, EXCLUSION.is_(None)).correlate_except(faces))
    # Reading ever wider bands of sort keys spares the database from sorting the whole study.
    newest = connection.scalar(sa.select(sa.func.max(captures.c.id))) or 1
    start, end = 0, min(PRIME * FIRST_READ // newest + 1, PRIME)
    while start < PRIME:
        band = query.where(sort_key < end, sort_key >= start).order_by(sort_key, captures.c.id)
        yield from all_rows(SampledFrame, connection.execute(band))
        start, end = end, min(end * GROWTH, PRIME)


def counted_faces(connection: Connection, model_id: int, capture_ids: Collection[int]) -> dict[int, list[CountedFace]]:
    """By frame, the faces over the counting threshold, fixtures aside. A frame is labelled whole, zones or not."""
    query = (
        sa.select(*faces.c[("capture_id", *CORNERS, "counted_as")])
        .select_from(faces.join(analyses).join(captures))
        .where(faces.c.model_id == model_id, faces.c.capture_id.in_(capture_ids), _COUNTED_FACE)
        .where(EXCLUSION.is_distinct_from("fixture"))
    )
    found = defaultdict(list)
    for face in all_rows(CountedFace, connection.execute(query.order_by(faces.c.capture_id, faces.c.number))):
        found[face.capture_id].append(face)
    return found


def random_key(seed: str) -> sa.ColumnElement[int]:
    """A random polynomial of the id, modulo a prime: uniform, and independent between any five frames."""
    rng = random.Random(seed)
    sort_key: sa.ColumnElement[int] = sa.literal(rng.randrange(PRIME), sa.BigInteger)
    for _ in range(DEGREE):
        sort_key = (sort_key * (captures.c.id % PRIME) + rng.randrange(PRIME)) % PRIME
    return sort_key
