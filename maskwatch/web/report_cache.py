"""Keeps pages quick when a report takes seconds: reports are fitted one at a time, in the background, and kept."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from storage.database import Database
from storage.errors import Unavailable

KEPT = 64
MOST_WAITING = 32
# A report is reused for this many times as long as it took, so viewers of one page cannot keep the database busy.
REUSE = 20
QUICK = 0.5  # seconds; a report that takes less is never reused
Fitted = TypeVar("Fitted")


@dataclass(frozen=True)
class Job(Generic[Fitted]):
    """A report's function, and the arguments that it takes after the database."""

    function: Callable[..., Fitted]
    arguments: tuple[Hashable, ...]


@dataclass(frozen=True)
class _Kept:
    report: Any
    seconds: float
    finished: float


class ReportCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._worker = ThreadPoolExecutor(1, "report")
        self._lock = threading.Lock()
        self._kept: dict[Job[Any], _Kept] = {}
        self._waiting: dict[Job[Any], Future[Any]] = {}

    def current(self, job: Job[Fitted]) -> Fitted:
        """Waits for the report."""
        return self._request(job).result()

    def by_deadline(self, job: Job[Fitted], deadline: float) -> tuple[Fitted | None, bool]:
        """The newest report to be had by this `time.monotonic()`, if any, and whether a newer one is on its way."""
        future, old = self._request(job), self._kept.get(job)
        left = deadline - time.monotonic()
        wait([future], 0 if old and old.seconds > left else max(0, left))
        return (future.result(), False) if future.done() else (old.report if old else None, True)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _request(self, job: Job[Fitted]) -> Future[Fitted]:
        with self._lock:
            old = self._kept.get(job)
            if old and old.seconds > QUICK and time.monotonic() < old.finished + REUSE * old.seconds:
                reused: Future[Fitted] = Future()
                reused.set_result(old.report)
                return reused
            if job not in self._waiting:
                if len(self._waiting) >= MOST_WAITING:
                    raise Unavailable("too many reports are being fitted: try again in a moment")
                self._waiting[job] = self._worker.submit(self._fit, job)
            return self._waiting[job]

    def _fit(self, job: Job[Fitted]) -> Fitted:
        started, kept = time.monotonic(), None
        try:
            report = job.function(self._database, *job.arguments)
            kept = _Kept(report, time.monotonic() - started, time.monotonic())
            return report
        finally:
            with self._lock:
                del self._waiting[job]
                self._kept.pop(job, None)
                if kept:
                    self._kept[job] = kept
                if len(self._kept) > KEPT:
                    del self._kept[next(iter(self._kept))]
