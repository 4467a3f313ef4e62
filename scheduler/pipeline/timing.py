"""When a camera is next fetched."""

import random
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Protocol

Clock = Callable[[], datetime]

# This share of the interval's range is kept free at each end. The upper part absorbs delays, and the lower part keeps
# the mean in the middle.
MARGIN = 0.2
SPREAD = 0.5  # seconds between cameras that are due together, or less where they would not fit in one interval
FAILURES_BEFORE_BACK_OFF = 3
LONGEST_BACK_OFF = 1800.0
SHORTEST_PAUSE, LONGEST_PAUSE, LONGEST_RETRY_AFTER = 60.0, 3600.0, 86_400.0


class HasInterval(Protocol):
    @property
    def min_interval(self) -> int: ...
    @property
    def max_interval(self) -> int: ...


def gap(camera: HasInterval, failures: int = 0) -> timedelta:
    """From the start of one fetch until the next is due."""
    margin = (camera.max_interval - camera.min_interval) * MARGIN
    seconds = random.uniform(camera.min_interval + margin, camera.max_interval - margin)
    stretch = min(
        2 ** min(max(failures - FAILURES_BEFORE_BACK_OFF, 0), 2), max(LONGEST_BACK_OFF / camera.max_interval, 1)
    )
    return timedelta(seconds=seconds * stretch)


def spread(camera: HasInterval, place: int, among: int) -> timedelta:
    """How long one of several cameras that are all due waits, so that they are not fetched in a burst."""
    return timedelta(seconds=place * min(SPREAD, spacing(camera) / among))


def spacing(camera: HasInterval) -> float:
    return float(camera.min_interval + camera.max_interval) / 2


def grace(seconds_between_frames: float) -> timedelta:
    """How late a fetch may start before it is missed."""
    return timedelta(seconds=min(max(seconds_between_frames / 4, 10), 60))


def host_pause(refusals: int, retry_after: float | None) -> timedelta:
    """What the host asked for. Where it named no time, a wait that doubles with each refusal in a row."""
    if retry_after:
        return timedelta(seconds=min(retry_after, LONGEST_RETRY_AFTER))
    return timedelta(seconds=min(SHORTEST_PAUSE * 2 ** min(refusals - 1, 10), LONGEST_PAUSE))
