"""Changing what counts after the fact: zones, fixtures, and another model."""

from collections.abc import Callable, Sequence

from inference.naming import ModelName, resolve
from scheduler.edits import adopt_edits
from scheduler.models import check, pin_model, register
from scheduler.study import Study
from scheduler.timing import utc_now
from scheduler.totals import rebuild
from scheduler.zones import region_text, search_regions
from storage import backlog, models
from storage.database import Connection, Lock, lock


def recount(study: Study, camera_ids: Sequence[int], advance: Callable[[int], None]) -> int:
    """Rebuild these cameras' totals. Returns how many frames were queued, as for `recount_camera`."""
    with study.database.write() as connection:
        adopt_edits(connection, utc_now())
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


def add_model(study: Study, model: ModelName | None) -> int:
    """The id of this model, or else of the counting one."""
    if model is None:
        return pin_model(study)
    check(file := resolve(model))
    pin_model(study)
    with study.database.write() as connection:
        return register(connection, file)


def queue_again(study: Study, model_id: int, camera_ids: Sequence[int], *, switch: bool) -> None:
    """Queue the stored frames that this model has not analysed.

    A switch is one transaction, or the model would be found to have caught up before its frames were queued.
    """
    for some in [camera_ids] if switch else [[camera_id] for camera_id in camera_ids]:
        with study.database.write() as connection:
            if switch:
                lock(connection, Lock.MODELS)
                models.start_taking_over(connection, model_id)
            for camera_id in some:
                backlog.add_unanalysed(connection, model_id, camera_id)
