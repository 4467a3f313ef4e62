"""The fetch step: one attempt, from its start to its outcome."""

from dataclasses import replace
from datetime import datetime, timedelta

from collector.errors import AddressError
from collector.fetch import fetch
from collector.outcome import Outcome, Result
from scheduler.pipeline.edits import read_headers, recall, remember, url_of
from scheduler.pipeline.timing import gap, host_pause
from scheduler.retry import retry
from scheduler.study import Study
from scheduler.worker import FETCH, Worker
from storage import attempts, schedule
from storage.attempts import AttemptResult
from storage.database import Connection, Record
from storage.errors import Unavailable
from storage.frames import frame_stem

# These cameras do answer, and their next picture may be good, so they keep their schedule.
NO_BACK_OFF = {Outcome.OK, Outcome.STALE, Outcome.UNUSABLE, Outcome.CORRUPT, Outcome.BUSY}
LONGEST_WRITE = timedelta(minutes=5)  # to store a frame and record it, retries included
LONGEST_DOUBT = timedelta(hours=1)  # a store that takes frames but will not list them must not hold a camera for good


def collect(worker: Worker, capture_id: int) -> None:
    """Does nothing where the attempt is already taken or too late."""
    study = worker.study
    with study.database.write() as connection:
        started = attempts.start(connection, [capture_id], worker.name, worker.clock())
    if not started:
        return
    attempt = started[0]
    result = _fetch(study, attempt)
    ending = _store(study, attempt, result)
    retry(lambda: _record(study, attempt, result, ending, worker.clock()))
    worker.worked(FETCH)
    if ending.outcome == attempts.NOT_STORED:
        raise Unavailable(ending.detail)


def ending_of(attempt: Record, result: Result) -> AttemptResult:
    failed = result.outcome not in (Outcome.OK, Outcome.BUSY)
    wait = gap(attempt, 0 if result.outcome in NO_BACK_OFF else attempt.failures + 1)
    if result.retry_after:
        wait = max(wait, host_pause(1, result.retry_after))
    return AttemptResult(
        *(attempt.capture_id, attempt.camera_id, attempt.started_at, result.outcome.value),
        detail=result.detail.replace("\0", "") or None,
        next_due_at=attempt.started_at + wait,
        failed=failed,
        memory=remember(attempt, result.memory),
    )


def recover(study: Study, now: datetime) -> None:
    """End the attempts of workers that died. A frame that reached the store before they did is kept and counted."""
    longest = timedelta(seconds=study.settings.fetch_seconds) + LONGEST_WRITE
    with study.database.read() as connection:
        abandoned = attempts.abandoned(connection, now, now - longest)
    for attempt in abandoned:
        ending = AttemptResult(
            *(attempt.capture_id, attempt.camera_id, attempt.started_at, attempt.outcome or attempts.INTERRUPTED),
            detail=attempt.detail or "its worker stopped before it had finished",
            next_due_at=attempt.started_at + gap(attempt),
        )
        if found := _find(study, attempt, now):
            ending = replace(ending, outcome=Outcome.OK.value, detail=None, frame_key=found[0], frame_bytes=found[1])
        with study.database.write() as connection:
            attempts.end(connection, [ending])


def _find(study: Study, attempt: Record, now: datetime) -> tuple[str, int] | None:
    try:
        return study.frames.find(_stem(attempt))
    except Unavailable:
        if now - attempt.started_at < LONGEST_DOUBT:
            raise
        return None


def _fetch(study: Study, attempt: Record) -> Result:
    try:
        headers = read_headers(attempt.headers)
    except AddressError as error:  # edited since the tick checked it
        return Result(Outcome.BAD_ADDRESS, str(error))
    return fetch(url_of(attempt), headers=headers, memory=recall(attempt) or {}, seconds=study.settings.fetch_seconds)


def _store(study: Study, attempt: Record, result: Result) -> AttemptResult:
    ending = ending_of(attempt, result)
    if result.picture is None:
        return ending
    key = f"{_stem(attempt)}.{result.picture.extension}"
    try:
        study.frames.put(key, result.picture.data)
    except Unavailable as error:
        # The old memory stays, so that this picture is not taken for a repeat next time.
        return replace(ending, outcome=attempts.NOT_STORED, detail=str(error), memory=None)
    return replace(ending, frame_key=key, frame_bytes=len(result.picture.data))


def _record(study: Study, attempt: Record, result: Result, ending: AttemptResult, now: datetime) -> None:
    with study.database.write() as connection:
        # A write that timed out may have landed: `recover` asks the store once it answers again.
        attempts.end(connection, [ending], keep_open=ending.outcome == attempts.NOT_STORED)
        if result.outcome is Outcome.BLOCKED and attempt.host:
            _pause_host(connection, attempt.host, result.retry_after, now)


def _pause_host(connection: Connection, host: str, retry_after: float | None, now: datetime) -> None:
    last = schedule.last_pause(connection, host)
    # Refusals that arrive during a pause were asked for before it, so they are the same refusal.
    refusals = 1 if last is None or last.served else last.refusals + (last.until <= now)
    until = now + host_pause(refusals, retry_after)
    schedule.pause_host(connection, host, max(until, last.until) if last else until, refusals)


def _stem(attempt: Record) -> str:
    return frame_stem(attempt.camera_id, attempt.started_at, attempt.capture_id)
