"""Merges a camera list into a study."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from collector.address import redact
from collector.errors import AddressError
from maskwatch.cameras.lists import Entry, Layout
from maskwatch.cameras.names import name_for
from maskwatch.cameras.positions import check_position, mirrored_camera
from maskwatch.cameras.validation import Values, validate
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.errors import SettingsError
from scheduler.pipeline.recount import catch_up
from scheduler.positions import fill_zones
from scheduler.study import Study
from storage import cameras
from storage.cameras import Camera
from storage.database import Connection


class Action(StrEnum):
    added = "added"
    changed = "changed"
    unchanged = "unchanged"
    removed = "removed"  # a camera that the user has removed is left as it is


@dataclass
class Merged:
    layouts: list[Layout]
    actions: dict[str, Action] = field(default_factory=dict)  # by camera name, in the list's order
    problems: list[str] = field(default_factory=list)  # one for each bad row
    shared_addresses: list[tuple[str, str]] = field(default_factory=list)  # pairs of new cameras
    zones_from_positions: dict[str, str] = field(default_factory=dict)  # by camera name
    without_zone: int = 0

    def names(self, action: Action) -> list[str]:
        return [name for name, taken in self.actions.items() if taken is action]


def merge(study: Study, entries: Sequence[Entry], timezone: str | None = None) -> Merged:
    """Add new cameras and update known ones. A bad row is named, and stops no other.

    `timezone` is for the cameras that have none of their own, and comes before the zone of a position.
    """
    with study.database.write() as connection:
        merged = _write(connection, entries, timezone)
    catch_up(study)
    return merged


def preview(study: Study, entries: Sequence[Entry], timezone: str | None = None) -> tuple[Merged, list[Camera]]:
    """What `merge` would do, and the listed cameras as they would then be. Nothing is kept."""
    with study.database.write() as connection:
        merged = _write(connection, entries, timezone)
        after = {camera.name: camera for camera in cameras.every(connection)}
        connection.rollback()
    return merged, [after[name] for name in merged.actions]


def _write(connection: Connection, entries: Sequence[Entry], timezone: str | None) -> Merged:
    timezone = timezone and zone_name(timezone)
    merged = Merged(list({id(entry.layout): entry.layout for entry in entries}.values()))
    known = {camera.name: camera for camera in cameras.every(connection)}
    new, without_zone = [], set()
    for name, values in _good_rows(entries, known, merged).items():
        camera = known.get(name)
        has_zone = values.get("timezone") or (camera and camera.timezone)
        if not has_zone and timezone:
            values["timezone"] = timezone
        elif not has_zone:
            without_zone.add(name)
        if camera is None:
            new.append(values)
            merged.actions[name] = Action.added
        else:
            merged.actions[name] = _update(connection, camera, values)
    cameras.add(connection, new)
    merged.zones_from_positions = fill_zones(connection)
    merged.without_zone = len(without_zone - merged.zones_from_positions.keys())
    return merged


def _update(connection: Connection, camera: Camera, values: Values) -> Action:
    if camera.removed_at:
        return Action.removed
    # A list that `run` reads at each start must not undo a pause or a resume.
    enabled = values.pop("enabled", True)
    if all(getattr(camera, column) == value for column, value in values.items()):
        return Action.unchanged
    gets_first_address = camera.url is None and "url" in values
    cameras.change(connection, camera.id, values | ({"enabled": enabled} if gets_first_address else {}))
    return Action.changed


def _good_rows(entries: Sequence[Entry], known: Mapping[str, Camera], merged: Merged) -> dict[str, Values]:
    """The values of each good row, by camera name. The problems of the others go into `merged`."""
    listed = {name_in(entry) for entry in entries}
    # Where cameras share an address, one that is not removed stands for it.
    by_removal = sorted(known.values(), key=lambda camera: not camera.removed_at)
    owners = {camera.url: camera.name for camera in by_removal if camera.url}
    taken = Counter({*known, *listed})
    good: dict[str, Values] = {}
    for entry in entries:
        try:
            values = entry_values(entry, known.get(name_in(entry)))
            url = values.get("url", "")
            owner = owners.get(url)
            name = values["name"] = values.get("name") or owner or name_for(url, taken)
            other = owner if owner != name and name not in known and name not in good else None
            if other and other in known and other not in listed and not known[other].removed_at:
                raise InputError(
                    f"{other!r} has this address, so {name!r} would count the same faces again: "
                    "use one name, or `maskwatch cameras add` if you want both"
                )
            if good.setdefault(name, values) != values:
                raise InputError(f"{name!r} is in an earlier row with other values")
        except (AddressError, InputError, SettingsError) as error:
            merged.problems.append(f"{entry.where}: {error}")
        else:
            if url:
                owners.setdefault(url, name)
            if other and other in good and good[other].get("url") == url:
                merged.shared_addresses.append((other, name))
    if (mirrored := mirrored_camera(good)) and not (mirrored in known and known[mirrored].timezone):
        merged.problems.append(
            f"{mirrored!r} is far from all the other cameras, at longitude {good.pop(mirrored)['longitude']:g}: "
            "correct its sign, or give its row a time zone"
        )
    return good


def name_in(entry: Entry) -> str:
    return " ".join(entry.cells.get("name", "").split())


def entry_values(entry: Entry, camera: Camera | None) -> Values:
    if entry.problem:
        raise InputError(entry.problem)
    cells = entry.cells
    if "url" not in cells and camera is None:
        unknown = f", and no camera is named {cells['name']!r} yet" if "name" in cells else ""
        raise InputError(f"the address is missing{unknown}")
    # `cameras list` hides passwords, and its output may be imported again.
    if camera and camera.url and cells.get("url", camera.url) != camera.url and cells["url"] == redact(camera.url):
        cells = cells | {"url": camera.url}
    values = validate(**cells)
    check_position(values, camera)
    return values
