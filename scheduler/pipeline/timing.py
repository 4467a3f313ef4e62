"""When a camera is next fetched."""

import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from storage.database import Record

Clock = Callable[[], datetime]

MARGIN = 0.2  # of the range, kept free at each end: the upper absorbs delay, the lower keeps the mean in the middle
SPREAD = 0.5  # seconds a camera, until a list fills one interval
PATIENCE = 3  # failures in a row before backing off
LONGEST_BACK_OFF = 1800.0
SHORTEST_PAUSE, LONGEST_PAUSE, LONGEST_RETRY_AFTER = 60.0, 3600.0, 86_400.0


def utc_now() -> datetime:
    return datetime.now(UTC)


def gap(camera: Record, failures: int = 0) -> timedelta:
    """From the start of one fetch until the next is due."""
    margin = (camera.max_interval - camera.min_interval) * MARGIN
    seconds = random.uniform(camera.min_interval + margin, camera.max_interval - margin)
    stretch = min(2 ** min(max(failures - PATIENCE, 0), 2), max(LONGEST_BACK_OFF / camera.max_interval, 1))
    return timedelta(seconds=seconds * stretch)


def spread(camera: Record, place: int, among: int) -> timedelta:
    """How long one of several cameras that are all due waits, so that they are not fetched in a burst."""
    return timedelta(seconds=place * min(SPREAD, spacing(camera) / among))


def spacing(camera: Record) -> float:
    return float(camera.min_interval + camera.max_interval) / 2


def grace(seconds_between_frames: float) -> timedelta:
    """How late a fetch may start before it is missed."""
    return timedelta(seconds=min(max(seconds_between_frames / 4, 10), 60))


def host_pause(refusals: int, retry_after: float | None) -> timedelta:
    """What the host asked for. Where it named no time, a wait that doubles with each refusal in a row."""
    if retry_after:
        return timedelta(seconds=min(retry_after, LONGEST_RETRY_AFTER))
    return timedelta(seconds=min(SHORTEST_PAUSE * 2 ** min(refusals - 1, 10), LONGEST_PAUSE))
