"""The distributed runner: Celery beat and two kinds of worker. Redis only wakes them; the work is in the database."""

import logging
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from celery import Celery, signals
from celery.beat import Scheduler, Service
from celery.exceptions import SecurityWarning

from scheduler.errors import SettingsError
from scheduler.monitoring.alerts.running import alerting
from scheduler.pipeline import tick
from scheduler.pipeline.collect import collect
from scheduler.retry import FailureLog
from scheduler.runners.broker import celery_app, top_up
from scheduler.runners.maintenance import start_maintenance
from scheduler.settings import load_settings
from scheduler.study import Study
from scheduler.worker import BEAT, FETCH, INFER, Worker
from storage import backlog, workers

log = logging.getLogger(__name__)
MESSAGE_LIFE_SECONDS = 60  # older messages piled up while no worker ran, and are not worth a query
WAKE_SECONDS = 2  # How often beat wakes the inference workers while frames wait.
DRAIN_SECONDS = 20  # How long one task works through the backlog before it returns to Celery.


@contextmanager
def _start_role(role: str, **changes: object) -> Iterator[tuple[Celery, Worker]]:
    """`changes` replace settings."""
    settings = load_settings().model_copy(update=changes)
    app = celery_app(settings)
    if settings.database_url and not settings.frames_url:
        raise SettingsError("set MASKWATCH_FRAMES_URL to a store that every worker shares, such as s3://frames")
    with suppress(KeyboardInterrupt), Study(settings) as study, Worker(study, role) as worker:
        yield app, worker


def run_beat() -> None:
    with _start_role(BEAT) as (app, worker), alerting(worker):
        start_maintenance(worker)
        log.info("Beat is running")
        Service(app, tick.SECONDS, scheduler_cls=partial(DatabaseScheduler, worker)).start()


class DatabaseScheduler(Scheduler):  # type: ignore[misc]
    """Celery beat's scheduler. Due times are claimed in the database, so a second beat sends no fetch twice."""

    def __init__(self, worker: Worker, app: Celery, **options: Any) -> None:
        super().__init__(app, **options)
        self.worker, self._failures, self._last_wake = worker, FailureLog("The tick"), 0.0
        self._edits = tick.pace_of_edits(worker.study)

    def tick(self, *_: Any, **__: Any) -> float:
        self._failures.run(self._send_work)
        return tick.SECONDS

    def _send_work(self) -> None:
        study, now = self.worker.study, self.worker.clock()
        capture_ids = tick.tick(study, now, with_edits=self._edits.take_turn())
        top_up(self.app, FETCH, [(capture_id, now.timestamp()) for capture_id in capture_ids], tick.MOST_QUEUED)
        if time.monotonic() - self._last_wake >= WAKE_SECONDS:
            self._last_wake = time.monotonic()
            with study.database.read() as connection:
                live_workers = [] if backlog.is_empty(connection) else workers.alive(connection, now)
            wake_ups = [() for other in live_workers if other.role == INFER]
            top_up(self.app, INFER, wake_ups, len(wake_ups))
        self.worker.worked(BEAT)


def run_fetch_worker() -> None:
    failures = FailureLog("Collection", needs_result=True)
    with _start_role(FETCH) as (app, worker):

        def fetch(capture_id: int, sent_at: float) -> None:
            # Celery's own expiry would compare the beat's clock with this machine's. Both of these are the database's.
            if worker.seen_at.timestamp() - sent_at < MESSAGE_LIFE_SECONDS:
                failures.run(partial(collect, worker, capture_id))

        app.task(name=FETCH)(fetch)
        _run_celery_worker(app, worker, FETCH, pool_cls="threads", concurrency=worker.study.settings.fetch_threads)


def run_infer_process(threads: int) -> None:
    """One of an inference worker's processes. Each has its own heartbeat and leases."""
    from scheduler.pipeline.analyse import BacklogWorker

    failures = FailureLog("Analysis")
    with _start_role(INFER, threads=threads) as (app, worker):
        backlog_worker = BacklogWorker(worker)

        def drain() -> None:
            until = time.monotonic() + DRAIN_SECONDS
            while not worker.stopping.is_set() and time.monotonic() < until:
                done = failures.run(backlog_worker.step)
                if not done:
                    break
            if backlog_worker.broken:
                raise SystemExit(str(backlog_worker.broken))  # A broken CUDA context needs a new process.

        app.task(name=INFER)(drain)
        # The solo pool does not fork, which CUDA would not survive.
        _run_celery_worker(app, worker, INFER, pool_cls="solo", concurrency=1, prefetch_multiplier=1)


def _run_celery_worker(app: Celery, worker: Worker, role: str, **options: Any) -> None:
    def stop(**_: Any) -> None:
        worker.stopping.set()

    def keep_our_logging(**_: Any) -> None:
        """Celery sets up no logging of its own once this signal has a receiver."""
        logging.getLogger("celery.worker.consumer").setLevel(logging.ERROR)

    # Celery warns that root could be made to unpickle a message. It accepts only JSON here.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    signals.worker_shutting_down.connect(stop, weak=False)
    signals.setup_logging.connect(keep_our_logging, weak=False)
    log.info("The %s worker is running", role)
    no_events = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    node = app.Worker(hostname=f"{role}@{worker.name}", queues=[role], quiet=True, **no_events, **options)
    node.start()
    if node.exitcode:
        raise SystemExit(node.exitcode)
