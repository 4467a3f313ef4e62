"""Mask rates by hour, day, week or month, for each camera, each region or all together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, timedelta
from itertools import compress, groupby
from operator import add, itemgetter
from statistics import fmean
from typing import Any
from zoneinfo import ZoneInfo

from estimation.correction import Calibration
from estimation.intervals import Interval, days_interval, hour_interval, rate_interval
from maskwatch.reports.query import Group, Period, Query
from maskwatch.reports.scope import Report, interval_cells, interval_columns, scopes
from storage import reports, reports_bulk
from storage.database import Connection, Database
from storage.reports import CameraDay, CameraHour, Selection
from storage.schema import COUNTS

RATE = ("mask_rate", "rate_low", "rate_high", "reliable")
CORRECTED = interval_columns("corrected")
# Cameras are read a few at a time, so that an export takes flat memory and holds no connection while its reader waits.
CAMERAS_A_READ = {Period.hour: 2, Period.day: 20, Period.week: 20, Period.month: 20}

Cells = dict[str, Any]


def rates(database: Database, query: Query, group: Group = Group.camera) -> Report:
    """A mistake in the query is raised here; the rows are read as they are asked for."""
    with database.read() as connection:
        scope = next(iter(scopes(connection, query)), None)
    columns = _columns(query.by, group)
    if scope is None:
        return Report(columns, [])
    if group is Group.camera:
        rows = _by_camera(database, scope.selection, query.by)
    else:
        rows = _pooled(database, scope.selection, query.by, group)
    if scope.calibration:
        return Report((*columns, *CORRECTED), _corrected(rows, scope.calibration))
    return Report(columns, rows, [scope.note] if scope.note else [])


def own_intervals(
    connection: Connection, selection: Selection, by: Period, camera_id: int
) -> dict[date, Interval | None]:
    """For where all sightings come from one camera, and cannot be clustered by camera: its own interval a period."""
    rows = camera_series(connection, replace(selection, camera_ids=(camera_id,), regions=()), by)[camera_id]
    return {row[by].replace(minute=0, second=0) if by is Period.hour else row[by]: _interval(row) for row in rows}


def over_days(days: Iterable[Cells]) -> Interval | None:
    """One camera's rate over some of its daily rows."""
    seen = [(row["masked"], row["unmasked"], found) for row in days if (found := _interval(row))]
    return days_interval(*zip(*seen, strict=True)) if seen else None


def _columns(by: Period, group: Group) -> tuple[str, ...]:
    if group is not Group.camera:
        return (*(("region",) if group is Group.region else ()), by.value, "cameras", *COUNTS, *RATE)
    if by is Period.hour:
        return ("camera", "hour", "local_time", *COUNTS, *RATE, "region")
    return ("camera", by.value, *COUNTS, *RATE, "frames_expected", "coverage", "region")


def _by_camera(database: Database, selection: Selection, by: Period) -> Iterator[Cells]:
    with database.read() as connection:
        cameras = reports.selected_cameras(connection, selection)
    for start in range(0, len(cameras), CAMERAS_A_READ[by]):
        some = cameras[start : start + CAMERAS_A_READ[by]]
        with database.read() as connection:
            series = camera_series(connection, replace(selection, camera_ids=tuple(c.id for c in some), regions=()), by)
        for camera_id, name, region, timezone in some:
            for row in series.get(camera_id, ()):
                row["camera"], row["region"] = name, region
                if by is Period.hour:
                    row["local_time"] = f"{row['hour'].astimezone(ZoneInfo(timezone) if timezone else UTC):%H:%M}"
                yield row


def camera_series(connection: Connection, selection: Selection, by: Period) -> dict[int, list[Cells]]:
    if by is Period.hour:
        hours = groupby(reports.camera_hours(connection, selection), itemgetter(0))
        return {camera_id: list(map(_hour, rows)) for camera_id, rows in hours}
    days = groupby(reports.camera_days(connection, selection), itemgetter(0))
    if by is Period.day:
        return {camera_id: list(map(_day, rows)) for camera_id, rows in days}
    return {camera_id: list(_longer(map(_day, rows), by, selection)) for camera_id, rows in days}


def _hour(record: CameraHour) -> Cells:
    _, hour, frames, masked, unmasked, unsure = record
    counts = {"hour": hour, "frames": frames, "masked": masked, "unmasked": unmasked, "unsure": unsure}
    return counts | interval_cells(RATE, hour_interval(masked, unmasked, frames))


def _day(record: CameraDay) -> Cells:
    _, day, frames, masked, unmasked, unsure, expected, low, high, reliable = record
    return {
        "day": day,
        "frames": frames,
        "masked": masked,
        "unmasked": unmasked,
        "unsure": unsure,
        "mask_rate": masked / (masked + unmasked) if masked + unmasked else None,
        "rate_low": low,
        "rate_high": high,
        "reliable": reliable,
        "frames_expected": expected,
        "coverage": min(frames / expected, 1.0) if expected else None,
    }


def _longer(days: Iterable[Cells], by: Period, selection: Selection) -> Iterator[Cells]:
    for start, within in groupby(days, lambda day: by.start(day["day"])):
        rows = list(within)
        end = min(by.after(start) - timedelta(1), selection.last or date.max)
        yield (
            {by.value: start}
            | {name: sum(row[name] for row in rows) for name in COUNTS}
            | interval_cells(RATE, over_days(rows))
            | _coverage(rows, (end - max(start, selection.first or start)).days + 1)
        )


def _pooled(database: Database, selection: Selection, by: Period, group: Group) -> Iterator[Cells]:
    rows: dict[str | None, list[Cells]] = defaultdict(list)
    sighted: dict[str | None, set[int]] = defaultdict(set)
    with database.read() as connection:
        for pool in reports_bulk.period_totals(connection, selection, by, by_region=group is Group.region):
            cameras = list(compress(pool.camera_ids, map(add, pool.masked, pool.unmasked)))
            sighted[pool.region].update(cameras[:2])
            rows[pool.region].append(
                {"region": pool.region, by.value: pool.period, "cameras": len(cameras), "frames": pool.frames}
                | {"masked": sum(pool.masked), "unmasked": sum(pool.unmasked), "unsure": pool.unsure}
                | interval_cells(RATE, rate_interval(pool.masked, pool.unmasked))
            )
        for region in (region for region, cameras in sighted.items() if len(cameras) == 1):
            own = own_intervals(connection, selection, by, *sighted[region])
            for row in rows[region]:
                row |= interval_cells(RATE, own.get(row[by]))
    for region in sorted(rows, key=lambda region: (region is None, region)):
        yield from sorted(rows[region], key=itemgetter(by))


def _coverage(rows: Sequence[Cells], days: int) -> Cells:
    """A day without one analysed frame has no row, and is expected to have had as many as the others."""
    scheduled = [(row["frames"], row["frames_expected"]) for row in rows if row["frames_expected"]]
    if not scheduled:
        return {"frames_expected": None, "coverage": None}
    expected = round(fmean(expected for _, expected in scheduled) * (days - len(rows) + len(scheduled)))
    return {"frames_expected": expected, "coverage": sum(map(min, scheduled)) / expected}


def _interval(row: Cells) -> Interval | None:
    return None if row["rate_low"] is None or row["mask_rate"] is None else Interval(*(row[name] for name in RATE))


def _corrected(rows: Iterable[Cells], calibration: Calibration) -> Iterator[Cells]:
    for row in rows:
        raw = _interval(row)
        found = raw and calibration.correct(raw, row["frames"] / (row["masked"] + row["unmasked"]))
        yield row | interval_cells(CORRECTED, found)
