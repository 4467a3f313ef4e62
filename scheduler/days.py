"""A camera's local days, and their hours."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from scheduler.errors import SettingsError

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
# Zones by name, but fixed all year: whoever types EST for New York would get days an hour off each summer.
MISLEADING = {"EST", "MST", "HST", "localtime", "Factory"}


class Hour(NamedTuple):
    day: date
    start: datetime
    end: datetime


def zone_name(typed: str | None) -> str:
    """The IANA name as the database of zones spells it. No name means UTC."""
    key = (typed or "").strip().replace(" ", "_").casefold()
    if key in ("", "utc"):
        return "UTC"
    if key in _zones():
        return _zones()[key]
    meant = next((name for folded, name in _zones().items() if folded.endswith(f"/{key}")), "America/New_York")
    raise SettingsError(f"{typed!r} is not an IANA time zone, such as {meant}")


@lru_cache(4096)
def day_start(day: date, zone: str) -> datetime:
    """Where the clocks skip midnight this is the first instant after it; where they repeat it, the first of the two."""
    return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC)


def day_length(day: date, zone: str) -> timedelta:
    return day_start(day + DAY, zone) - day_start(day, zone)


def hour_of(moment: datetime, zone: str) -> Hour:
    day = moment.astimezone(ZoneInfo(zone)).date()
    if moment >= day_start(day + DAY, zone):  # the clocks went back across midnight
        day += DAY
    start = day_start(day, zone) + (moment - day_start(day, zone)) // HOUR * HOUR
    return Hour(day, start, min(start + HOUR, day_start(day + DAY, zone)))


@cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in sorted(available_timezones() - MISLEADING)}
