"""Read-only queries of the totals, for rates and trends."""

import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage import facts, models
from storage.database import Connection, Record
from storage.schema import COUNTS, Time, camera_states, cameras, daily_counts, hourly_counts


@dataclass(frozen=True)
class Selection:
    """Which totals to read. No cameras, or no regions, means all of them; days are local and inclusive."""

    model_id: int
    camera_ids: tuple[int, ...] = ()
    regions: tuple[str, ...] = ()
    first: date | None = None
    last: date | None = None


class Pool(NamedTuple):
    """The cameras of one region in one period. The last three fields hold one entry a camera."""

    region: str | None
    period: date
    frames: int
    unsure: int
    camera_ids: Sequence[int]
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


def sole_camera(connection: Connection, selection: Selection) -> int | None:
    """The camera that all the selected sightings come from, if they come from one."""
    seen = sa.select(daily_counts.c.camera_id).where(
        *_within(daily_counts, selection), daily_counts.c.masked + daily_counts.c.unmasked > 0
    )
    first: int | None = connection.scalar(seen.limit(1))
    if first is None or connection.scalar(seen.where(daily_counts.c.camera_id != first).limit(1)) is not None:
        return None
    return first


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

    A pool's cameras come packed into three values: as rows, three million camera-days would take ten times as long.
    """
    postgres = connection.dialect.name == "postgresql"
    cells = _cells(selection, by, postgres)
    keys = [cells.c.period, cameras.c.region] if by_region else [cells.c.period]
    query = sa.select(
        cameras.c.region if by_region else sa.null(),
        cells.c.period,
        *(sa.cast(sa.func.sum(cells.c[name]), sa.BigInteger) for name in ("frames", "unsure")),
        *(_pack(cells.c[name], postgres) for name in ("camera_id", "masked", "unmasked")),
    ).select_from(cells.join(cameras, cameras.c.id == cells.c.camera_id) if by_region else cells)
    if postgres:
        # With the default 4 MB, PostgreSQL sorts every camera-day on disk; its JIT costs more than it saves.
        connection.exec_driver_sql("SET LOCAL work_mem = '128MB'; SET LOCAL jit = off")
    options = {"yield_per": 100} if by == "hour" else {}
    with connection.execute(query.group_by(*keys), execution_options=options) as found:
        for row in found:
            yield Pool(*row[:4], *map(_unpack, row[4:]))


def _cells(selection: Selection, by: str, postgres: bool) -> sa.Subquery:
    """One row for each camera and period."""
    table = hourly_counts if by == "hour" else daily_counts
    values: dict[str, Any] = {name: table.c[name] for name in COUNTS}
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


def _pack(column: sa.ColumnElement[Any], postgres: bool) -> sa.ColumnElement[Any]:
    if postgres:
        return sa.func.string_agg(sa.func.int4send(column), sa.literal_column("''::bytea"))
    return sa.func.group_concat(column)


def _unpack(packed: str | memoryview) -> Sequence[int]:
    if isinstance(packed, str):
        return array("i", map(int, packed.split(",")))
    numbers = array("i", bytes(packed))
    if sys.byteorder == "little":
        numbers.byteswap()
    return numbers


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
