"""Lets the cameras of a batch wait for the frame store at the same time, while only one of them works."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
MOST_WAITING = 16


class Turns:
    """Runs jobs one at a time, so that they can share a connection and other state. One that waits gives up its turn.

    Another thread starts only when a job waits, so a batch that reads no earlier frame runs in the caller's alone.
    """

    def __init__(self) -> None:
        self._jobs: deque[Callable[[], None]] = deque()
        self._turn, self._pool = threading.Lock(), ThreadPoolExecutor(MOST_WAITING, "fixtures")
        self._helpers: list[Future[None]] = []

    def run(self, jobs: Iterable[Callable[[], None]]) -> None:
        """Call it once. After a job fails no other starts, and the failure is raised once the rest have ended."""
        self._jobs.extend(jobs)
        with self._pool:
            self._work()
        for helper in self._helpers:
            helper.result()

    def wait_for(self, slow: Callable[[str], T], key: str) -> T:
        """For a job to call. `slow` must touch nothing that the jobs share."""
        if self._jobs:
            self._helpers.append(self._pool.submit(self._work))
        self._turn.release()
        try:
            return slow(key)
        finally:
            self._turn.acquire()

    def _work(self) -> None:
        with self._turn:
            try:
                while self._jobs:
                    self._jobs.popleft()()
            finally:
                self._jobs.clear()
