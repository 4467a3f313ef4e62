"""Reads counts from faces, and writes the hourly and daily totals."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from storage.database import Connection, Record, upsert
from storage.faces import EXCLUSION
from storage.schema import Time, analyses, camera_states, captures, daily_counts, faces, hourly_counts, recounts

Span = tuple[int, datetime, datetime]  # a camera, a first instant, and the instant after the last
Rows = Sequence[Mapping[str, Any]]
state, given = camera_states.c, sa.bindparam
CLASSES = {"masked": "mask", "unmasked": "no_mask", "unsure": "unsure"}
AT_ONCE = 32  # terms in one query: each length is compiled once


def timezones(connection: Connection, camera_ids: Collection[int]) -> dict[int, str | None]:
    rows = connection.execute(sa.select(state.camera_id, state.timezone).where(state.camera_id.in_(camera_ids)))
    return {row.camera_id: row.timezone for row in rows}


def out_of_date(connection: Connection) -> Sequence[int]:
    """The cameras whose time zone, zones or fixtures have changed since they were last rebuilt."""
    moved = sa.select(state.camera_id).where(state.timezone.is_distinct_from(state.wanted_timezone))
    return connection.scalars(sa.union(moved, sa.select(recounts.c.camera_id))).all()


def reset(connection: Connection, camera_id: int) -> Sequence[int]:
    """Drop the camera's totals and take up its wanted zone. Returns the models that have analysed its frames."""
    wanted = sa.update(camera_states).where(state.camera_id == camera_id).values(timezone=state.wanted_timezone)
    connection.execute(wanted)
    for table in (recounts, hourly_counts, daily_counts):
        connection.execute(sa.delete(table).where(table.c.camera_id == camera_id))
    used = sa.select(analyses.c.model_id).join(captures).where(captures.c.camera_id == camera_id).distinct()
    return connection.scalars(used).all()


def frame_counts(connection: Connection, model_id: int, spans: Sequence[Span]) -> Iterator[Record]:
    """For each analysed frame in spans that do not overlap: camera, time, spacing, and its faces by class.

    A span's frames come together and in order.
    """
    for some in _batches(spans):
        yield from connection.execute(_frame_counts(len(some)), _values(model_id, some))


def hours(connection: Connection, model_id: int, days: Sequence[tuple[int, date]]) -> Iterator[Record]:
    for some in _batches(days):
        yield from connection.execute(_hours(len(some)), _values(model_id, some))


def save_hours(connection: Connection, rows: Rows) -> None:
    upsert(connection, hourly_counts, rows)


def save_days(connection: Connection, rows: Rows) -> None:
    upsert(connection, daily_counts, rows)


@lru_cache(AT_ONCE)
def _frame_counts(spans: int) -> sa.Select[*tuple[Any, ...]]:
    within = (
        sa.and_(
            captures.c.camera_id == given(f"v{n}_0"),
            captures.c.captured_at >= given(f"v{n}_1", type_=Time),
            captures.c.captured_at < given(f"v{n}_2", type_=Time),
        )
        for n in range(spans)
    )
    own = sa.and_(faces.c.capture_id == analyses.c.capture_id, faces.c.model_id == analyses.c.model_id)
    counts = (sa.func.count().filter(faces.c.counted_as == kind).label(name) for name, kind in CLASSES.items())
    return (
        sa.select(captures.c.camera_id, captures.c.captured_at, captures.c.spacing, *counts)
        .join(analyses, sa.and_(analyses.c.capture_id == captures.c.id, analyses.c.model_id == given("model")))
        .outerjoin(faces, sa.and_(own, faces.c.counted_as.is_not(None), EXCLUSION.is_(None)))
        .where(sa.or_(*within))
        .group_by(captures.c.camera_id, captures.c.captured_at, captures.c.id)
        .order_by(captures.c.camera_id, captures.c.captured_at, captures.c.id)
    )


@lru_cache(AT_ONCE)
def _hours(days: int) -> sa.Select[*tuple[Any, ...]]:
    row = hourly_counts.c
    within = (
        sa.and_(row.camera_id == given(f"v{n}_0"), row.model_id == given("model"), row.day == given(f"v{n}_1"))
        for n in range(days)
    )
    columns = (row.camera_id, row.day, row.spacing, row.frames, row.masked, row.unmasked, row.unsure)
    return sa.select(*columns).where(sa.or_(*within)).order_by(row.hour)


def _batches(terms: Sequence[tuple[Any, ...]]) -> Iterator[Sequence[tuple[Any, ...]]]:
    return (terms[first : first + AT_ONCE] for first in range(0, len(terms), AT_ONCE))


def _values(model_id: int, terms: Sequence[tuple[Any, ...]]) -> dict[str, Any]:
    return {"model": model_id} | {f"v{n}_{k}": value for n, term in enumerate(terms) for k, value in enumerate(term)}
