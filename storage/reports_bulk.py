"""Reads many cameras' totals as arrays of integers, one array a column.

The database gathers each column's values. Fetched as rows, three million camera-days would take ten times as long.
"""

import json
import sys
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import sqlalchemy as sa

from storage import exclusions
from storage.database import Connection
from storage.reports import Selection, selected_totals
from storage.schema import Time, cameras, daily_counts, hourly_counts

# Effort measures how long a camera was watched. Its unit is a tenth of a frame at the default interval, which puts
# an archive's days and scheduled days on one scale.
EFFORT_OF_A_DAY, EFFORT_OF_A_FRAME = 1920, 10
NULLABLE = ("people", "face_width_tenths")
JULIAN_DAY_OF_1970 = 2440587.5


@dataclass(frozen=True)
class PeriodTotals:
    """The cameras of one region in one period."""

    region: str | None
    period: date
    camera_ids: Sequence[int]
    arrays: Mapping[str, Sequence[int]]
    """By the name of the count, with one entry a camera. An entry is -1 where the count is NULL."""
    sums: Mapping[str, int | None]


@dataclass(frozen=True)
class HourlyTotals:
    """Some of one camera's hours."""

    camera_id: int
    starts: Sequence[int]
    """In minutes since 1970."""
    arrays: Mapping[str, Sequence[int]]
    """By the name of the count, with one entry an hour. An entry is -1 where the count is NULL."""


def period_totals(
    connection: Connection,
    selection: Selection,
    by: str,
    arrays: Sequence[str],
    sums: Sequence[str] = (),
    by_region: bool = False,
) -> Iterator[PeriodTotals]:
    """One object for each period, or for each region and period, in no order.

    The names of counts are those of the totals' columns, `effort` and `face_width_tenths`. Each array takes time.
    """
    postgres, table = connection.dialect.name == "postgresql", hourly_counts if by == "hour" else daily_counts
    # The test for exclusions keeps PostgreSQL from scanning in parallel, so a study that has none does without it.
    chosen = selected_totals(table, selection, exclusions.any_exist(connection))
    cells = _camera_periods(table, by, [*arrays, *sums], postgres).where(*chosen).subquery()
    keys = [cells.c.period, cameras.c.region] if by_region else [cells.c.period]
    query = sa.select(
        cameras.c.region if by_region else sa.null(),
        cells.c.period,
        *(_gather(cells.c[name], postgres) for name in ("camera_id", *arrays)),
        *(sa.cast(sa.func.sum(cells.c[name]), sa.BigInteger) for name in sums),
    ).select_from(cells.join(cameras, cameras.c.id == cells.c.camera_id) if by_region else cells)
    _tune(connection)
    options = {"yield_per": 100} if by == "hour" else {}
    with connection.execute(query.group_by(*keys), execution_options=options) as found:
        for region, period, ids, *columns in found:
            by_camera = dict(zip(arrays, map(_as_array, columns[: len(arrays)]), strict=True))
            added_up = dict(zip(sums, columns[len(arrays) :], strict=True))
            yield PeriodTotals(region, period, _as_array(ids), by_camera, added_up)


def hourly_totals(
    connection: Connection, model_id: int, wanted: Mapping[tuple[date, ...], list[int]], arrays: Sequence[str]
) -> Iterator[HourlyTotals]:
    """`wanted` maps a set of days to the cameras whose hours are read on those days."""
    postgres, row = connection.dialect.name == "postgresql", hourly_counts.c
    columns = (_minutes_since_1970(row.hour, postgres), *(row[name] for name in arrays))
    query = sa.select(row.camera_id, *(_gather(column, postgres) for column in columns)).group_by(row.camera_id)
    _tune(connection)
    for days, ids in wanted.items():
        chosen = (*selected_totals(hourly_counts, Selection(model_id, tuple(ids))), row.day.in_(days))
        for camera_id, starts, *found in connection.execute(query.where(*chosen)):
            yield HourlyTotals(camera_id, _as_array(starts), dict(zip(arrays, map(_as_array, found), strict=True)))


