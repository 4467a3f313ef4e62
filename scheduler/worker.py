"""A running process's name and heartbeat."""

import os
import secrets
import socket
import threading
from contextlib import suppress
from typing import Self

from scheduler.errors import SettingsError
from scheduler.models import pin_model
from scheduler.pipeline.timing import Clock
from scheduler.retry import repeat
from scheduler.study import Study
from storage import backlog, captures, facts, health, workers
from storage.errors import Unavailable
from storage.workers import Heartbeat

BEAT, FETCH, INFER = "beat", "fetch", "infer"
HEARTBEAT = 4  # seconds
# Having nothing to do counts as keeping up.
IDLE = {FETCH: health.no_fetch_waits, INFER: backlog.is_empty}


class Worker:
    """While entered, the process holds its attempts and leases. If it is killed, others take them over."""

    def __init__(self, study: Study, *roles: str, clock: Clock | None = None) -> None:
        self.study, self.clock = study, clock or study.now
        self.name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self.device: str | None = None
        self.stopping = threading.Event()
        self.seen_at = self.clock()  # the time of the latest heartbeat
        self._worked = dict.fromkeys(roles, self.seen_at)
        self._has_worked: set[str] = set()
        self._gone, self._reporting = threading.Event(), threading.Lock()

    def worked(self, role: str) -> None:
        """The next heartbeat notes the time, which spares a query for each piece of work."""
        self._has_worked.add(role)

    def report(self) -> None:
        with self._reporting:  # or an older heartbeat from another thread could overwrite a newer one
            now = self.seen_at = self.clock()
            with self.study.database.read() as connection:
                for role in self._worked:
                    if role in self._has_worked or (role in IDLE and IDLE[role](connection)):
                        self._has_worked.discard(role)
                        self._worked[role] = now
            heartbeats = [
                Heartbeat(self.name, role, self.device if role == INFER else None, now, worked)
                for role, worked in list(self._worked.items())
            ]
            with self.study.database.write() as connection:
                workers.report(connection, heartbeats)

    def __enter__(self) -> Self:
        pin_model(self.study)
        require_own_store(self.study)
        with self.study.database.write() as connection:
            facts.put(connection, facts.FRAMES, str(self.study.frames))
            facts.forget(connection, facts.BACKUP_OF)
        self.report()
        self._heartbeat = repeat("The heartbeat", self.report, HEARTBEAT, self._gone)
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._gone.set()
        self._heartbeat.join()
        with suppress(Unavailable), self.study.database.write() as connection:
            workers.leave(connection, self.name)


def require_own_store(study: Study) -> None:
    """The wrong store would scatter the study's frames, or set the whole backlog aside as lost."""
    with study.database.read() as connection:
        recorded, keys = facts.get(connection, facts.FRAMES), captures.newest_and_oldest_keys(connection)
    if recorded not in (None, str(study.frames)) and keys and study.frames.size(keys[0]) is None:
        raise SettingsError(
            f"this study's frames are in {recorded}, not in {study.frames}: correct MASKWATCH_FRAMES_URL"
        )
