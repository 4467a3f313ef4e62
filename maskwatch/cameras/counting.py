"""A user's decisions about what counts: zones and fixtures.

Each change commits together with the totals that follow from it, and returns how many frames must be searched again.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from maskwatch.errors import InputError
from scheduler.pipeline.recount import recount_camera
from scheduler.study import Study
from storage import cameras, fixtures, zones

MOST_ZONES = 100


def add_zone(study: Study, name: str, kind: str, box: Sequence[float]) -> int:
    x1, y1, x2, y2 = box
    if not (0 <= x1 < x2 <= 1 and 0 <= y1 < y2 <= 1):
        raise InputError("give left, top, right and bottom as fractions from 0 to 1: the lower half is 0 0.5 1 1")
    with study.database.write() as connection:
        camera = cameras.find(connection, name)
        if len(zones.of(connection, [camera.id])) >= MOST_ZONES:
            raise InputError(f"a camera can have at most {MOST_ZONES} zones")
        zones.add(connection, camera.id, kind, box)
        return recount_camera(connection, camera.id)


def remove_zones(study: Study, name: str, zone_ids: Sequence[int] | None) -> int:
    with study.database.write() as connection:
        camera = cameras.find(connection, name)
        own = {zone.id for zone in zones.of(connection, [camera.id])}
        if unknown := set(zone_ids or ()) - own:
            raise InputError(f"{name!r} has no zone {min(unknown)}: `maskwatch zones list` shows them")
        zones.remove(connection, zone_ids or own)
        return recount_camera(connection, camera.id)


def set_fixture(study: Study, fixture_id: int, *, ignored: bool) -> int:
    with study.database.write() as connection:
        camera_id = fixtures.set_ignored(connection, fixture_id, ignored)
        if camera_id is None:
            raise InputError(f"there is no fixture {fixture_id}: `maskwatch fixtures list` shows them")
        return recount_camera(connection, camera_id)


def camera_names(study: Study, names: Sequence[str] | None) -> dict[int, str]:
    """By id: the cameras named, or else all."""
    with study.database.read() as connection:
        chosen = [cameras.find(connection, name) for name in names] if names else cameras.every(connection)
    return {camera.id: camera.name for camera in chosen}


def zone_rows(study: Study, names: Sequence[str] | None) -> list[dict[str, Any]]:
    chosen = camera_names(study, names)
    with study.database.read() as connection:
        return [asdict(zone) | {"camera": chosen[zone.camera_id]} for zone in zones.of(connection, chosen)]


def fixture_rows(study: Study, names: Sequence[str] | None) -> list[dict[str, Any]]:
    chosen = camera_names(study, names)
    with study.database.read() as connection:
        listed = fixtures.listed(connection)
    return [
        fixture._asdict() | {"camera": chosen[fixture.camera_id]} for fixture in listed if fixture.camera_id in chosen
    ]
