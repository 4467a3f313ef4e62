"""Spaces out the work that reads every camera, which would otherwise take a tenth of a core in a large study."""

import time
from collections.abc import Callable

from scheduler.study import Study
from storage import cameras


class Pace:
    """Makes a piece of work rest a second for each full `cameras_a_second`, and `longest` seconds at most."""

    def __init__(
        self, study: Study, cameras_a_second: int, longest: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._study, self._rate, self._longest, self._clock = study, cameras_a_second, longest, clock
        self._next_turn = clock()

    def take_turn(self) -> bool:
        """Whether the work may be done now."""
        if (now := self._clock()) < self._next_turn:
            return False
        with self._study.database.read() as connection:
            self._next_turn = now + min(cameras.count(connection) // self._rate, self._longest)
        return True
