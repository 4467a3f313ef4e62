"""Takes up new and changed rows of `cameras`, however they were written."""

import hashlib
import json
from datetime import datetime, timedelta
from typing import Any

from collector.address import check_headers, check_url, host_key
from collector.errors import AddressError
from scheduler.days import zone_name
from scheduler.errors import SettingsError
from scheduler.pipeline.timing import gap, spread
from storage import schedule
from storage.database import Connection, Lock, Record, lock


def adopt_edits(connection: Connection, now: datetime) -> None:
    lock(connection, Lock.SCHEDULE)
    cameras = schedule.edited(connection)
    states = [_state(camera, now + spread(camera, place, len(cameras)), now) for place, camera in enumerate(cameras)]
    schedule.save_states(connection, states)


def check(camera: Record) -> tuple[str | None, str | None, str | None]:
    """The camera's host and zone, each None where it has no valid one, and what is wrong with its row."""
    host = zone = None
    problems = []
    try:
        if camera.url is not None:
            check_url(url_of(camera))
            read_headers(camera.headers)
            host = host_key(url_of(camera))
    except AddressError as error:
        problems.append(f"not fetched: {error}")
    try:
        zone = zone_name(camera.timezone and str(camera.timezone))
    except SettingsError as error:
        problems.append(str(error))
    return host, zone, "; ".join(problems) or None


def url_of(camera: Record) -> str:
    return str(camera.url).strip()


def read_headers(text: str | None) -> dict[str, str]:
    try:
        headers = json.loads(text or "{}")
    except (ValueError, RecursionError):
        headers = None
    if not isinstance(headers, dict) or not all(isinstance(value, str) for value in headers.values()):
        raise AddressError('headers must be a JSON object of texts, such as {"Referer": "https://example.org/"}')
    check_headers(headers)
    return headers


def remember(camera: Record, memory: dict[str, Any]) -> dict[str, Any]:
    """Ties what the collector learnt to the address that it came from."""
    return {"source": _source(camera), "collector": memory}


def recall(camera: Record) -> dict[str, Any] | None:
    """What the collector learnt at the camera's present address, if it was ever tried."""
    if camera.memory and camera.memory["source"] == _source(camera):
        return dict(camera.memory["collector"])
    return None


def _source(camera: Record) -> str:
    return hashlib.sha256(repr((camera.url, camera.headers)).encode()).hexdigest()[:16]


def _state(camera: Record, soon: datetime, now: datetime) -> dict[str, Any]:
    host, zone, problem = check(camera)
    state = {"camera_id": camera.id, "settings": camera.settings, "problem": problem, "host": host}
    state["wanted_timezone"] = zone or camera.wanted_timezone
    if camera.camera_id is None:
        return state | {"timezone": zone, "next_due_at": soon}
    if recall(camera) is None:
        return state | {"next_due_at": soon, "failures": 0, "failing_since": None}
    earliest, latest = (
        camera.last_attempt_at + timedelta(seconds=s) for s in (camera.min_interval, camera.max_interval)
    )
    if max(earliest, now) <= camera.next_due_at <= latest:
        return state
    drawn = camera.last_attempt_at + gap(camera)
    return state | {"next_due_at": drawn if drawn > now else soon}
