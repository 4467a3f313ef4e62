"""Checks a camera's position for the usual slips, which would give it another continent's days."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from maskwatch.cameras.validation import Values
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.positions import zone_at
from storage.cameras import Camera

# A study may well count a whole country's days in one of its zones.
NEARBY = timedelta(hours=3)
NEIGHBOURS = 15  # degrees
_ANY_TIME = datetime(2020, 1, 1, tzinfo=UTC)


def check_position(values: Values, camera: Camera | None) -> None:
    """Raise if `values` leave the camera half a position, or one that fits only when swapped or mirrored."""
    if not values.keys() & {"latitude", "longitude"}:
        return
    latitude, longitude, zone = (
        values.get(column, getattr(camera, column, None)) for column in ("latitude", "longitude", "timezone")
    )
    if (latitude is None) != (longitude is None):
        raise InputError("latitude and longitude go together")
    zone = zone_name(zone)
    if latitude is None or longitude is None or _fits(latitude, longitude, zone):
        return
    where = f"{latitude:g}, {longitude:g} is " + (f"in {at}" if (at := zone_at(latitude, longitude)) else "at sea")
    if abs(longitude) <= 90 and _fits(longitude, latitude, zone):
        raise InputError(f"{where}: latitude and longitude seem to be swapped")
    if zone != "UTC" and _fits(latitude, -longitude, zone):
        raise InputError(f"{where}, far from {zone}: the longitude seems to have the wrong sign")


def mirrored_camera(rows: Mapping[str, Values]) -> str | None:
    """The one camera of a list that is in the other hemisphere, and would be among the rest with its sign changed."""
    both = {"latitude", "longitude"}
    places = {name: (row["latitude"], row["longitude"]) for name, row in rows.items() if row.keys() >= both}
    west, east = ([name for name, place in places.items() if sign * place[1] > 0] for sign in (-1, 1))
    alone, rest = sorted((west, east), key=len)
    if len(alone) != 1 or len(rest) < 2 or rows[alone[0]].get("timezone"):
        return None
    latitude, longitude = places[alone[0]]
    is_among = any(abs(latitude - places[n][0]) + abs(longitude + places[n][1]) < NEIGHBOURS for n in rest)
    return alone[0] if is_among and NEIGHBOURS < abs(longitude) < 180 - NEIGHBOURS else None


def _fits(latitude: float, longitude: float, zone: str) -> bool:
    """Whether the position is near the zone. UTC says nothing of the place, so then any inhabited land fits."""
    if (found := zone_at(latitude, longitude)) is None:
        return False
    if zone == "UTC":
        return not found.startswith("Antarctica/")
    here, there = (_ANY_TIME.astimezone(ZoneInfo(name)).replace(tzinfo=None) for name in (found, zone))
    return abs(here - there) <= NEARBY
