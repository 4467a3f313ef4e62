"""Deletes frames that reach the store after their attempt has ended without one.

A write that timed out, or that a killed worker had sent, can still land later. Nothing would count or expire it.
"""

from datetime import datetime, timedelta

from scheduler.study import Study
from storage import attempts, orphans
from storage.attempts import Attempt
from storage.database import Connection
from storage.frames import frame_stem

SHORTEST_WAIT = timedelta(seconds=3)
LONGEST_WATCH = timedelta(hours=1)  # no server holds a request for longer
AT_ONCE = 200


def stem_of(attempt: Attempt) -> str:
    """A frame's key follows from its attempt, so that the frame can be found without its worker."""
    return frame_stem(attempt.camera_id, attempt.started_at, attempt.capture_id)


def watch_for_frame(connection: Connection, attempt: Attempt) -> None:
    orphans.expect(connection, stem_of(attempt), attempt.capture_id, attempt.started_at)


def delete_orphans(study: Study, now: datetime) -> bool:
    """Look for each expected frame, at intervals that grow. Returns whether more are due."""
    with study.database.read() as connection:
        due = orphans.due(connection, now, AT_ONCE)
    for orphan in due:
        if found := study.frames.find(orphan.stem):
            with study.database.write() as connection:
                unclaimed = attempts.disown_frame(connection, orphan.capture_id)
            if unclaimed:
                study.frames.delete([found.key])
        with study.database.write() as connection:
            if found or (age := now - orphan.since) > LONGEST_WATCH:
                orphans.forget(connection, orphan.stem)
            else:
                orphans.postpone(connection, orphan.stem, now + max(age / 2, SHORTEST_WAIT))
    return len(due) == AT_ONCE
