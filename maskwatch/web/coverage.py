"""The share of a camera's scheduled time that its analysed frames cover, up to this moment."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from maskwatch.reports.query import Query
from maskwatch.reports.scope import main_scope
from scheduler.days import DAY, day_length, day_start, hour_of
from storage import exclusions, reports, reports_camera, totals
from storage.database import Connection


@dataclass(frozen=True)
class Coverage:
    share: float
    first_day: date
    last_day: date


def coverage(connection: Connection, camera_id: int, query: Query, until: datetime | None) -> Coverage | None:
    """From the camera's first attempt, within the dates of `query`, which names the camera. Excluded days are left out.

    `until` is the present for a camera that should be fetched, so that an outage in progress counts. With None, the
    schedule ends at its last attempt. A camera that was never on a schedule has no coverage.
    """
    zone = totals.timezones(connection, [camera_id]).get(camera_id)
    if not zone:
        return None
    scope = main_scope(connection, query)
    days = reports.camera_days(connection, scope.selection) if scope else []
    covered = {row.day: day_length(row.day, zone) * row.frames / n for row in days if (n := row.frames_expected)}
    attempted = reports_camera.attempted_span(connection, camera_id) or ()
    # A simulated history has totals but no attempts. A day that is known from its totals alone counts whole.
    known = [hour_of(moment, zone).day for moment in attempted]
    moments = [*attempted, *(day_start(day, zone) for day in covered if not known or day < known[0])]
    moments += [day_start(day + DAY, zone) - timedelta(seconds=1) for day in covered if not known or day > known[1]]
    if not moments:
        return None
    start, end = min(moments), until or max(moments)
    first, last = max(hour_of(start, zone).day, query.first or date.min), hour_of(end, zone).day
    last = min(last, query.last or date.max)
    left_out = exclusions.of(connection, [camera_id])
    scheduled = watched = timedelta()
    for day in (first + number * DAY for number in range((last - first).days + 1)):
        if not any(exclusion.covers(day) for exclusion in left_out):
            span = min(end, day_start(day + DAY, zone)) - max(start, day_start(day, zone))
            scheduled += span
            watched += min(covered.get(day, timedelta()), span)
    return Coverage(watched / scheduled, first, last) if scheduled > timedelta() else None
