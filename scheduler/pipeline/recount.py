"""Counts a camera's history again, after its time zone, its zones or its fixtures have changed."""

from collections.abc import Callable, Sequence

from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.timing import utc_now
from scheduler.pipeline.totals import rebuild
from scheduler.study import Study
from scheduler.views.zones import region_text, search_regions
from storage import backlog, schedule, totals
from storage.database import Connection


def catch_up(study: Study) -> None:
    """Recount the cameras whose totals are out of date. Writes nothing where none is."""
    with study.database.read() as connection:
        edited = any(row.camera_id for row in schedule.edited(connection))
    if edited:
        _adopt_edits(study)
    with study.database.read() as connection:
        camera_ids = totals.out_of_date(connection)
    for camera_id in camera_ids:
        with study.database.write() as connection:
            recount_camera(connection, camera_id)


def recount_cameras(study: Study, camera_ids: Sequence[int], advance: Callable[[int], None]) -> int:
    """Whether or not they are out of date. Returns how many frames were queued, as for `recount_camera`."""
    _adopt_edits(study)
    queued = 0
    for camera_id in camera_ids:
        with study.database.write() as connection:
            queued += recount_camera(connection, camera_id)
        advance(1)
    return queued


def recount_camera(connection: Connection, camera_id: int) -> int:
    """Frames that were searched only within earlier zones are queued again. Returns how many."""
    rebuild(connection, camera_id)
    region = search_regions(connection, [camera_id]).get(camera_id)
    return backlog.add_searched_elsewhere(connection, camera_id, region_text(region))


def _adopt_edits(study: Study) -> None:
    with study.database.write() as connection:
        adopt_edits(connection, utc_now())
