"""Merges a camera list into a study."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from collector.address import redact
from collector.errors import AddressError
from maskwatch.cameras.lists import Entry
from maskwatch.cameras.validation import Values, validate
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.errors import SettingsError
from scheduler.pipeline.recount import catch_up
from scheduler.study import Study
from storage import cameras
from storage.cameras import Camera


@dataclass
class Merged:
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    without_zone: int = 0
    removed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    twins: list[tuple[str, str]] = field(default_factory=list)  # new cameras that share an address
    unused: list[str] = field(default_factory=list)  # columns


def merge(study: Study, entries: Sequence[Entry], timezone: str | None = None) -> Merged:
    """Add new cameras and update known ones. A bad row is named, and stops no other.

    `timezone` is for the cameras that would otherwise have none.
    """
    timezone = timezone and zone_name(timezone)
    merged = Merged(unused=list(dict.fromkeys(column for entry in entries for column in entry.unused)))
    new = []
    with study.database.write() as connection:
        known = {camera.name: camera for camera in cameras.every(connection)}
        for name, values in _by_name(entries, known, merged).items():
            camera = known.get(name)
            if not (values.get("timezone") or (camera and camera.timezone)):
                values["timezone"] = timezone
                merged.without_zone += not timezone
            if camera is None:
                new.append(values)
                continue
            # A list that `run` reads at each start must not undo a pause or a resume.
            enabled = values.pop("enabled", True)
            if camera.removed_at:
                merged.removed.append(name)
            elif any(getattr(camera, column) != value for column, value in values.items()):
                cameras.change(connection, camera.id, values | ({"enabled": enabled} if camera.url is None else {}))
                merged.changed += 1
            else:
                merged.unchanged += 1
        cameras.add(connection, new)
    merged.added = len(new)
    catch_up(study)
    return merged


def _by_name(entries: Sequence[Entry], known: Mapping[str, Camera], merged: Merged) -> dict[str, Values]:
    """The good rows. The others go into `merged`."""
    listed = {" ".join(entry.cells.get("name", "").split()) for entry in entries}
    # Where cameras share an address, one that is not removed stands for it.
    names = {camera.url: camera.name for camera in sorted(known.values(), key=lambda camera: not camera.removed_at)}
    taken = Counter({*known, *listed})
    good: dict[str, Values] = {}
    for entry in entries:
        try:
            values = _values(entry, known)
            owner = names.get(values["url"])
            name = values["name"] = values.get("name") or owner or _name_for(values["url"], taken)
            twin = owner if owner != name and name not in known and name not in good else None
            if twin and twin in known and twin not in listed and not known[twin].removed_at:
                raise InputError(
                    f"{twin!r} has this address, so {name!r} would count the same faces again: "
                    "use one name, or `maskwatch cameras add` if you want both"
                )
            if good.setdefault(name, values) != values:
                raise InputError(f"{name!r} is in an earlier row with other values")
        except (AddressError, InputError, SettingsError) as error:
            merged.problems.append(f"{entry.where}: {error}")
        else:
            names.setdefault(values["url"], name)
            if twin and twin in good and good[twin]["url"] == values["url"]:
                merged.twins.append((twin, name))
    return good


def _values(entry: Entry, known: Mapping[str, Camera]) -> Values:
    if entry.problem:
        raise InputError(entry.problem)
    cells: Values = dict(entry.cells)
    if bounds := [cells.pop(bound) for bound in ("min_interval", "max_interval") if bound in cells]:
        if len(bounds) == 1:
            raise InputError("min_interval and max_interval go together")
        cells["interval"] = "-".join(bound.removesuffix(".0") for bound in bounds)
    camera = known.get(cells.get("name", ""))
    if "url" not in cells:
        raise InputError("the address is missing")
    # Our own export hides passwords.
    if camera and camera.url and cells["url"] != camera.url and cells["url"] == redact(camera.url):
        cells["url"] = camera.url
    return validate(**cells)


def _name_for(url: str, taken: Counter[str]) -> str:
    """A name for a camera given by its address alone. `taken` counts how often each name was asked for."""
    parts = urlsplit(redact(url))
    words = re.findall(r"[^\W_]+", f"{parts.path.rstrip('/').rpartition('/')[2].partition('.')[0]} {parts.query}")
    name = stem = "-".join([(parts.hostname or "camera").removeprefix("www."), *words])[:60]
    while name in taken:
        taken[stem] += 1
        name = f"{stem}-{taken[stem]}"
    taken[name] = 1
    return name
