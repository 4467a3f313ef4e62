"""Drives real fetches of simulated cameras on a clock that the test sets."""

from datetime import timedelta

from sqlalchemy import true

from scheduler.pipeline.collect import collect
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.tick import tick
from storage.schema import camera_states


def fetch_cameras(worker, camera_ids=None, after=0):
    """Fetches these cameras, or all, whether or not they are due, new, or over their host's limit."""
    now = worker.clock.advance(after)
    with worker.study.database.write() as connection:
        adopt_edits(connection, now)
        connection.execute(camera_states.update().values(next_due_at=now + timedelta(seconds=450)))
        chosen = camera_states.c.camera_id.in_(camera_ids) if camera_ids else true()
        connection.execute(camera_states.update().where(chosen).values(next_due_at=now))
    while capture_ids := tick(worker.study, now):
        for capture_id in capture_ids:
            collect(worker, capture_id)