def _tune(connection: Connection) -> None:
    """With the default 4 MB, PostgreSQL sorts every camera-day on disk. Its JIT compiler costs more than it saves."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL work_mem = '256MB'; SET LOCAL jit = off")


def _camera_periods(table: sa.Table, by: str, names: Sequence[str], postgres: bool) -> sa.Select[*tuple[Any, ...]]:
    """One row for each camera and period."""
    period = _period_start(by, postgres).label("period")
    values = (_count(table, name, added_up=by != "day").label(name) for name in dict.fromkeys(names))
    query = sa.select(table.c.camera_id, period, *values)
    return query if by == "day" else query.group_by(table.c.camera_id, period)


def _count(table: sa.Table, name: str, *, added_up: bool) -> sa.ColumnElement[Any]:
    row = table.c
    if name == "face_width_tenths":
        width: sa.ColumnElement[Any] = row.face_width
        if added_up:  # Over a camera's week or month, it is the mean of the days' medians, weighted by sightings.
            sightings = row.masked + row.unmasked
            known = sa.func.sum(sightings).filter(width.is_not(None))
            width = sa.func.sum(width * sightings) / sa.func.nullif(known, 0, type_=sa.Float)
        return sa.cast(sa.func.round(width * 10), sa.Integer)
    value = row.frames * EFFORT_OF_A_FRAME if name == "effort" else row[name]
    if name == "effort" and table is daily_counts:
        # A day with a schedule counts by the share of it that was kept, rounded up, whatever its interval.
        value = sa.func.coalesce((row.frames * EFFORT_OF_A_DAY - 1) // row.frames_expected + 1, value)
    return sa.cast(sa.func.sum(value), sa.Integer) if added_up else value


def _period_start(by: str, postgres: bool) -> sa.ColumnElement[Any]:
    day, hour = daily_counts.c.day, hourly_counts.c.hour
    if by == "day":
        return day
    if by == "hour":
        # In a zone that is half an hour off UTC, a local hour joins the UTC hour in which it starts.
        floor = sa.func.date_trunc("hour", hour, "UTC") if postgres else sa.func.strftime("%Y-%m-%d %H:00:00", hour)
        return sa.type_coerce(floor, Time)
    if postgres:
        return sa.cast(sa.func.date_trunc(by, sa.cast(day, sa.DateTime)), sa.Date)
    return sa.func.date(day, *(("-6 days", "weekday 1") if by == "week" else ("start of month",)), type_=sa.Date)


def _minutes_since_1970(moment: sa.ColumnElement[Any], postgres: bool) -> sa.ColumnElement[int]:
    # SQLAlchemy's portable `extract("epoch", ...)` takes several times as long on both databases.
    if postgres:
        minutes = sa.func.date_part("epoch", moment) / 60.0
    else:
        minutes = (sa.func.julianday(moment) - JULIAN_DAY_OF_1970) * 1440
    return sa.cast(sa.func.round(minutes), sa.Integer)


def _gather(column: sa.ColumnElement[Any], postgres: bool) -> sa.ColumnElement[Any]:
    """An aggregate of a group's integers. A query's aggregates all take rows in one order.

    PostgreSQL sends them in binary, because psycopg2 makes a Python object of each element of an `array_agg`.
    """
    if getattr(column, "name", None) in NULLABLE:
        column = sa.func.coalesce(column, sa.literal_column("-1"))
    if postgres:
        return sa.func.string_agg(sa.func.int4send(column), sa.literal_column("''::bytea"))
    return sa.func.json_group_array(column)


def _as_array(gathered: str | memoryview) -> Sequence[int]:
    if isinstance(gathered, str):
        return array("i", json.loads(gathered))
    numbers = array("i", bytes(gathered))
    if sys.byteorder == "little":
        numbers.byteswap()  # PostgreSQL's binary format is big-endian.
    return numbers
