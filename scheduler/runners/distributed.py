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
from kombu.exceptions import OperationalError

from scheduler.errors import SettingsError
from scheduler.pipeline import tick
from scheduler.pipeline.collect import collect
from scheduler.retry import FailureLog
from scheduler.runners.gpus import own_gpu
from scheduler.runners.maintenance import start_upkeep
from scheduler.settings import Settings, load_settings
from scheduler.study import Study
from scheduler.worker import BEAT, FETCH, INFER, Worker
from storage import backlog, workers
from storage.errors import Unavailable

log = logging.getLogger(__name__)
WAKE_EVERY = 2  # seconds


def celery_app(settings: Settings) -> Celery:
    if not (settings.broker_url or "").startswith(("redis://", "rediss://")):
        raise SettingsError("set MASKWATCH_BROKER_URL to a redis:// address, or use `maskwatch run`, which needs none")
    app = Celery("maskwatch", broker=settings.broker_url, set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,  # the tick sends again whatever has not started
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            # Nothing needs delivering again. And an acknowledgement that cannot reach Redis keeps its place among the
            # prefetched for good, after which a worker with one place never listens again.
            "ack_emulation": False,
            "socket_timeout": 10,
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
        },
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # it is about late acknowledgements; False warns
    )
    return app


@contextmanager
def _role(role: str) -> Iterator[tuple[Celery, Worker]]:
    settings = load_settings()
    app = celery_app(settings)
    if settings.database_url and not settings.frames_url:
        raise SettingsError("set MASKWATCH_FRAMES_URL to a store that every worker shares, such as s3://frames")
    with suppress(KeyboardInterrupt), Study(settings) as study, Worker(study, role) as worker:
        yield app, worker


def run_beat() -> None:
    with _role(BEAT) as (app, worker):
        start_upkeep(worker)
        log.info("Beat is running")
        Service(app, tick.SECONDS, scheduler_cls=partial(Ticker, worker)).start()


class Ticker(Scheduler):  # type: ignore[misc]
    """Beat's schedule is the database, so it keeps no file, and a second beat doubles nothing."""

    def __init__(self, worker: Worker, app: Celery, **options: Any) -> None:
        super().__init__(app, **options)
        self.worker, self._guard, self._woken = worker, FailureLog("The tick"), 0.0

    def tick(self, *_: Any, **__: Any) -> float:
        self._guard.run(self._send_work)
        return tick.SECONDS

    def _send_work(self) -> None:
        study, now = self.worker.study, self.worker.clock()
        for capture_id in tick.tick(study, now):
            self._send(FETCH, capture_id)
        if time.monotonic() - self._woken >= WAKE_EVERY:
            self._woken = time.monotonic()
            with study.database.read() as connection:
                awake = [] if backlog.is_empty(connection) else workers.alive(connection, now)
            for other in awake:
                if other.role == INFER:
                    self._send(INFER)
        self.worker.worked(BEAT)

    def _send(self, role: str, *arguments: int) -> None:
        try:
            self.app.send_task(role, arguments, queue=role, expires=60)
        except OperationalError as error:
            raise Unavailable(f"cannot reach Redis: {error}") from error


def run_fetch_worker() -> None:
    guard = FailureLog("Collection")
    with _role(FETCH) as (app, worker):

        def fetch(capture_id: int) -> None:
            guard.run(partial(collect, worker, capture_id))

        app.task(name=FETCH)(fetch)
        _serve(app, worker, FETCH, pool_cls="threads", concurrency=worker.study.settings.fetch_threads)


def run_infer_worker() -> None:
    from scheduler.pipeline.analyse import BacklogWorker

    guard = FailureLog("Analysis")
    with _role(INFER) as (app, worker), own_gpu(worker.study.settings.gpu_locks):
        backlog_worker = BacklogWorker(worker)

        def drain() -> None:
            until = time.monotonic() + 10 * WAKE_EVERY
            while not worker.stopping.is_set() and time.monotonic() < until:
                done = guard.run(backlog_worker.step)
                if not done:
                    break
            if backlog_worker.broken:
                raise SystemExit(str(backlog_worker.broken))  # only a new process mends a CUDA context

        app.task(name=INFER)(drain)
        # One process and no fork, which CUDA would not survive.
        _serve(app, worker, INFER, pool_cls="solo", concurrency=1, prefetch_multiplier=1)


def _serve(app: Celery, worker: Worker, role: str, **options: Any) -> None:
    def stop(**_: Any) -> None:
        worker.stopping.set()

    def keep_our_logging(**_: Any) -> None:
        logging.getLogger("celery.worker.consumer").setLevel(logging.ERROR)

    # Celery warns that root could be made to unpickle a message. It accepts only JSON here.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    signals.worker_shutting_down.connect(stop, weak=False)
    signals.setup_logging.connect(keep_our_logging, weak=False)
    log.info("The %s worker is running", role)
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    node = app.Worker(hostname=f"{role}@{worker.name}", queues=[role], quiet=True, **alone, **options)
    node.start()
    if node.exitcode:
        raise SystemExit(node.exitcode)
