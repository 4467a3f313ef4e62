"""The embedded runner: the whole pipeline in threads of one process."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from scheduler.models import finish_switch
from scheduler.pipeline import tick
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.pipeline.collect import collect, recover
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.recount import catch_up
from scheduler.retry import FailureLog, repeat, retry
from scheduler.runners.maintenance import start_upkeep
from scheduler.study import Study
from scheduler.worker import BEAT, FETCH, INFER, Worker
from storage import attempts, backlog, schedule, workers
from storage.database import Record

Advance = Callable[[int], None]
log = logging.getLogger(__name__)


class Fetchers:
    """Threads that fetch. On the way out they finish what they have started, and leave the rest for next time."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.finished = threading.Event()
        self._pool = ThreadPoolExecutor(worker.study.settings.fetch_threads, "fetch")
        self._guard = FailureLog("Collection")
        self._held: set[int] = set()

    def send(self, capture_ids: Iterable[int]) -> None:
        for capture_id in capture_ids:
            if capture_id not in self._held:
                self._held.add(capture_id)
                self._pool.submit(self._fetch, capture_id)

    def _fetch(self, capture_id: int) -> None:
        self._guard.run(partial(collect, self.worker, capture_id))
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
    with Worker(study, BEAT, FETCH, INFER) as worker:
        backlog_worker = BacklogWorker(worker)
        with Fetchers(worker) as fetchers:

            def beat() -> None:
                fetchers.send(tick.tick(study, worker.clock()))
                worker.worked(BEAT)

            threads = [
                repeat("The tick", beat, tick.SECONDS, worker.stopping),
                repeat("Analysis", backlog_worker.step, tick.SECONDS, worker.stopping),
                *start_upkeep(worker),
            ]
            try:
                yield backlog_worker
            finally:
                worker.stopping.set()
                for thread in threads:
                    thread.join()


def due_once(worker: Worker) -> set[int]:
    """The cameras that `fetch_once` should fetch."""
    study = worker.study
    with study.database.write() as connection:
        adopt_edits(connection, worker.clock())
    catch_up(study)
    with study.database.read() as connection:
        return schedule.fetchable(connection)


def fetch_once(worker: Worker, camera_ids: set[int], advance: Advance) -> Sequence[Record]:
    """Fetch each of these cameras now, within the limits for their hosts. Returns the attempts' outcomes."""
    study = worker.study
    unclaimed, under_way, ended = set(camera_ids), set[int](), list[Record]()
    with Fetchers(worker) as fetchers:
        while unclaimed or under_way:
            if unclaimed:  # such a camera still has an attempt open, perhaps from a run that was killed
                recover(study, worker.clock())
            fetchers.finished.clear()
            with study.database.write() as connection:
                adopt_edits(connection, worker.clock())
                if unclaimed:
                    claimed = tick.claim_regardless(connection, unclaimed, worker.clock())
                    unclaimed = (unclaimed & schedule.fetchable(connection)) - {row.camera_id for row in claimed}
                    under_way |= {row.id for row in claimed}
                chosen = tick.hand_out(connection, worker.clock(), study.settings.host_fetches)
                outcomes = attempts.outcomes(connection, list(under_way))
            fetchers.send(chosen)
            ended += outcomes
            under_way -= {row.id for row in outcomes}
            advance(len(outcomes))
            if under_way or unclaimed:
                time.sleep(min(0.01 + len(under_way) / 20_000, tick.SECONDS))
                if not fetchers.finished.wait(tick.SECONDS):
                    recover(study, worker.clock())
    return ended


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
                return finish_switch(backlog_worker.study)
        if not done:
            time.sleep(0.05)
