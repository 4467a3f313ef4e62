"""Adding, changing and removing cameras."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from maskwatch.cameras.positions import check_position
from maskwatch.cameras.validation import Values
from maskwatch.errors import InputError
from scheduler.pipeline.orphans import delete_orphans, watch_for_frame
from scheduler.pipeline.recount import catch_up
from scheduler.positions import fill_zones
from scheduler.study import Study
from storage import attempts, cameras, captures
from storage.cameras import Camera
from storage.database import Connection


class Saved(NamedTuple):
    camera: Camera
    zone_is_from_position: bool


def add(study: Study, values: Values) -> Saved:
    """A camera that was removed, or known only from an archive, comes back with its history."""
    with study.database.write() as connection:
        known = cameras.named(connection, values["name"])
        check_position(values, known)
        if known is None:
            cameras.add(connection, [values])
        elif known.removed_at or known.url is None:
            # Its old headers and certificate may belong to another server.
            values = {"headers": None, "certificate": None, **values}
            cameras.change(connection, known.id, {**values, "enabled": True, "removed_at": None})
        else:
            raise InputError(f"a camera named {known.name!r} exists: change it with `maskwatch cameras edit`")
        saved = _saved(connection, values["name"])
    catch_up(study)
    return saved


def edit(study: Study, names: Sequence[str], values: Values) -> list[Saved]:
    with study.database.write() as connection:
        for name in names:
            camera = cameras.find(connection, name)
            if values.get("name", name) != name and cameras.named(connection, values["name"]):
                raise InputError(f"a camera named {values['name']!r} exists")
            if values.get("enabled") and camera.url is None:
                raise InputError(f"{name!r} has no address yet: give it one with `maskwatch cameras add`")
            check_position(values, camera)
            cameras.change(connection, camera.id, values)
        saved = [_saved(connection, values.get("name", name)) for name in names]
    catch_up(study)
    return saved


def _saved(connection: Connection, name: str) -> Saved:
    from_positions = fill_zones(connection)
    return Saved(cameras.find(connection, name), name in from_positions)


def remove(study: Study, names: Sequence[str]) -> None:
    edit(study, names, {"enabled": False, "removed_at": study.now()})


def purge(study: Study, name: str, advance: Callable[[int], None]) -> None:
    """Delete a camera with its frames, faces and totals. If this is cut short, running it again finishes it."""
    remove(study, [name])
    with study.database.write() as connection:
        for attempt in attempts.under_way(connection, cameras.find(connection, name).id):
            watch_for_frame(connection, attempt)
    while True:
        with study.database.write() as connection:
            camera = cameras.find(connection, name)
            if not (keys := captures.of_camera(connection, camera.id, 1000)):
                cameras.delete(connection, camera.id)
                break
        study.frames.delete([key for key in keys.values() if key])
        with study.database.write() as connection:
            captures.delete(connection, keys)
        advance(len(keys))
    delete_orphans(study, study.now())
