"""Each camera's own rates, by hour, day, week or month."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import Any
from zoneinfo import ZoneInfo

from estimation.fairness import TOO_FEW, median_width, was_precise
from estimation.intervals import Interval, days_interval, hour_interval
from maskwatch.reports import reliability
from maskwatch.reports.query import Period
from storage import reports
from storage.database import Connection
from storage.reports import CameraDay, CameraHour, Selection
from storage.schema import COUNTS

RATE = ("mask_rate", "rate_low", "rate_high", "reliable")
# A row holds more than a report's columns: such as `too_small` and `too_dark`, from which `reliable` is made.
Cells = dict[str, Any]


def camera_series(connection: Connection, selection: Selection, by: Period) -> dict[int, list[Cells]]:
    """Each camera's rows, in order."""
    if by is Period.hour:
        hours = groupby(reports.camera_hours(connection, selection), attrgetter("camera_id"))
        return {camera_id: list(map(_hour, rows)) for camera_id, rows in hours}
    days = groupby(reports.camera_days(connection, selection), attrgetter("camera_id"))
    if by is Period.day:
        return {camera_id: list(map(_day, rows)) for camera_id, rows in days}
    return {camera_id: list(_weeks_or_months(map(_day, rows), by, selection)) for camera_id, rows in days}


def camera_rows(connection: Connection, selection: Selection, by: Period, camera_id: int) -> list[Cells]:
    return camera_series(connection, replace(selection, camera_ids=(camera_id,), regions=()), by).get(camera_id, [])


def period_start(row: Cells, by: Period) -> date:
    """As the rows of several cameras name the period: an hour that starts at half past joins the one before."""
    start: date = row[by].replace(minute=0, second=0) if by is Period.hour else row[by]
    return start


def local_time(moment: datetime, zone: str | None) -> str:
    """As HH:MM. `strftime` would take several times as long, which shows in an export of millions of hours."""
    return moment.astimezone(ZoneInfo(zone) if zone else UTC).time().isoformat("minutes")


def over_days(days: Iterable[Cells]) -> Interval | None:
    """One camera's rate over some of its daily rows."""
    row = _add_up(list(days))
    return None if row["mask_rate"] is None else Interval(*(row[name] for name in RATE))


def raw_interval(row: Cells) -> Interval | None:
    """The row's interval, which is `reliable` if it is precise enough, whatever the conditions were."""
    if row["rate_low"] is None or row["mask_rate"] is None:
        return None
    ends = row["mask_rate"], row["rate_low"], row["rate_high"]
    return Interval(*ends, row["precise"] if "precise" in row else was_precise(row["why_unreliable"], *ends))


def rate_cells(found: Interval | None, counts: Cells, imprecise: str = TOO_FEW) -> Cells:
    """The rate and its flags, for a row with these counts. `imprecise` is the reason for too wide an interval."""
    precise = bool(found and found.reliable)
    why = reliability.unfair(counts["masked"] + counts["unmasked"], counts["too_small"], counts["too_dark"])
    why = why or (None if precise else imprecise if found else TOO_FEW)
    rate, low, high = (found.rate, found.low, found.high) if found else (None, None, None)
    flags = {"reliable": why is None, "why_unreliable": why, "precise": precise}
    return {"mask_rate": rate, "rate_low": low, "rate_high": high, **flags}


def _hour(hour: CameraHour) -> Cells:
    row = hour._asdict()
    return row | rate_cells(hour_interval(hour.masked, hour.unmasked, hour.frames), row)


def _day(day: CameraDay) -> Cells:
    row, sightings = day._asdict(), day.masked + day.unmasked
    row["mask_rate"] = day.masked / sightings if sightings else None
    row["coverage"] = min(day.frames / day.frames_expected, 1.0) if day.frames_expected else None
    return row


def _weeks_or_months(days: Iterable[Cells], by: Period, selection: Selection) -> Iterator[Cells]:
    for start, within in groupby(days, lambda day: by.start(day["day"])):
        rows, end = list(within), min(by.end(start), selection.last or date.max)
        yield {by.value: start} | _add_up(rows) | _coverage(rows, (end - max(start, selection.first or start)).days + 1)


def _add_up(days: Sequence[Cells]) -> Cells:
    row: Cells = {name: sum(day[name] for day in days) for name in (*COUNTS, "too_small", "too_dark")}
    people = [day["people"] for day in days if day["people"] is not None]
    row["people"] = sum(people) if people else None
    row["face_width"] = median_width((day["face_width"], day["masked"] + day["unmasked"]) for day in days)
    seen = [(day["masked"], day["unmasked"], found) for day in days if (found := raw_interval(day))]
    return row | rate_cells(days_interval(*zip(*seen, strict=True)) if seen else None, row)


def _coverage(rows: Sequence[Cells], days: int) -> Cells:
    """A day without one analysed frame has no row, and is expected to have had as many as the others."""
    scheduled = [(row["frames"], row["frames_expected"]) for row in rows if row["frames_expected"]]
    if not scheduled:
        return {"frames_expected": None, "coverage": None}
    expected = round(fmean(expected for _, expected in scheduled) * (days - len(rows) + len(scheduled)))
    return {"frames_expected": expected, "coverage": sum(map(min, scheduled)) / expected}
