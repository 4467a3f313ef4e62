"""Keeps pages quick when a trend takes seconds: trends are fitted one at a time, in the background, and kept."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from maskwatch.reports.query import Query, TrendGroup
from maskwatch.reports.trends import TrendReport, trend
from storage.database import Database
from storage.errors import Unavailable

KEPT = 32
MOST_WAITING = 8
# A trend is reused for this many times as long as it took, so viewers cannot keep the database more than a tenth busy.
REUSE = 10
PAGE_WAIT = 0.1
Key = tuple[Query, TrendGroup | None]


@dataclass(frozen=True)
class _Fitted:
    report: TrendReport
    seconds: float
    finished: float


class TrendCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._worker = ThreadPoolExecutor(1, "trend")
        self._lock = threading.Lock()
        self._fitted: dict[Key, _Fitted] = {}
        self._waiting: dict[Key, Future[TrendReport]] = {}

    def current(self, query: Query, group: TrendGroup | None = None) -> TrendReport:
        """Waits for the trend."""
        return self._request((query, group)).result()

    def without_waiting(
        self, query: Query, page_started: float, group: TrendGroup | None = None
    ) -> tuple[TrendReport | None, bool]:
        """The newest trend to be had soon after the page's start, if any, and whether a newer one is on its way."""
        future, old = self._request((query, group)), self._fitted.get((query, group))
        wait([future], 0 if old and old.seconds > PAGE_WAIT else max(0, page_started + PAGE_WAIT - time.monotonic()))
        return (future.result(), False) if future.done() else (old.report if old else None, True)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _request(self, key: Key) -> Future[TrendReport]:
        with self._lock:
            old = self._fitted.get(key)
            if old and old.seconds > PAGE_WAIT and time.monotonic() < old.finished + REUSE * old.seconds:
                reused: Future[TrendReport] = Future()
                reused.set_result(old.report)
                return reused
            if key not in self._waiting:
                if len(self._waiting) >= MOST_WAITING:
                    raise Unavailable("too many trends are being fitted: try again in a moment")
                self._waiting[key] = self._worker.submit(self._fit, key)
            return self._waiting[key]

    def _fit(self, key: Key) -> TrendReport:
        started, fitted = time.monotonic(), None
        try:
            report = trend(self._database, *key)
            fitted = _Fitted(report, time.monotonic() - started, time.monotonic())
            return report
        finally:
            with self._lock:
                del self._waiting[key]
                self._fitted.pop(key, None)
                if fitted:
                    self._fitted[key] = fitted
                if len(self._fitted) > KEPT:
                    del self._fitted[next(iter(self._fitted))]
