"""A running process's name and heartbeat."""

import os
import secrets
import socket
import threading
from contextlib import suppress
from typing import Self

from scheduler.errors import SettingsError
from scheduler.models import pin_model
from scheduler.patience import repeat
from scheduler.study import Study
from scheduler.timing import Clock, utc_now
from storage import backlog, captures, facts, health, workers
from storage.errors import Unavailable

BEAT, FETCH, INFER = "beat", "fetch", "infer"
HEARTBEAT = 4  # seconds
# Having nothing to do counts as keeping up.
IDLE = {FETCH: health.no_fetch_waits, INFER: backlog.is_empty}


class Worker:
    """While entered, the process holds its attempts and leases. If it is killed, others take them over."""

    def __init__(self, study: Study, *roles: str, clock: Clock = utc_now) -> None:
        self.study, self.clock = study, clock
        self.name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self.device: str | None = None
        self.stopping = threading.Event()
        self._worked = dict.fromkeys(roles, clock())
        self._gone = threading.Event()

    def worked(self, role: str) -> None:
        self._worked[role] = self.clock()

    def report(self) -> None:
        with self.study.database.read() as connection:
            for role in self._worked.keys() & IDLE.keys():
                if IDLE[role](connection):
                    self.worked(role)
        rows = [
            {"name": self.name, "role": role, "device": self.device if role == INFER else None}
            | {"seen_at": self.clock(), "worked_at": worked}
            for role, worked in list(self._worked.items())
        ]
        with self.study.database.write() as connection:
            workers.report(connection, rows)

    def __enter__(self) -> Self:
        pin_model(self.study)
        check_store(self.study)
        self.report()
        self._heartbeat = repeat("The heartbeat", self.report, HEARTBEAT, self._gone)
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._gone.set()
        self._heartbeat.join()
        with suppress(Unavailable), self.study.database.write() as connection:
            workers.leave(connection, self.name)


def check_store(study: Study) -> None:
    """A worker with the wrong store would scatter the study's frames, or set the whole backlog aside as lost."""
    here = str(study.frames)
    with study.database.read() as connection:
        recorded, newest = facts.get(connection, "frames"), captures.newest_frame_key(connection)
    if recorded == here:
        return
    if recorded and newest and not study.frames.find(newest.rpartition(".")[0]):
        raise SettingsError(f"this study's frames are in {recorded}, not in {here}: correct MASKWATCH_FRAMES_URL")
    with study.database.write() as connection:
        facts.put(connection, "frames", here)
