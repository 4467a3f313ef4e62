"""The part of an upgrade that needs more than SQL. A running study does the same steps, so this may stop early."""

import time
from contextlib import suppress

from scheduler.pipeline.backfill import backfill_light
from scheduler.pipeline.recount import catch_up
from scheduler.study import Study
from storage.errors import Unavailable

LONGEST = 60  # seconds, since collection waits for it


def finish_upgrade(study: Study) -> None:
    deadline = time.monotonic() + LONGEST
    catch_up(study, LONGEST)
    with suppress(Unavailable):
        while time.monotonic() < deadline and backfill_light(study):
            pass
