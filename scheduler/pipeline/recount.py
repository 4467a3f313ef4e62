"""Counts a camera's history again, after its time zone, its zones or its fixtures have changed."""

import math
import time
from collections.abc import Callable, Sequence

from scheduler.corrections.refresh import refresh_corrections
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.totals import rebuild
from scheduler.study import Study
from scheduler.views.decisions import share_decisions
from scheduler.views.zones import region_text, search_regions
from storage import backlog, corrections, schedule, totals
from storage.camera_locks import locked_among
from storage.database import Connection, Lock, lock


def catch_up(study: Study, seconds: float = math.inf) -> None:
    """Recount the cameras whose totals are out of date, and then bring corrections up to date.

    It takes at most about `seconds`, and writes nothing where nothing is out of date.
    """
    deadline = time.monotonic() + seconds
    with study.database.read() as connection:
        edited = schedule.has_changed_cameras(connection)
    if edited:
        _adopt_edits(study)
    with study.database.read() as connection:
        camera_ids = totals.out_of_date(connection)
    for camera_id in camera_ids:
        if time.monotonic() > deadline:
            break
        with study.database.write() as connection:
            if not locked_among(connection, [camera_id]):
                recount_camera(connection, camera_id)
    refresh_corrections(study, deadline)


def recount_cameras(study: Study, camera_ids: Sequence[int], advance: Callable[[int], None]) -> int:
    """Whether or not they are out of date. Returns how many frames were queued, as for `recount_camera`."""
    _adopt_edits(study)
    queued = 0
    for camera_id in camera_ids:
        with study.database.write() as connection:
            queued += recount_camera(connection, camera_id)
        advance(1)
    refresh_corrections(study)
    return queued


def recount_camera(connection: Connection, camera_id: int) -> int:
    """Frames that were searched only within earlier zones are queued again. Returns how many."""
    lock(connection, Lock.TOTALS, [camera_id])
    share_decisions(connection, camera_id)
    rebuild(connection, camera_id)
    corrections.mark_out_of_date(connection)
    region = search_regions(connection, [camera_id]).get(camera_id)
    return backlog.add_searched_elsewhere(connection, camera_id, region_text(region))


def _adopt_edits(study: Study) -> None:
    now = study.now()
    with study.database.write() as connection:
        adopt_edits(connection, now)
