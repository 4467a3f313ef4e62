"""An inference worker of several processes starts, counts and ends as one."""

import os
import signal
from contextlib import suppress

import psutil
import pytest

from scheduler.runners.broker import celery_app
from scheduler.settings import load_settings
from scheduler.worker import INFER
from tests.processes import Service, maskwatch
from tests.servers import Redis, wait_for
from tests.studies import START, daily, insert_camera, sql, store_frames, streets


@pytest.fixture(autouse=True)
def two_processes(monkeypatch):
    monkeypatch.setenv("MASKWATCH_INFER_PROCESSES", "2")


def started(study, worker):
    wait_for(lambda: worker.output.count("worker is running") == 2, 120, "both processes")
    ours = {child.pid for child in psutil.Process(worker.process.pid).children()}
    reporting = {int(name.split(":")[1]) for (name,) in sql(study, "SELECT name FROM workers")} & ours
    assert len(reporting) == 2
    return reporting


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_the_processes_count_and_end_together(laptop, monkeypatch):
    with Redis() as redis:
        monkeypatch.setenv("MASKWATCH_BROKER_URL", redis.url)
        store_frames(laptop, insert_camera(laptop), [START] * 3, streets(3))
        with Service("worker", "infer") as worker, celery_app(load_settings()) as app:
            started(laptop, worker)
            app.send_task(INFER, queue=INFER)
            wait_for(lambda: daily(laptop, "frames") == [(3,)], what="the frames to be counted")
            assert worker.stop() == 0
            assert sql(laptop, "SELECT * FROM workers") == []
            assert "Traceback" not in worker.output
        with Service("worker", "infer") as worker:
            killed, other = started(laptop, worker)
            os.kill(killed, signal.SIGKILL)
            assert worker.process.wait(60) == 1
            assert is_gone(other)
            assert "ended by 'Killed'" in worker.output
        with Service("worker", "infer") as worker:
            children = started(laptop, worker)
            worker.kill()
            wait_for(lambda: all(map(is_gone, children)), what="the processes to follow their parent")


def test_wrong_settings_end_the_worker_with_their_message():
    assert "set MASKWATCH_BROKER_URL" in maskwatch("worker", "infer", code=1).stderr
