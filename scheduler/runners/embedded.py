"""The embedded runner: the whole pipeline in threads of one process."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from scheduler.models import finish_switch
from scheduler.monitoring.alerts.running import alerting
from scheduler.pipeline import tick
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.pipeline.clock_changes import pull_schedule_back
from scheduler.pipeline.collect import collect, recover
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.orphans import delete_orphans
from scheduler.pipeline.recount import catch_up
from scheduler.retry import FailureLog, repeat, retry
from scheduler.runners.maintenance import start_maintenance
from scheduler.study import Study
from scheduler.views.changes import check_views
from scheduler.worker import BEAT, FETCH, INFER, Worker
from storage import attempts, backlog, schedule, workers
from storage.attempts import EndedAttempt
from storage.camera_locks import locked_among
from storage.database import Connection
from storage.errors import Unavailable

Advance = Callable[[int], None]
log = logging.getLogger(__name__)


class Fetchers:
    """Threads that fetch. On the way out they finish what they have started, and leave the rest for next time."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.finished = threading.Event()
        self._pool = ThreadPoolExecutor(worker.study.settings.fetch_threads, "fetch")
        self._failures = FailureLog("Collection", needs_result=True)
        self._held: set[int] = set()

    def send(self, capture_ids: Iterable[int]) -> None:
        for capture_id in capture_ids:
            if capture_id not in self._held:
                self._held.add(capture_id)
                self._pool.submit(self._fetch, capture_id)

    def _fetch(self, capture_id: int) -> None:
        self._failures.run(partial(collect, self.worker, capture_id))
        self._held.discard(capture_id)
        self.finished.set()

    def __enter__(self) -> "Fetchers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._held:
            log.info("Finishing the fetches under way; interrupt again to stop at once")
        self._pool.shutdown(cancel_futures=True)


@contextmanager
def running(study: Study) -> Iterator[BacklogWorker]:
    """Collect and count in the background."""
    with Worker(study, BEAT, FETCH, INFER) as worker, alerting(worker):
        backlog_worker, edits = BacklogWorker(worker), tick.pace_of_edits(study)
        with Fetchers(worker) as fetchers:

            def beat() -> None:
                fetchers.send(tick.tick(study, worker.clock(), with_edits=edits.take_turn()))
                worker.worked(BEAT)

            threads = [
                repeat("The tick", beat, tick.SECONDS, worker.stopping),
                repeat("Analysis", backlog_worker.step, tick.SECONDS, worker.stopping),
                *start_maintenance(worker),
            ]
            try:
                yield backlog_worker
            finally:
                worker.stopping.set()
                for thread in threads:
                    thread.join()


def due_once(worker: Worker) -> set[int]:
    """The cameras that `fetch_once` should fetch."""
    study, now = worker.study, worker.clock()
    pull_schedule_back(study, now)
    with study.database.write() as connection:
        adopt_edits(connection, now)
    catch_up(study)
    with study.database.read() as connection:
        return schedule.fetchable(connection)


def fetch_once(worker: Worker, camera_ids: set[int], advance: Advance) -> list[EndedAttempt]:
    """Fetch each of these cameras now, within the limits for their hosts. Returns the attempts' outcomes."""
    study = worker.study
    unclaimed, under_way, ended = set(camera_ids), set[int](), list[EndedAttempt]()
    with Fetchers(worker) as fetchers:
        while unclaimed or under_way:
            if unclaimed:  # such a camera still has an attempt open, perhaps from a run that was killed
                recover(study, worker.clock())
            fetchers.finished.clear()
            now = worker.clock()
            with study.database.write() as connection:
                adopt_edits(connection, now)
                if unclaimed:
                    claims = tick.claim_regardless(connection, unclaimed, now)
                    unclaimed = (unclaimed & schedule.fetchable(connection)) - {claim.camera_id for claim in claims}
                    under_way |= {claim.capture_id for claim in claims}
                    _skip_locked(connection, unclaimed)
                chosen = tick.hand_out(connection, now, study.settings.host_fetches)
                outcomes = attempts.outcomes(connection, list(under_way))
            fetchers.send(chosen)
            ended += (newly_ended := [outcome for outcome in outcomes.values() if outcome])
            under_way = {capture_id for capture_id, outcome in outcomes.items() if outcome is None}
            advance(len(newly_ended))
            if under_way or unclaimed:
                time.sleep(min(0.01 + len(under_way) / 20_000, tick.SECONDS))
                if not fetchers.finished.wait(tick.SECONDS):
                    recover(study, worker.clock())
    with suppress(Unavailable):
        delete_orphans(study, worker.clock())
    return ended


def _skip_locked(connection: Connection, camera_ids: set[int]) -> None:
    if locked := locked_among(connection, camera_ids):
        log.warning("%d cameras are locked by another transaction and not fetched: see `maskwatch status`", len(locked))
        camera_ids -= locked


def drain_backlog(
    backlog_worker: BacklogWorker,
    show_waiting: Callable[[int], None],
    priority: backlog.Priority | None = None,
    more_coming: Callable[[], bool] = lambda: False,
) -> None:
    """Analyse until nothing (of that priority) waits. Other workers help; a dead one's leases are waited for."""
    counted = 0.0
    while True:
        coming = more_coming()
        done = retry(backlog_worker.step, workers.SILENCE.total_seconds())
        if not done or time.monotonic() - counted > 1:
            counted = time.monotonic()
            with backlog_worker.study.database.read() as connection:
                waiting = backlog.size(connection, priority)
            show_waiting(waiting)
            if not (waiting or coming):
                check_views(backlog_worker.study)
                return finish_switch(backlog_worker.study)
        if not done:
            time.sleep(0.05)
