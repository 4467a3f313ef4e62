"""Which of a camera's days a check belongs to: its local day, whether that is excluded, and the changes of view."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime

from scheduler.days import DAY, day_start, hour_of
from storage import exclusions, totals, view_changes
from storage.corrections import EARLIEST, LATEST
from storage.database import Connection
from storage.exclusions import Exclusion


class Calendars:
    def __init__(self, connection: Connection, camera_ids: Collection[int]) -> None:
        self._zones = totals.timezones(connection, camera_ids)
        self._excluded: dict[int, list[Exclusion]] = defaultdict(list)
        for each in exclusions.of(connection, camera_ids):
            self._excluded[each.camera_id].append(each)

    def day(self, camera: int, moment: datetime) -> date:
        return hour_of(moment, self._zone(camera)).day

    def is_included(self, camera: int, day: date) -> bool:
        return not any(each.covers(day) for each in self._excluded[camera])

    def excluded_times(self, camera: int) -> list[tuple[datetime, datetime]]:
        """Each has its first instant, and the one after its last."""
        days = ((each.first_day or EARLIEST, each.last_day or LATEST) for each in self._excluded[camera])
        zone = self._zone(camera)
        return [
            (day_start(max(first, EARLIEST), zone), day_start(min(last, LATEST) + DAY, zone)) for first, last in days
        ]

    def _zone(self, camera: int) -> str:
        return self._zones.get(camera) or "UTC"


def first_days_of_views(connection: Connection) -> dict[int, list[date]]:
    """By camera, the days on which a new view began."""
    changes, days = view_changes.of(connection), defaultdict(list)
    calendars = Calendars(connection, {change.camera_id for change in changes})
    for change in changes:
        days[change.camera_id].append(calendars.day(change.camera_id, change.new_view_at))
    return days
