"""Takes up new and changed rows of `cameras`, however they were written."""

import hashlib
import json
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol

from collector.address import check_headers, check_url, host_key
from collector.errors import AddressError
from scheduler.days import zone_name
from scheduler.errors import SettingsError
from scheduler.pipeline.timing import gap, spread
from scheduler.positions import fill_zones
from storage import schedule
from storage.attempts import Attempt
from storage.database import Connection, Lock, lock
from storage.health import CameraStatus
from storage.schedule import EditedCamera


class HasAddress(Protocol):
    @property
    def url(self) -> str | None: ...
    @property
    def headers(self) -> str | None: ...


class CameraCheck(NamedTuple):
    host: str | None  # None where there is no valid address
    timezone: str | None  # None where there is no valid time zone
    problem: str | None


def adopt_edits(connection: Connection, now: datetime) -> None:
    lock(connection, Lock.SCHEDULE)
    cameras = schedule.edited(connection)
    if cameras and fill_zones(connection):
        cameras = schedule.edited(connection)
    states = [_state(camera, now + spread(camera, place, len(cameras)), now) for place, camera in enumerate(cameras)]
    schedule.save_states(connection, states)


def check_camera(camera: EditedCamera | CameraStatus) -> CameraCheck:
    host = zone = None
    problems = []
    try:
        if camera.url is not None:
            check_url(url_of(camera))
            read_headers(camera.headers)
            host = host_key(url_of(camera))
    except AddressError as error:
        problems.append(f"not fetched: {error.reason}")
    try:
        zone = zone_name(camera.timezone and str(camera.timezone))
    except SettingsError as error:
        problems.append(str(error))
    return CameraCheck(host, zone, "; ".join(problems) or None)


def url_of(camera: HasAddress) -> str:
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


def pack_fetch_state(camera: HasAddress, memory: dict[str, Any]) -> dict[str, Any]:
    """Ties what the collector learnt to the address that it came from."""
    return {"source": _source(camera), "collector": memory}


def unpack_fetch_state(camera: Attempt | EditedCamera) -> dict[str, Any] | None:
    """What the collector learnt at the camera's present address, if it was ever tried."""
    if camera.memory and camera.memory["source"] == _source(camera):
        return dict(camera.memory["collector"])
    return None


def _source(camera: HasAddress) -> str:
    return hashlib.sha256(repr((camera.url, camera.headers)).encode()).hexdigest()[:16]


def _state(camera: EditedCamera, soon: datetime, now: datetime) -> dict[str, Any]:
    host, zone, problem = check_camera(camera)
    state: dict[str, Any] = {"camera_id": camera.id, "settings": camera.settings, "problem": problem, "host": host}
    state["wanted_timezone"] = zone or camera.wanted_timezone
    if camera.is_new:
        return state | {"timezone": zone, "next_due_at": soon}
    if unpack_fetch_state(camera) is None or camera.last_attempt_at is None:
        if camera.is_being_fetched:
            # That attempt's outcome may be the old address's, so the edit is taken up again once it has ended.
            state["settings"] = ""
        untried = {"failures": 0, "failing_since": None, "last_outcome": None, "last_detail": None}
        return state | untried | {"next_due_at": soon}
    earliest, latest = (
        camera.last_attempt_at + timedelta(seconds=s) for s in (camera.min_interval, camera.max_interval)
    )
    if camera.next_due_at and max(earliest, now) <= camera.next_due_at <= latest:
        return state
    drawn = camera.last_attempt_at + gap(camera)
    return state | {"next_due_at": drawn if drawn > now else soon}
