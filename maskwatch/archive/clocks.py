"""Places an archive's times, most of which name no time zone."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from maskwatch.archive.choices import LOCAL
from maskwatch.archive.files import Archive
from maskwatch.archive.scanning import amos_file
from maskwatch.errors import InputError
from scheduler.days import zone_name


def clock_zone_of(archive: Archive, typed: str | None) -> str | None:
    """The checked `--clock-zone`. Where the camera's own would probably be wrong, the user must give one."""
    if typed:
        return LOCAL if typed.strip().lower() == LOCAL else zone_name(typed)
    if file := amos_file(archive):
        raise InputError(
            f"{file} is filed as in the AMOS collection, whose times are not the cameras' own: say which time zone "
            f"they are in with --clock-zone, such as UTC or America/Chicago, or {LOCAL} for each camera's"
        )
    return None


def in_utc(time: datetime, camera_zone: str | None, clock_zone: str | None) -> datetime:
    if time.tzinfo is None:
        zone = camera_zone if clock_zone in (None, LOCAL) else clock_zone
        time = time.replace(tzinfo=ZoneInfo(zone or "UTC"))
    return time.astimezone(UTC)
