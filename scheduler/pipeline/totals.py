"""Derives hourly and daily totals from faces."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import groupby
from statistics import fmean
from typing import Any

from estimation.intervals import rate_interval
from scheduler.days import Hour, day_length, hour_of
from storage import totals
from storage.database import Connection, Lock, Record, lock

ALL_TIME = (datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC))


def refresh(connection: Connection, model_id: int, moments: Iterable[tuple[int, datetime]]) -> None:
    """Count again the hours and days that hold these moments of these cameras, whose totals the caller has locked."""
    moments = list(moments)
    zones = _zones(connection, {camera for camera, _ in moments})
    hours = {(camera, hour_of(moment, zones[camera])) for camera, moment in moments if camera in zones}
    _count(connection, model_id, [(camera, hour.start, hour.end) for camera, hour in hours], zones)


def rebuild(connection: Connection, camera_id: int) -> None:
    """Count the camera's whole history again, for every model."""
    lock(connection, Lock.TOTALS, [camera_id])
    model_ids = totals.reset(connection, camera_id)
    if zones := _zones(connection, {camera_id}):
        for model_id in model_ids:
            _count(connection, model_id, [(camera_id, *ALL_TIME)], zones)


def _zones(connection: Connection, camera_ids: set[int]) -> dict[int, str]:
    """A camera that has never had a valid zone has no days, so its totals wait."""
    return {camera: zone for camera, zone in totals.timezones(connection, camera_ids).items() if zone}


def _count(connection: Connection, model_id: int, spans: Sequence[totals.Span], zones: Mapping[int, str]) -> None:
    hours: list[dict[str, Any]] = [
        {"camera_id": camera, "model_id": model_id, "day": hour.day, "hour": hour.start}
        | {"frames": len(rows), "spacing": _spacing(rows), **_sums(rows)}
        for camera, hour, rows in _by_hour(totals.frame_counts(connection, model_id, spans), zones)
    ]
    totals.save_hours(connection, hours)
    sum_days(connection, model_id, {(row["camera_id"], row["day"]) for row in hours}, zones)


def _by_hour(frames: Iterable[Record], zones: Mapping[int, str]) -> Iterator[tuple[int, Hour, list[Record]]]:
    """Each hour's frames come together, so that a whole history is never in memory."""
    latest: tuple[int, Hour] | None = None

    def hour(frame: Record) -> tuple[int, Hour]:
        nonlocal latest
        camera, at = frame[:2]
        if not (latest and latest[0] == camera and latest[1].start <= at < latest[1].end):
            latest = camera, hour_of(at, zones[camera])
        return latest

    return ((*key, list(rows)) for key, rows in groupby(frames, hour))


def sum_days(
    connection: Connection, model_id: int, chosen: Iterable[tuple[int, date]], zones: Mapping[int, str]
) -> None:
    """Write these days of these cameras from their hours."""
    days: dict[tuple[int, date], list[Record]] = {camera_day: [] for camera_day in chosen}
    for row in totals.hours(connection, model_id, list(days)):
        days[row.camera_id, row.day].append(row)
    totals.save_days(
        connection,
        [
            {"camera_id": camera, "model_id": model_id, "day": day, **_day(rows, day, zones[camera])}
            for (camera, day), rows in days.items()
        ],
    )


def _day(hours: Sequence[Record], day: date, zone: str) -> dict[str, Any]:
    interval = rate_interval([hour.masked for hour in hours], [hour.unmasked for hour in hours])
    spacing = _spacing(hours)
    return _sums(hours) | {
        "frames": sum(hour.frames for hour in hours),
        "frames_expected": spacing and max(1, round(day_length(day, zone).total_seconds() / spacing)),
        "rate_low": interval and interval.low,
        "rate_high": interval and interval.high,
        "reliable": bool(interval and interval.reliable),
    }


def _sums(rows: Sequence[Record]) -> dict[str, Any]:
    *_, masked, unmasked, unsure = zip(*rows, strict=True)
    return {"masked": sum(masked), "unmasked": sum(unmasked), "unsure": sum(unsure)}


def _spacing(rows: Sequence[Record]) -> float | None:
    scheduled = [row.spacing for row in rows if row.spacing]
    return fmean(scheduled) if scheduled else None
