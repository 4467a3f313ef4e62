"""Time zones from cameras' positions."""

from scheduler.days import zone_name
from scheduler.errors import SettingsError
from storage import cameras
from storage.database import Connection


def zone_at(latitude: float, longitude: float) -> str | None:
    """None on the open sea, and for a zone that is newer than this machine's database of zones."""
    from tzfpy import get_tz

    found = get_tz(longitude, latitude)
    try:
        return zone_name(found) if found and not found.startswith("Etc/") else None
    except SettingsError:
        return None


def fill_zones(connection: Connection) -> dict[str, str]:
    """Give each camera that has a position and no zone the zone of that position. Returns these by camera name.

    A camera that already has counts keeps its UTC days, since they may have been published.
    """
    found = {
        camera: zone
        for camera in cameras.awaiting_zone(connection)
        if (zone := zone_at(camera.latitude, camera.longitude))
    }
    cameras.set_zones(connection, {camera.id: zone for camera, zone in found.items()})
    return {camera.name: zone for camera, zone in found.items()}
