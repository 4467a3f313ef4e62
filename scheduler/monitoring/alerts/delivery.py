"""Sends the queued alerts to one address, in order, and tries again for as long as that fails."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

from scheduler.pipeline.timing import Clock
from scheduler.retry import retry
from storage import alerts
from storage.alerts import Message, WaitingAlert
from storage.database import Database, Lock, lock

if TYPE_CHECKING:
    from scheduler.monitoring.alerts.channels import Channel

log = logging.getLogger(__name__)
LEASE = timedelta(seconds=45)  # This outlasts a send. If its sender dies, another tries again afterwards.
SHORTEST_WAIT, LONGEST_WAIT = timedelta(seconds=10), timedelta(minutes=5)


def deliver(database: Database, channel: "Channel", clock: Clock) -> bool:
    """Returns whether it sent a message. A new cause of failure is logged."""
    now = clock()
    with database.read() as connection:
        if not _is_due(alerts.waiting(connection, channel.number), now):
            return False
    with database.write() as connection:
        lock(connection, Lock.ALERTS)
        if not _is_due(waiting := alerts.waiting(connection, channel.number), now):
            return False
        first = waiting[0]
        alerts.postpone(connection, first.id, now + LEASE, first.problem)
    lengths = accumulate(len(alert.body.encode()) + 2 for alert in waiting)
    batch = waiting[: max(1, sum(length <= channel.longest_body // 2 for length in lengths))]
    problem = channel.send(_joined(batch))
    retry(partial(_record, database, batch, problem, clock))
    if problem and problem != first.problem:
        log.warning("An alert to address %d (%s) will be tried again: %s", channel.number, channel.service, problem)
    return problem is None


def _is_due(waiting: Sequence[WaitingAlert], now: datetime) -> bool:
    """The oldest alert holds the lease and the next try for all. Both lie far ahead if the clock was set back."""
    return bool(waiting) and not now < waiting[0].next_try_at <= now + 2 * LONGEST_WAIT


def _joined(batch: Sequence[WaitingAlert]) -> Message:
    """What piled up while a service was away goes as one message."""
    title = f"maskwatch: {len(batch)} delayed alerts" if batch[1:] else batch[0].title
    return Message(title, "\n\n".join(alert.body for alert in batch), all(alert.good_news for alert in batch))


def _record(database: Database, batch: Sequence[WaitingAlert], problem: str | None, clock: Clock) -> None:
    now = clock()
    with database.write() as connection:
        if problem is None:
            alerts.mark_sent(connection, [alert.id for alert in batch], now)
        else:
            wait = min(max((now - batch[0].made_at) / 10, SHORTEST_WAIT), LONGEST_WAIT)
            alerts.postpone(connection, batch[0].id, now + wait, problem)
