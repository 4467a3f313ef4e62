"""Read-only queries of the totals, for rates and trends."""

import json
import sys
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage import facts, models
from storage.database import Connection, Record
from storage.schema import COUNTS, Time, camera_states, cameras, daily_counts, hourly_counts

# Tenths of the default schedule's frames, so that an archive's days and fetched days are on one scale.
EFFORT_OF_A_DAY, EFFORT_OF_A_FRAME = 1920, 10
JULIAN_1970 = 2440587.5


@dataclass(frozen=True)
class Selection:
    """Which totals to read. No cameras, or no regions, means all of them; days are local and inclusive."""

    model_id: int
    camera_ids: tuple[int, ...] = ()
    regions: tuple[str, ...] = ()
    first: date | None = None
    last: date | None = None


class Pool(NamedTuple):
    """The cameras of one region in one period. The last four fields hold one entry a camera."""

    region: str | None
    period: date
    frames: int
    unsure: int
    camera_ids: Sequence[int]
    efforts: Sequence[int]
    """Frames, but in proportion to the time watched where a day has a schedule, whatever its interval."""
    masked: Sequence[int]
    unmasked: Sequence[int]


class Hours(NamedTuple):
    """Some of one camera's hours, one entry each."""

    camera_id: int
    starts: Sequence[int]
    """In minutes since 1970."""
    frames: Sequence[int]
    masked: Sequence[int]
    unmasked: Sequence[int]


def list_models(connection: Connection) -> Sequence[Record]:
    """The counting model first."""
    return sorted(models.every(connection), key=lambda model: not model.counting)


def camera_ids(connection: Connection, names: Sequence[str] | None = None) -> dict[str, int]:
    query = sa.select(cameras.c.name, cameras.c.id)
    found = connection.execute(query if names is None else query.where(cameras.c.name.in_(names)))
    return {camera.name: camera.id for camera in found}


def list_regions(connection: Connection) -> list[str]:
    return sorted(filter(None, connection.scalars(sa.select(cameras.c.region).distinct())))


def is_simulated(connection: Connection) -> bool:
    return facts.get(connection, "simulated") is not None


def selected_cameras(connection: Connection, selection: Selection) -> list[Record]:
    """Id, name, region and the zone that the totals are grouped by, in order of name."""
    query = sa.select(*cameras.c["id", "name", "region"], camera_states.c.timezone).outerjoin(camera_states)
    return sorted(connection.execute(query.where(*_chosen(selection))), key=lambda camera: camera[1])


def last_day(connection: Connection, selection: Selection) -> date | None:
    query = sa.select(sa.func.max(daily_counts.c.day)).where(*_within(daily_counts, selection))
    last: date | None = connection.scalar(query)
    return last


def count_days(connection: Connection, selection: Selection) -> int:
    """Camera-days."""
    return connection.execute(sa.select(sa.func.count()).where(*_within(daily_counts, selection))).scalar_one()


def camera_days(connection: Connection, selection: Selection) -> Sequence[Record]:
    columns = daily_counts.c["camera_id", "day", *COUNTS, "frames_expected", "rate_low", "rate_high", "reliable"]
    query = sa.select(*columns).where(*_within(daily_counts, selection))
    return connection.execute(query.order_by(daily_counts.c.camera_id, daily_counts.c.day)).all()


def camera_hours(connection: Connection, selection: Selection) -> Sequence[Record]:
    query = sa.select(*hourly_counts.c["camera_id", "hour", *COUNTS]).where(*_within(hourly_counts, selection))
    return connection.execute(query.order_by(*hourly_counts.c["camera_id", "day", "hour"])).all()


def pools(connection: Connection, selection: Selection, by: str, *, by_region: bool = False) -> Iterator[Pool]:
    """One pool for each period, or each region and period, in no order.

    A pool's cameras come packed into two values: as rows, three million camera-days would take ten times as long.
    """
    postgres = connection.dialect.name == "postgresql"
    cells = _cells(selection, by, postgres)
    keys = [cells.c.period, cameras.c.region] if by_region else [cells.c.period]
    query = sa.select(
        cameras.c.region if by_region else sa.null(),
        cells.c.period,
        *(sa.cast(sa.func.sum(cells.c[name]), sa.BigInteger) for name in ("frames", "unsure")),
        _pack(cells.c.camera_id, cells.c.effort, postgres).label("efforts"),
        _pack(cells.c.masked, cells.c.unmasked, postgres).label("counts"),
    ).select_from(cells.join(cameras, cameras.c.id == cells.c.camera_id) if by_region else cells)
    _tune(connection)
    options = {"yield_per": 100} if by == "hour" else {}
    with connection.execute(query.group_by(*keys), execution_options=options) as found:
        for row in found:
            yield Pool(*row[:4], *_unpack(row.efforts), *_unpack(row.counts))


