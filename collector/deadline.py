"""One deadline for a whole attempt, and the process-wide slots that bound memory."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from collector.errors import FetchError
from collector.outcome import Outcome


class Deadline:
    """The time that an attempt has left, and what to close when it ends."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        self._lock = threading.Lock()
        self._closers: list[Callable[[], object]] = []
        self._waiting_for: str | None = None

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self) -> float:
        """The seconds left; raises if there are none."""
        if left := self.left:
            return left
        raise self.error()

    def error(self) -> FetchError:
        if self._waiting_for:
            return FetchError(Outcome.BUSY, f"the worker had no room for {self._waiting_for} in {self.seconds:g} s")
        return FetchError(Outcome.TIMEOUT, f"no picture within {self.seconds:g} s")

    def on_end(self, close: Callable[[], object]) -> None:
        """Have `close` called, perhaps from another thread, when the attempt ends."""
        with self._lock:
            self._closers.append(close)
        if not self.left:
            self.end()
            raise self.error()

    def end(self) -> None:
        """Wake whatever still waits on a socket or a child process."""
        with self._lock:
            self._end = 0.0
            closers, self._closers = self._closers, []
        for close in closers:
            with suppress(OSError):
                close()

    @contextmanager
    def slot(self, slots: threading.Semaphore, purpose: str) -> Iterator[None]:
        """Hold one of `slots`. Running out of time in the queue is our failure, not the camera's."""
        left = self.check()
        self._waiting_for = purpose
        if not slots.acquire(timeout=left):
            raise self.error()
        self._waiting_for = None
        try:
            yield
        finally:
            slots.release()
