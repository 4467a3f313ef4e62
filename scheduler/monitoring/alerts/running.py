"""Runs the alerts beside either runner, in threads of their own, so that a dead service holds up nothing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from collector.address import redact
from scheduler.monitoring.alerts.deciding import check
from scheduler.monitoring.alerts.delivery import deliver
from scheduler.pacing import Pace
from scheduler.retry import repeat
from scheduler.settings import Settings
from scheduler.worker import Worker
from storage.alerts import Message
from storage.errors import Unavailable

if TYPE_CHECKING:
    from scheduler.monitoring.alerts.channels import Channel

CHECK_SECONDS, DELIVERY_SECONDS = 5, 2
LONGEST_BETWEEN_CHECKS = 15  # In seconds. With the wait for further troubles, one is still told within a minute.
STOP_SECONDS = 5  # A message that is on its way gets this long to be recorded, or it would be sent again.
SHORTEST_DATABASE_OUTAGE = 300  # In seconds. A restart of the database is no news.


def open_channels(settings: Settings) -> "list[Channel]":
    """Raises `SettingsError` for an address that cannot be used."""
    if not settings.alert_urls:
        return []
    from scheduler.monitoring.alerts.channels import channels  # Apprise takes a second to load its services.

    return channels(settings)


@contextmanager
def alerting(worker: Worker) -> Iterator[None]:
    channels = open_channels(worker.study.settings)
    senders = [
        repeat("Sending alerts", partial(_deliver, worker, channel), DELIVERY_SECONDS, worker.stopping)
        for channel in channels
    ]
    if channels:
        senders.append(repeat("The check for alerts", Watcher(worker, channels).check, CHECK_SECONDS, worker.stopping))
    try:
        yield
    finally:
        worker.stopping.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in senders:
            thread.join(max(deadline - time.monotonic(), 0))


def alert_once(worker: Worker, channels: "Sequence[Channel]") -> None:
    """For a study that is collected by a timer. What cannot be sent now waits for the next run."""
    if channels:
        check(worker.study, worker.clock(), len(channels), gather=False)
    for channel in channels:
        while _deliver(worker, channel):
            pass


class Watcher:
    """Checks for trouble. An outage of the database itself cannot be queued there, so that is sent directly."""

    def __init__(self, worker: Worker, channels: "Sequence[Channel]") -> None:
        self._worker, self._channels = worker, channels
        self._patience = max(worker.study.settings.alert_after_seconds, SHORTEST_DATABASE_OUTAGE)
        self._tell_at = time.monotonic() + self._patience
        self._told: set[int] = set()
        self._pace = Pace(worker.study, cameras_a_second=1000, longest=LONGEST_BETWEEN_CHECKS)

    def check(self) -> None:
        study = self._worker.study
        try:
            if not self._pace.take_turn():
                return
            check(study, self._worker.clock(), len(self._channels))
        except Unavailable as error:
            if time.monotonic() >= self._tell_at:
                self._tell_at = time.monotonic() + SHORTEST_DATABASE_OUTAGE
                body = f"Nothing is collected: {redact(str(error))}\nWhat to do: Check that it runs and has room."
                message = Message("maskwatch: the database cannot be used", body)
                self._told |= {c.number for c in self._channels if c.number not in self._told and not c.send(message)}
            raise
        self._tell_at = time.monotonic() + self._patience
        if self._told:
            message = Message("maskwatch: the database works again", f"{study.database} answers again.", good_news=True)
            self._told = {c.number for c in self._channels if c.number in self._told and c.send(message)}


def _deliver(worker: Worker, channel: "Channel") -> bool:
    return deliver(worker.study.database, channel, worker.clock)
