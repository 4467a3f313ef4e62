"""What a camera's zones mean for the search."""

from collections import defaultdict
from collections.abc import Collection

from inference.faces import Box
from storage import zones
from storage.database import Connection


def search_regions(connection: Connection, camera_ids: Collection[int]) -> dict[int, Box]:
    """For cameras with zones to count, the rectangle around them: nothing outside it can count."""
    counted = defaultdict(list)
    for zone in zones.of(connection, camera_ids):
        if zone.kind == "count":
            counted[zone.camera_id].append(zone)
    return {
        camera: (min(z.x1 for z in own), min(z.y1 for z in own), max(z.x2 for z in own), max(z.y2 for z in own))
        for camera, own in counted.items()
    }


def region_text(region: Box | None) -> str | None:
    return None if region is None else ",".join(f"{side:g}" for side in region)
