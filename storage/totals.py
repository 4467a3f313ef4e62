"""Reads counts from faces, and writes the hourly and daily totals."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple, NotRequired, TypedDict

import sqlalchemy as sa
from sqlalchemy import bindparam

from storage import bulk
from storage.corrections import CorrectedCells
from storage.database import Connection
from storage.faces import EXCLUSION
from storage.rows import iter_rows
from storage.schema import Time, analyses, camera_states, captures, daily_counts, faces, hourly_counts, recounts

state = camera_states.c
CLASSES = {"masked": "mask", "unmasked": "no_mask", "unsure": "unsure"}
AT_ONCE = 32  # terms in one query: each length is compiled once


class Span(NamedTuple):
    camera_id: int
    start: datetime
    end: datetime  # the instant after the last


class FrameCounts(NamedTuple):
    """One analysed frame, without its fixtures and what lies outside its camera's zones."""

    camera_id: int
    captured_at: datetime
    spacing: float | None
    light: str | None
    masked: int
    unmasked: int
    unsure: int
    heads: int
    widths: str | None

    @property
    def face_widths(self) -> list[float]:
        """Of the masked and unmasked faces, in pixels."""
        return [int(tenths) / 10 for tenths in self.widths.split(",")] if self.widths else []


class HourCounts(NamedTuple):
    camera_id: int
    day: date
    spacing: float | None
    frames: int
    masked: int
    unmasked: int
    unsure: int
    people: int | None
    face_width: float | None
    too_small: int
    too_dark: int


class _Totals(TypedDict):
    camera_id: int
    model_id: int
    day: date
    frames: int
    masked: int
    unmasked: int
    unsure: int
    people: NotRequired[int | None]
    face_width: NotRequired[float | None]
    too_small: NotRequired[int]
    too_dark: NotRequired[int]


class HourRow(_Totals):
    hour: datetime
    spacing: NotRequired[float | None]


class DayRow(_Totals, CorrectedCells):
    frames_expected: int | None
    rate_low: float | None
    rate_high: float | None
    reliable: bool
    why_unreliable: NotRequired[str | None]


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


def frame_counts(connection: Connection, model_id: int, spans: Sequence[Span]) -> Iterator[FrameCounts]:
    """The spans must not overlap. A span's frames come together and in order."""
    for some in _batches(spans):
        yield from iter_rows(FrameCounts, connection.execute(_frame_counts(len(some)), _values(model_id, some)))


def hours(connection: Connection, model_id: int, days: Sequence[tuple[int, date]]) -> Iterator[HourCounts]:
    """Each of `days` is a camera and a day."""
    for some in _batches(days):
        yield from iter_rows(HourCounts, connection.execute(_hours(len(some)), _values(model_id, some)))


def save_hours(connection: Connection, rows: Sequence[HourRow]) -> None:
    bulk.upsert(connection, hourly_counts, rows)


def save_days(connection: Connection, rows: Sequence[DayRow]) -> None:
    bulk.upsert(connection, daily_counts, rows)


@lru_cache(AT_ONCE)
def _frame_counts(spans: int) -> sa.Select[*tuple[Any, ...]]:
    within = (
        sa.and_(
            captures.c.camera_id == bindparam(f"v{n}_0"),
            captures.c.captured_at >= bindparam(f"v{n}_1", type_=Time),
            captures.c.captured_at < bindparam(f"v{n}_2", type_=Time),
        )
        for n in range(spans)
    )
    own = sa.and_(faces.c.capture_id == analyses.c.capture_id, faces.c.model_id == analyses.c.model_id)
    counts = (sa.func.count().filter(faces.c.counted_as == kind).label(name) for name, kind in CLASSES.items())
    # SQLite has neither a median nor arrays, so a frame's widths come back as a list in text.
    tenths = sa.cast(sa.cast(sa.func.round((faces.c.x2 - faces.c.x1) * 10), sa.Integer), sa.Text)
    in_rate = sa.or_(faces.c.counted_as == CLASSES["masked"], faces.c.counted_as == CLASSES["unmasked"])
    order = (captures.c.camera_id, captures.c.captured_at, captures.c.id)
    return (
        sa.select(captures.c.camera_id, captures.c.captured_at, captures.c.spacing, analyses.c.light, *counts)
        .add_columns(sa.func.count(faces.c.counted_as).label("heads"))
        .add_columns(sa.func.aggregate_strings(tenths, ",").filter(in_rate).label("widths"))
        .join(analyses, sa.and_(analyses.c.capture_id == captures.c.id, analyses.c.model_id == bindparam("model")))
        .outerjoin(faces, sa.and_(own, faces.c.counted_as.is_not(None), EXCLUSION.is_(None)))
        .where(sa.or_(*within))
        .group_by(*order, analyses.c.light)
        .order_by(*order)
    )


@lru_cache(AT_ONCE)
def _hours(days: int) -> sa.Select[*tuple[Any, ...]]:
    row = hourly_counts.c
    within = (
        sa.and_(
            row.camera_id == bindparam(f"v{n}_0"), row.model_id == bindparam("model"), row.day == bindparam(f"v{n}_1")
        )
        for n in range(days)
    )
    return sa.select(*row[HourCounts._fields]).where(sa.or_(*within)).order_by(row.hour)


def _batches(terms: Sequence[tuple[Any, ...]]) -> Iterator[Sequence[tuple[Any, ...]]]:
    return (terms[first : first + AT_ONCE] for first in range(0, len(terms), AT_ONCE))


def _values(model_id: int, terms: Sequence[tuple[Any, ...]]) -> dict[str, Any]:
    return {"model": model_id} | {f"v{n}_{k}": value for n, term in enumerate(terms) for k, value in enumerate(term)}