def hours_of(connection: Connection, model_id: int, wanted: Mapping[tuple[date, ...], list[int]]) -> Iterator[Hours]:
    """`wanted` gives, for each set of days, the cameras to read it of."""
    postgres, row = connection.dialect.name == "postgresql", hourly_counts.c
    # EXTRACT takes several times as long on both databases.
    seconds = sa.func.date_part("epoch", row.hour) if postgres else (sa.func.julianday(row.hour) - JULIAN_1970) * 86400
    start = sa.func.round(seconds / 60.0)
    query = sa.select(row.camera_id, _pack(start, row.frames, postgres), _pack(row.masked, row.unmasked, postgres))
    query = query.where(row.model_id == model_id).group_by(row.camera_id)
    _tune(connection)
    for days, ids in wanted.items():
        for camera_id, times, sightings in connection.execute(query.where(row.camera_id.in_(ids), row.day.in_(days))):
            yield Hours(camera_id, *_unpack(times), *_unpack(sightings))


def _tune(connection: Connection) -> None:
    """With the default 4 MB, PostgreSQL sorts every camera-day on disk; its JIT costs more than it saves."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL work_mem = '128MB'; SET LOCAL jit = off")


def _cells(selection: Selection, by: str, postgres: bool) -> sa.Subquery:
    """One row for each camera and period."""
    table = hourly_counts if by == "hour" else daily_counts
    values: dict[str, Any] = {name: table.c[name] for name in COUNTS}
    values["effort"] = table.c.frames * EFFORT_OF_A_FRAME
    if table is daily_counts:
        values["effort"] = sa.func.coalesce(
            (table.c.frames * EFFORT_OF_A_DAY - 1) // table.c.frames_expected + 1, values["effort"]
        )
    period = _period(by, postgres).label("period")
    if by != "day":
        values = {name: sa.cast(sa.func.sum(value), sa.Integer) for name, value in values.items()}
    query = sa.select(table.c.camera_id, period, *(value.label(name) for name, value in values.items()))
    query = query.where(*_within(table, selection))
    return (query if by == "day" else query.group_by(table.c.camera_id, period)).subquery()


def _period(by: str, postgres: bool) -> sa.ColumnElement[Any]:
    day, hour = daily_counts.c.day, hourly_counts.c.hour
    if by == "day":
        return day
    if by == "hour":  # zones half an hour off UTC join the UTC hour that their hour starts in
        floor = sa.func.date_trunc("hour", hour, "UTC") if postgres else sa.func.strftime("%Y-%m-%d %H:00:00", hour)
        return sa.type_coerce(floor, Time)
    if postgres:
        return sa.cast(sa.func.date_trunc(by, sa.cast(day, sa.DateTime)), sa.Date)
    return sa.func.date(day, *(("-6 days", "weekday 1") if by == "week" else ("start of month",)), type_=sa.Date)


def _pack(high: sa.ColumnElement[Any], low: sa.ColumnElement[Any], postgres: bool) -> sa.ColumnElement[Any]:
    """Two columns of 32 bits as one of 64, which halves the work. `low` is not negative."""
    both = sa.cast(high, sa.BigInteger) * sa.literal_column(str(2**32)) + low
    if postgres:
        return sa.func.string_agg(sa.func.int8send(both), sa.literal_column("''::bytea"))
    return sa.func.json_group_array(both)


def _unpack(packed: str | memoryview) -> tuple[Sequence[int], Sequence[int]]:
    numbers = array("q", json.loads(packed) if isinstance(packed, str) else bytes(packed))
    high = int(sys.byteorder == "little")
    if high and not isinstance(packed, str):
        numbers.byteswap()
    halves = array("i", numbers.tobytes())
    return halves[high::2], halves[1 - high :: 2]


def _chosen(selection: Selection) -> list[sa.ColumnElement[bool]]:
    wanted = ((cameras.c.id, selection.camera_ids), (cameras.c.region, selection.regions))
    return [column.in_(values) for column, values in wanted if values]


def _within(table: sa.Table, selection: Selection) -> Iterator[sa.ColumnElement[bool]]:
    yield table.c.model_id == selection.model_id
    if selection.regions:
        yield table.c.camera_id.in_(sa.select(cameras.c.id).where(*_chosen(selection)).correlate(None))
    elif selection.camera_ids:
        yield table.c.camera_id.in_(selection.camera_ids)
    if selection.first:
        yield table.c.day >= selection.first
    if selection.last:
        yield table.c.day <= selection.last
