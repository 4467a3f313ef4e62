"""Derives hourly and daily totals from faces."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import chain, groupby
from statistics import fmean, median

from estimation.fairness import median_width, why_day_unreliable
from estimation.intervals import rate_interval
from scheduler.corrections.applying import corrected_cells
from scheduler.days import Hour, day_length, hour_of
from storage import corrections, models, totals
from storage.database import Connection
from storage.models import StudyModel
from storage.totals import DayRow, FrameCounts, HourCounts, HourRow, Span

ALL_TIME = (datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC))


def refresh(connection: Connection, model_id: int, moments: Iterable[tuple[int, datetime]]) -> None:
    """Count again the hours and days that hold these moments of these cameras, whose totals the caller has locked."""
    moments = list(moments)
    zones = _timezones(connection, {camera for camera, _ in moments})
    hours = {(camera, hour_of(moment, zones[camera])) for camera, moment in moments if camera in zones}
    _count(connection, model_id, [Span(camera, hour.start, hour.end) for camera, hour in hours], zones)


def rebuild(connection: Connection, camera_id: int) -> None:
    """Count the camera's whole history again, for every model. The caller has locked its totals."""
    model_ids = totals.reset(connection, camera_id)
    if zones := _timezones(connection, {camera_id}):
        for model_id in model_ids:
            _count(connection, model_id, [Span(camera_id, *ALL_TIME)], zones)


def sum_days(
    connection: Connection, model_id: int, chosen: Iterable[tuple[int, date]], zones: Mapping[int, str]
) -> None:
    """Write these days of these cameras from their hours."""
    days: dict[tuple[int, date], list[HourCounts]] = {camera_day: [] for camera_day in chosen}
    for hour in totals.hours(connection, model_id, list(days)):
        days[hour.camera_id, hour.day].append(hour)
    rows = [_day(model_id, hours, zones[camera]) for (camera, _), hours in days.items()]
    stored = corrections.of_model(connection, model_id, {camera for camera, _ in days}) if days else {}
    totals.save_days(connection, [{**row, **corrected_cells(stored.get(row["camera_id"], ()), row)} for row in rows])


def _timezones(connection: Connection, camera_ids: set[int]) -> dict[int, str]:
    """A camera that has never had a valid time zone has no days, so its totals wait."""
    return {camera: zone for camera, zone in totals.timezones(connection, camera_ids).items() if zone}


def _count(connection: Connection, model_id: int, spans: Sequence[Span], zones: Mapping[int, str]) -> None:
    model = models.by_id(connection, model_id)
    frames = totals.frame_counts(connection, model_id, spans)
    hours = [_hour(model, hour, own) for hour, own in _by_hour(frames, zones)]
    totals.save_hours(connection, hours)
    sum_days(connection, model_id, {(row["camera_id"], row["day"]) for row in hours}, zones)


def _by_hour(frames: Iterable[FrameCounts], zones: Mapping[int, str]) -> Iterator[tuple[Hour, list[FrameCounts]]]:
    """Groups frames that come in order, so that a whole history is never in memory."""
    latest: tuple[int, Hour] | None = None

    def camera_and_hour(frame: FrameCounts) -> tuple[int, Hour]:
        nonlocal latest
        if not (latest and latest[0] == frame.camera_id and latest[1].start <= frame.captured_at < latest[1].end):
            latest = frame.camera_id, hour_of(frame.captured_at, zones[frame.camera_id])
        return latest

    return ((hour, list(own)) for (_, hour), own in groupby(frames, camera_and_hour))


def outside_fair_range(model: StudyModel, by_light: Mapping[str | None, Sequence[float]]) -> tuple[int, int]:
    """How many faces were too small for the model, and how many too dark, from their widths in each light."""
    too_small = too_dark = 0
    for light, widths in by_light.items():
        if model.fair_width is None or median(widths) < model.fair_width:
            too_small += len(widths)
        elif (least := model.least_fair_width(light)) is None or median(widths) < least:
            too_dark += len(widths)
    return too_small, too_dark


def _hour(model: StudyModel, hour: Hour, frames: Sequence[FrameCounts]) -> HourRow:
    by_light: dict[str | None, list[float]] = defaultdict(list)
    for frame in frames:
        if frame.widths:
            by_light[frame.light] += frame.face_widths
    too_small, too_dark = outside_fair_range(model, by_light)
    return HourRow(
        camera_id=frames[0].camera_id,
        model_id=model.id,
        day=hour.day,
        hour=hour.start,
        spacing=_mean_spacing(frames),
        frames=len(frames),
        masked=sum(frame.masked for frame in frames),
        unmasked=sum(frame.unmasked for frame in frames),
        unsure=sum(frame.unsure for frame in frames),
        people=sum(frame.heads for frame in frames) if model.counts_people else None,
        face_width=round(median(chain(*by_light.values())), 1) if by_light else None,
        too_small=too_small,
        too_dark=too_dark,
    )


def _day(model_id: int, hours: Sequence[HourCounts], zone: str) -> DayRow:
    masked, unmasked = [hour.masked for hour in hours], [hour.unmasked for hour in hours]
    too_small, too_dark = sum(hour.too_small for hour in hours), sum(hour.too_dark for hour in hours)
    people = [hour.people for hour in hours if hour.people is not None]
    interval, spacing = rate_interval(masked, unmasked), _mean_spacing(hours)
    precise = bool(interval and interval.reliable)
    why = why_day_unreliable(sum(masked), sum(unmasked), too_small, too_dark, precise=precise)
    return DayRow(
        camera_id=hours[0].camera_id,
        model_id=model_id,
        day=hours[0].day,
        frames=sum(hour.frames for hour in hours),
        masked=sum(masked),
        unmasked=sum(unmasked),
        unsure=sum(hour.unsure for hour in hours),
        people=sum(people) if people else None,
        face_width=median_width((hour.face_width, hour.masked + hour.unmasked) for hour in hours),
        too_small=too_small,
        too_dark=too_dark,
        frames_expected=max(1, round(day_length(hours[0].day, zone).total_seconds() / spacing)) if spacing else None,
        rate_low=interval.low if interval else None,
        rate_high=interval.high if interval else None,
        reliable=why is None,
        why_unreliable=why,
    )


def _mean_spacing(rows: Sequence[FrameCounts] | Sequence[HourCounts]) -> float | None:
    scheduled = [row.spacing for row in rows if row.spacing]
    return fmean(scheduled) if scheduled else None
