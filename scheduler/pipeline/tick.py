"""The tick: claims the cameras that are due, and chooses which attempts to hand out."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from collector.outcome import Outcome
from scheduler.pacing import Pace
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.timing import gap, grace, spacing, spread
from scheduler.study import Study
from storage import attempts, schedule
from storage.attempts import AttemptResult
from storage.database import Connection, Lock, lock
from storage.schedule import Claim, OpenAttempt

SECONDS = 0.5
RESEND_AFTER = timedelta(seconds=5)  # a message may be lost; a second one is harmless, since an attempt starts once
MOST_QUEUED = 500


def pace_of_edits(study: Study) -> Pace:
    """Looking for edited cameras is most of a tick's cost, so a study of thousands does so only every few ticks."""
    return Pace(study, cameras_a_second=5000, longest=5)


def tick(study: Study, now: datetime, *, with_edits: bool = True) -> list[int]:
    """The attempts to send to the fetch workers."""
    with study.database.write() as connection:
        lock(connection, Lock.SCHEDULE)
        if with_edits:
            adopt_edits(connection, now)
        claimed = schedule.claim_due(connection, now)
        schedule.open_claims(connection, claimed, [row.due_at + grace(row.spacing) for row in claimed])
        return hand_out(connection, now, study.settings.host_fetches)


def claim_regardless(connection: Connection, camera_ids: Collection[int], now: datetime) -> list[Claim]:
    """Open an attempt, which may wait as long as it must, for each of these cameras that has none."""
    claimed = schedule.claim_now(connection, camera_ids, now)
    schedule.open_claims(connection, claimed, [None] * len(claimed))
    return claimed


def hand_out(connection: Connection, now: datetime, per_host: int) -> list[int]:
    """Needs the schedule's lock, which is what makes the limit for a host hold across beats and workers."""
    waiting = schedule.all_open(connection)
    if not waiting:
        return []
    paused = schedule.paused_hosts(connection, now)
    late = [row for row in waiting if not row.started_at and row.expires_at and row.expires_at <= now]
    results = {row.capture_id: _missed(row, place, len(late), now) for place, row in enumerate(late)}
    for row in waiting:
        if row.host in paused and not row.started_at:
            results.setdefault(row.capture_id, _held_back(row, paused[row.host], now))
    attempts.end(connection, [results[withdrawn] for withdrawn in sorted(schedule.withdraw(connection, list(results)))])
    chosen = _choose([row for row in waiting if row.capture_id not in results], now, per_host)
    schedule.mark_sent(connection, chosen, now)
    return chosen


def _choose(waiting: Sequence[OpenAttempt], now: datetime, per_host: int) -> list[int]:
    """Failing cameras get at most half of a host's places, so that stalled ones cannot shut out the rest."""
    out = [row for row in waiting if row.sent_at]
    busy, failing = Counter(row.host for row in out), Counter(row.host for row in out if row.failures)
    queued = [row for row in out if not row.started_at]
    # A time of sending lies in the future where the clock was set back since.
    chosen = [row.capture_id for row in queued if row.sent_at and abs(now - row.sent_at) >= RESEND_AFTER]
    room = MOST_QUEUED - len(queued)
    for row in waiting:
        if room <= 0:
            break
        if not row.sent_at and busy[row.host] < per_host and not (row.failures and failing[row.host] >= per_host / 2):
            chosen.append(row.capture_id)
            busy[row.host] += 1
            failing[row.host] += bool(row.failures)
            room -= 1
    return chosen


def _missed(row: OpenAttempt, place: int, among: int, now: datetime) -> AttemptResult:
    if row.expires_at and now - row.expires_at < RESEND_AFTER:
        detail = "no fetch worker was free in time" if row.sent_at else "it could not be started in time"
        due = row.due_at + gap(row)
    else:
        count = 1 + int((now - row.due_at).total_seconds() // spacing(row))
        detail = f"{count:,} due {'fetch' if count == 1 else 'fetches'} passed while collection was stopped"
        due = now + spread(row, place, among)
    return AttemptResult(row.capture_id, row.camera_id, row.due_at, attempts.MISSED, detail, due)


def _held_back(row: OpenAttempt, until: datetime, now: datetime) -> AttemptResult:
    detail = f"not asked: the host is left alone until {until:%Y-%m-%d %H:%M:%S} UTC"
    return AttemptResult(row.capture_id, row.camera_id, now, Outcome.BLOCKED, detail, now + gap(row))
