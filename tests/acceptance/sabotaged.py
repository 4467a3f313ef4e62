"""`maskwatch`, except that it can be held in mid-work, its clock can be wrong, and one picture kills its analysis."""

import os
import signal
import time
from pathlib import Path
from threading import get_ident

import time_machine

from maskwatch.cli.main import main
from scheduler.pipeline import analyse, collect, count, tick
from storage import database

POISON = b"this frame crashes analysis"


def hold_after(module, name):
    """While a file `hold-NAME` exists, stop after that call, and say so with a file `held-NAME`."""
    original = getattr(module, name)

    def held(*arguments):
        result = original(*arguments)
        if getattr(result, "frame_key", True) and Path(f"hold-{name}").exists():
            Path(f"holder-{get_ident()}-{os.getpid()}").write_text(str(os.getpid()))
            Path(f"holder-{get_ident()}-{os.getpid()}").rename(f"held-{name}")
            while Path(f"hold-{name}").exists():
                time.sleep(0.05)
        return result

    setattr(module, name, held)


def picture(data, region=None, original=analyse.Picture):
    if POISON in data:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(data, region)


if __name__ in ("__main__", "__mp_main__"):  # the second is the process that `run` supervises
    if shift := os.environ.get("CLOCK_SHIFT"):
        time_machine.travel(time.time() + float(shift)).start()
    database.LONGEST_IDLE, database.LONGEST_LOCK_WAIT = 8, 2
    hold_after(tick, "hand_out")  # inside the tick's transaction
    hold_after(collect, "_store")  # between the frame store and the database
    hold_after(count, "write_counts")  # inside the batch's transaction
    analyse.Picture = picture
if __name__ == "__main__":
    main()
