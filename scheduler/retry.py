"""Retries calls and steps while the database, the frame store or Redis is unreachable."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from collector.address import redact
from storage.errors import Unavailable

T = TypeVar("T")
log = logging.getLogger(__name__)
REMIND_EVERY = 300  # seconds


def retry(call: Callable[[], T], seconds: float = 60) -> T:
    """Call again while a server is unavailable, so that finished work is not thrown away over a restart."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return call()
        except Unavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


class FailureLog:
    """Runs one kind of step again and again. A failure is logged, once while it lasts, and ends nothing."""

    def __init__(self, name: str, *, needs_result: bool = False) -> None:
        """With `needs_result`, a step that returns nothing true has skipped the work, so it shows no recovery."""
        self.name, self._needs_result = name, needs_result
        self._complained: float | None = None

    def run(self, step: Callable[[], T]) -> T | None:
        try:
            result = step()
        except Exception as error:
            if self._complained is None or time.monotonic() - self._complained > REMIND_EVERY:
                self._complained = time.monotonic()
                expected = isinstance(error, Unavailable | OSError)
                log.error(
                    "%s failed, and will be tried again: %s", self.name, redact(str(error)), exc_info=not expected
                )
            return None
        if self._complained is not None and (result or not self._needs_result):
            self._complained = None
            log.info("%s works again", self.name)
        return result


def repeat(name: str, step: Callable[[], object], seconds: float, stop: threading.Event) -> threading.Thread:
    """Run `step` in a thread until `stop`, resting between turns unless it returns something true."""
    failures = FailureLog(name)

    def loop() -> None:
        while not stop.is_set():
            if not failures.run(step):
                stop.wait(seconds)

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    return thread
