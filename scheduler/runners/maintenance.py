"""The chores that run beside the tick, and the expiry of old frames."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta

from scheduler.models import finish_switch
from scheduler.pacing import Pace
from scheduler.pipeline.backfill import backfill_light
from scheduler.pipeline.clock_changes import pull_schedule_back
from scheduler.pipeline.collect import recover
from scheduler.pipeline.orphans import delete_orphans
from scheduler.pipeline.recount import catch_up
from scheduler.retry import repeat
from scheduler.study import Study
from scheduler.views.changes import check_views
from scheduler.worker import Worker
from storage import captures, workers
from storage.errors import NotDeleted

EXPIRE_AT_ONCE = 500
SCENES_A_CHECK = 4  # two hours' worth; a change of view takes a day to show in any case


def start_maintenance(worker: Worker) -> list[threading.Thread]:
    """Each chore has a thread, so that a store that is away holds up neither the tick nor the others."""
    study, clock = worker.study, worker.clock
    pace = Pace(study, cameras_a_second=1000, longest=15)
    chores: list[tuple[str, Callable[[], object], float]] = [
        ("Recovery of interrupted fetches", lambda: recover(study, clock()), 3),
        ("Deletion of late frames", lambda: delete_orphans(study, clock()), 3),
        ("The check of the clock", lambda: pull_schedule_back(study, clock()) if pace.take_turn() else None, 3),
        ("Recounting", lambda: catch_up(study), 5),
        ("Measuring the light of old frames", lambda: backfill_light(study), 60),
        ("The check for changes of view", lambda: check_views(study, SCENES_A_CHECK), 60),
        ("The switch of model", lambda: finish_switch(study), 5),
        ("Clearing silent workers", lambda: _forget_workers(study, clock()), 60),
        ("Expiry of old frames", lambda: expire(study, clock()), 60),
    ]
    return [repeat(name, chore, seconds, worker.stopping) for name, chore, seconds in chores]


def expire(study: Study, now: datetime) -> int:
    """Delete some frames older than MASKWATCH_KEEP_DAYS, if it is set. Returns how many."""
    days = study.settings.keep_days
    return 0 if days is None else expire_before(study, now - timedelta(days=days))


def expire_before(study: Study, moment: datetime) -> int:
    with study.database.read() as connection:
        frames = captures.expirable(connection, moment, EXPIRE_AT_ONCE)
    if not frames:
        return 0
    try:
        # The picture goes first: after a crash in between it is deleted again, not left behind unrecorded.
        study.frames.delete([frame.frame_key for frame in frames])
    except NotDeleted as error:
        if not (frames := [frame for frame in frames if frame.frame_key not in error.keys]):
            raise
    with study.database.write() as connection:
        captures.mark_expired(connection, frames)
    return len(frames)


def _forget_workers(study: Study, now: datetime) -> None:
    with study.database.write() as connection:
        workers.forget_silent(connection, now)
