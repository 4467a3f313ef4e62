"""The fetch step: one attempt, from its start to its outcome."""

import shlex
from dataclasses import replace
from datetime import datetime, timedelta

from collector.errors import AddressError
from collector.fetch import fetch
from collector.outcome import Outcome, Result
from scheduler.frame_geometry import frame_key
from scheduler.pipeline.edits import pack_fetch_state, read_headers, unpack_fetch_state, url_of
from scheduler.pipeline.orphans import stem_of, watch_for_frame
from scheduler.pipeline.timing import gap, host_pause
from scheduler.retry import retry
from scheduler.study import Study
from scheduler.worker import FETCH, Worker
from storage import attempts, schedule
from storage.attempts import Attempt, AttemptResult
from storage.database import Connection
from storage.errors import Unavailable
from storage.frames import StoredFile
from storage.schedule import HostPause

# These cameras do answer, and their next picture may be good, so they keep their schedule.
NO_BACK_OFF = {Outcome.OK, Outcome.STALE, Outcome.UNUSABLE, Outcome.CORRUPT, Outcome.BUSY}
LONGEST_WRITE = timedelta(minutes=5)  # to store a frame and record it, retries included
# A store that takes frames but will not list them must not hold up a camera for long.
LONGEST_RECOVERY = timedelta(minutes=2)


def collect(worker: Worker, capture_id: int) -> bool:
    """Returns whether it stored a frame.

    If the attempt is already taken or too late, another that waits is made instead. The queue of an overloaded worker
    holds little else, so it would otherwise spend its time on messages and fetch almost nothing.
    """
    study, now = worker.study, worker.clock()
    with study.database.write() as connection:
        started = attempts.start(connection, [capture_id], worker.name, now)
        started = started or attempts.start_longest_waiting(connection, worker.name, now)
    if not started:
        return False
    attempt = started[0]
    fetched = _fetch(study, attempt)
    result = _store(study, attempt, fetched)
    unclaimed = retry(lambda: _record(worker, attempt, fetched, result))
    worker.worked(FETCH)
    if unclaimed and result.frame_key:
        study.frames.delete([result.frame_key])
    if result.outcome == attempts.NOT_STORED:
        raise Unavailable(result.detail)
    return result.frame_key is not None


def result_of(attempt: Attempt, fetched: Result) -> AttemptResult:
    wait = gap(attempt, 0 if fetched.outcome in NO_BACK_OFF else attempt.failures + 1)
    if fetched.retry_after:
        wait = max(wait, host_pause(1, fetched.retry_after))
    return AttemptResult(
        *(attempt.capture_id, attempt.camera_id, attempt.started_at, fetched.outcome.value),
        detail=fetched.detail.replace("\0", "") or None,
        next_due_at=attempt.started_at + wait,
        failed=fetched.outcome not in (Outcome.OK, Outcome.BUSY),
        memory=pack_fetch_state(attempt, fetched.memory),
    )


def recover(study: Study, now: datetime) -> None:
    """End the attempts of workers that died. A frame that reached the store before they did is kept and counted."""
    longest = timedelta(seconds=study.settings.fetch_seconds) + LONGEST_WRITE
    with study.database.read() as connection:
        abandoned = attempts.abandoned(connection, now, now - longest)
    for attempt in abandoned:
        result = AttemptResult(
            *(attempt.capture_id, attempt.camera_id, attempt.started_at, attempts.INTERRUPTED),
            detail="its worker stopped before it had finished",
            next_due_at=attempt.started_at + gap(attempt),
        )
        if found := _find_frame(study, attempt, now):
            result = replace(result, outcome=Outcome.OK.value, detail=None, frame_key=found.key, frame_bytes=found.size)
        with study.database.write() as connection:
            if not (attempts.end(connection, [result]) and found):
                watch_for_frame(connection, attempt)


def _find_frame(study: Study, attempt: Attempt, now: datetime) -> StoredFile | None:
    try:
        return study.frames.find(stem_of(attempt))
    except Unavailable:
        if now - attempt.started_at < LONGEST_RECOVERY:
            raise
        return None


def _fetch(study: Study, attempt: Attempt) -> Result:
    try:
        headers = read_headers(attempt.headers)
    except AddressError as error:  # the camera was edited after the tick had checked it
        return Result(Outcome.BAD_ADDRESS, error.reason)
    fetched = fetch(
        url_of(attempt),
        headers=headers,
        memory=unpack_fetch_state(attempt) or {},
        seconds=study.settings.fetch_seconds,
        now=attempt.started_at.timestamp(),
        certificate=attempt.certificate,
        pixel_aspect=attempt.pixel_aspect,
        rotation=attempt.rotation,
        timezone=attempt.timezone,
    )
    return with_pin_command(fetched, ["edit", attempt.name])


def with_pin_command(fetched: Result, arguments: list[str]) -> Result:
    """Where a certificate was not trusted, add the `maskwatch cameras` command that pins it to the result's detail."""
    if not fetched.untrusted_certificate:
        return fetched
    command = shlex.join(["maskwatch", "cameras", *arguments, "--certificate", fetched.untrusted_certificate])
    return replace(fetched, detail=f"{fetched.detail.rstrip('.')}. If it is the camera's own, run: {command}")


def _store(study: Study, attempt: Attempt, fetched: Result) -> AttemptResult:
    result = result_of(attempt, fetched)
    if fetched.picture is None:
        return result
    key = frame_key(stem_of(attempt), fetched.picture)
    try:
        study.frames.put(key, fetched.picture.original)
    except Unavailable as error:
        # The old fetch state stays, so that this picture is not taken for a repeat next time.
        return replace(result, outcome=attempts.NOT_STORED, detail=str(error), memory=None)
    return replace(result, frame_key=key, frame_bytes=len(fetched.picture.original))


def _record(worker: Worker, attempt: Attempt, fetched: Result, result: AttemptResult) -> bool:
    """Returns whether the attempt's frame belongs to no capture, as when its camera was purged during the fetch."""
    blocked_at = worker.clock() if fetched.outcome is Outcome.BLOCKED else None
    with worker.study.database.write() as connection:
        unclaimed = not attempts.end(connection, [result]) and attempts.disown_frame(connection, attempt.capture_id)
        if unclaimed or result.outcome == attempts.NOT_STORED:
            watch_for_frame(connection, attempt)
        if blocked_at and attempt.host:
            _pause_host(connection, attempt.host, fetched.retry_after, blocked_at)
    return unclaimed


def _pause_host(connection: Connection, host: str, retry_after: float | None, now: datetime) -> None:
    last = schedule.unrelieved_pause(connection, host)
    # Refusals that arrive during a pause answer requests from before it, so they count as the same refusal.
    refusals = last.refusals + (last.until <= now) if last else 1
    until = now + host_pause(refusals, retry_after)
    schedule.pause_host(connection, HostPause(host, max(until, last.until) if last else until, refusals))
