"""Keeps collection going after the database's clock was set back, which leaves every due time far in the future."""

import logging
from datetime import datetime, timedelta

from scheduler.pipeline.timing import spread
from scheduler.study import Study
from storage import captures, schedule
from storage.database import Lock, lock

log = logging.getLogger(__name__)
TOLERANCE = timedelta(minutes=1)  # a time that was read before a slow transaction is a little behind without any fault


def pull_schedule_back(study: Study, now: datetime) -> None:
    """Writes nothing while the clock is steady."""
    with study.database.read() as connection:
        if not schedule.due_too_late(connection, now + TOLERANCE):
            return
    with study.database.write() as connection:
        lock(connection, Lock.SCHEDULE)
        if not (late := schedule.due_too_late(connection, now + TOLERANCE)):
            return
        schedule.reschedule(connection, {c.camera_id: now + spread(c, n, len(late)) for n, c in enumerate(late)})
        # Their hosts' pauses were dated by the same clock. A host that still wants a pause asks for it again.
        schedule.end_pauses(connection, {camera.host for camera in late if camera.host})
        misdated = captures.mark_misdated(connection, now + TOLERANCE)
    log.warning("The clock went back: %d cameras are due again; %d frames are dated in the future", len(late), misdated)
