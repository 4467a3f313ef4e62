"""Decides when a trouble and its end are told, so that each is told once, and those that come together are together."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from scheduler.monitoring.alerts.messages import compose
from scheduler.monitoring.alerts.troubles import Findings, find
from scheduler.study import Study
from storage import alerts
from storage.alerts import TroubleRow
from storage.database import Lock, lock

Rows = Mapping[str, TroubleRow]

QUIET = timedelta(seconds=4)  # A message waits until no further trouble has appeared for this long.
LONGEST_GATHERING = timedelta(seconds=30)
# Failing cameras are tried up to half an hour apart, so that is how long many of them take to be seen to recover.
MANY, LONGEST_GATHERING_OF_MANY = 5, timedelta(minutes=31)


def check(study: Study, now: datetime, addresses: int, *, gather: bool = True) -> None:
    """Queues at most one message. Without `gather`, it waits for nothing that the next checks may find."""
    with study.database.read() as connection:
        before = alerts.known_troubles(connection)
    found = find(study, now, before)
    rows = _follow(before, found, now)
    after = timedelta(seconds=study.settings.alert_after_seconds)
    begun = _ready_troubles(rows, found, now, after, gather)
    ended = [key for key in found.recoveries if key in rows]
    if gather and not begun and not _has_ready_recovery(rows, found, now):
        ended = []
    troubles = [replace(found.troubles[key], since=rows[key].since) for key in begun]
    recoveries = [found.recoveries[key] for key in ended]
    rows |= {key: replace(rows[key], told_at=now) for key in begun}
    for key in ended:
        del rows[key]
    if rows == before:
        return
    with study.database.write() as connection:
        lock(connection, Lock.ALERTS)
        if alerts.known_troubles(connection) != before:
            return  # Another beat was quicker, and its findings may be newer than these.
        alerts.save_troubles(connection, [r for k, r in rows.items() if r != before.get(k)], before.keys() - rows)
        if troubles or recoveries:
            alerts.queue(connection, compose(troubles, recoveries, str(study.database), now), addresses, now)


def _follow(before: Rows, found: Findings, now: datetime) -> dict[str, TroubleRow]:
    """A trouble that ends before it is told is forgotten."""
    rows = {}
    for key, trouble in found.troubles.items():
        row = before.get(key) or TroubleRow(key, now, now)
        rows[key] = replace(row, since=row.since if row.told_at else trouble.since or row.since, ended_at=None)
    for key, row in before.items():
        if row.told_at and key in found.recoveries:
            rows[key] = replace(row, ended_at=row.ended_at or now)
        elif row.told_at and key in found.undecided:
            rows[key] = row
    return rows


def _ready_troubles(rows: Rows, found: Findings, now: datetime, after: timedelta, gather: bool) -> list[str]:
    due = {
        key: max(row.noticed_at, row.since + (timedelta() if trouble.is_event else after))
        for key, trouble in found.troubles.items()
        if not (row := rows[key]).told_at
    }
    if not due or (first := min(due.values())) > now:
        return []
    chosen = [key for key, at in due.items() if at <= now + found.troubles[key].lead]
    more_may_come = any(now - rows[key].noticed_at < QUIET for key in chosen)
    return [] if gather and more_may_come and now - first < LONGEST_GATHERING else chosen


def _has_ready_recovery(rows: Rows, found: Findings, now: datetime) -> bool:
    """A recovery waits until the cameras that were named in the same alert have been tried again."""
    first_ends: dict[datetime | None, datetime] = {}
    for key, row in rows.items():
        if row.ended_at and key in found.recoveries:
            first_ends[row.told_at] = min(row.ended_at, first_ends.get(row.told_at, row.ended_at))
    for told_at, first_end in first_ends.items():
        together = [key for key, row in rows.items() if row.told_at == told_at]
        tries = (found.troubles[key].tried_at for key in together if key in found.troubles)
        longest = LONGEST_GATHERING_OF_MANY if len(together) >= MANY else LONGEST_GATHERING
        if now - first_end >= longest or all(at is None or at >= first_end for at in tries):
            return True
    return False
