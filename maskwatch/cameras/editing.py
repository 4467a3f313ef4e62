"""Adding, changing and removing cameras."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from collector.address import HIDDEN, check_headers, check_url
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.pipeline.recount import catch_up
from scheduler.pipeline.timing import utc_now
from scheduler.study import Study
from storage import cameras, captures
from storage.database import Connection
from storage.schema import DEFAULT_INTERVAL, LONGEST_INTERVAL, SHORTEST_INTERVAL

Values = dict[str, Any]
LONGEST_NAME = 200


def checked(**given: Any) -> Values:
    """The columns that were given, as they are to be stored. An empty text clears a zone or a region."""
    values = {
        column: value.strip() if isinstance(value, str) else value
        for column, value in given.items()
        if value is not None
    }
    for column in values.keys() & {"name", "region"}:
        values[column] = " ".join(values[column].split())
        if len(values[column]) > LONGEST_NAME or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", values[column]):
            raise InputError(f"a {column} must be plain text of at most {LONGEST_NAME} characters")
    if values.get("name") == "":
        raise InputError("the name is empty")
    if "url" in values:
        check_url(values["url"])
        if HIDDEN in values["url"]:
            raise InputError(f"the address has {HIDDEN} in place of a password or token: give the real one")
    if values.get("timezone"):
        values["timezone"] = zone_name(values["timezone"])
    if "interval" in values:
        values["min_interval"], values["max_interval"] = _interval(values.pop("interval"))
    if "headers" in values:
        values["headers"] = json.dumps(headers) if (headers := parse_headers(values["headers"])) else None
    return {column: value if value != "" else None for column, value in values.items()}


def parse_headers(lines: Sequence[str]) -> dict[str, str]:
    parts = [line.partition(":") for line in lines if line]
    if not all(colon for _, colon, _ in parts):
        raise InputError('write a header as "Name: value"')
    headers = {name.strip(): value.strip() for name, _, value in parts}
    check_headers(headers)
    return headers


def add(study: Study, values: Values) -> str | None:
    """Returns its zone. A camera that was removed, or known only from an archive, comes back with its history."""
    with study.database.write() as connection:
        known = cameras.named(connection, values["name"])
        if known is None:
            insert(connection, [values])
        elif known.removed_at or known.url is None:
            # Its old headers may be secrets of another server.
            cameras.change(connection, known.id, {"headers": None, **values, "enabled": True, "removed_at": None})
        else:
            raise InputError(f"a camera named {known.name!r} exists: change it with `maskwatch cameras edit`")
        zone: str | None = cameras.find(connection, values["name"]).timezone
    catch_up(study)
    return zone


def insert(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    defaults = dict.fromkeys(("timezone", "region", "headers")) | {"enabled": True}
    intervals = dict(zip(("min_interval", "max_interval"), DEFAULT_INTERVAL, strict=True))
    cameras.add(connection, [{**defaults, **intervals, **row} for row in rows])


def edit(study: Study, names: Sequence[str], values: Values) -> None:
    with study.database.write() as connection:
        for name in names:
            camera = cameras.find(connection, name)
            if values.get("name", name) != name and cameras.named(connection, values["name"]):
                raise InputError(f"a camera named {values['name']!r} exists")
            if values.get("enabled") and camera.url is None:
                raise InputError(f"{name!r} has no address yet: give it one with `maskwatch cameras add`")
            cameras.change(connection, camera.id, values)
    catch_up(study)


def remove(study: Study, names: Sequence[str]) -> None:
    edit(study, names, {"enabled": False, "removed_at": utc_now()})


def purge(study: Study, name: str, advance: Callable[[int], None]) -> None:
    """Delete a camera with its frames, faces and totals. If this is cut short, running it again finishes it."""
    remove(study, [name])
    while True:
        with study.database.write() as connection:
            camera = cameras.find(connection, name)
            if not (rows := captures.of_camera(connection, camera.id, 1000)):
                return cameras.delete(connection, camera.id)
        study.frames.delete([row.frame_key for row in rows if row.frame_key])
        with study.database.write() as connection:
            captures.delete(connection, [row.id for row in rows])
        advance(len(rows))


def _interval(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d{1,9})(?:\s*[-\u2013]\s*(\d{1,9}))?\s*s?", text):
        low, high = int(match[1]), int(match[2] or match[1])
        if SHORTEST_INTERVAL <= low <= high <= LONGEST_INTERVAL:
            return low, high
    raise InputError(
        f"{text!r} is not an interval: give seconds from {SHORTEST_INTERVAL} to {LONGEST_INTERVAL}, as in 400-500"
    )
