"""What `maskwatch run` does and says. The supervisor imports this module too, so its imports are in the functions."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from maskwatch.cli.camera_lists import report
from maskwatch.cli.commands.cameras import NO_CAMERAS
from maskwatch.cli.output import countdown, counted, note, progress
from maskwatch.cli.process import command_context
from maskwatch.errors import InputError
from storage.errors import Unavailable

if TYPE_CHECKING:
    from scheduler.pipeline.analyse import BacklogWorker
    from scheduler.runners.supervisor import SupervisorLink
    from scheduler.study import Study


def add_cameras(sources: Sequence[str], timezone: str | None) -> None:
    from maskwatch.cameras.lists import entry_for, read_list
    from maskwatch.cameras.merging import merge
    from scheduler.study import Study

    entries = [e for text in sources for e in ([entry_for(text)] if "://" in text else read_list(Path(text)))]
    with Study() as study:
        report(merge(study, entries, timezone))


def once() -> None:
    from scheduler.monitoring.alerts.running import alert_once, open_channels
    from scheduler.monitoring.health import phrase
    from scheduler.pipeline.analyse import BacklogWorker
    from scheduler.runners import embedded
    from scheduler.runners.maintenance import expire
    from scheduler.worker import FETCH, INFER, Worker

    with _study() as study, Worker(study, FETCH, INFER) as worker:
        channels, backlog_worker = open_channels(study.settings), BacklogWorker(worker)
        camera_ids = embedded.due_once(worker)
        with progress("Fetching", len(camera_ids)) as advance:
            attempts = embedded.fetch_once(worker, camera_ids, advance)
        frames = sum(attempt.outcome == "ok" for attempt in attempts)
        for attempt in attempts:
            if attempt.outcome != "ok":
                note(f"{attempt.camera} {phrase(attempt.outcome)}: {attempt.detail}")
        with countdown("Counting", frames) as show:
            embedded.drain_backlog(backlog_worker, show)
        while expire(study, worker.clock()):
            pass
        alert_once(worker, channels)
    if not attempts:
        raise InputError(
            "there is no camera to fetch: `maskwatch status` says why, and `maskwatch cameras add` adds one"
        )
    if not frames:
        raise InputError("no camera gave a frame")
    note(f"{counted(frames, 'frame')} from {counted(len(attempts), 'camera')}. `maskwatch rates` shows the results.")


def until_stopped(dashboard: bool, supervisor: "SupervisorLink") -> None:
    """The supervised process. It says how the cameras are doing, ever less often."""
    from maskwatch.cli.status import headline
    from scheduler.monitoring.health import overview

    with command_context(), _study() as study, collecting(study, dashboard) as backlog_worker:
        supervisor.started()
        said, seconds, due = None, 2, 0.0
        while not backlog_worker.broken:
            if time.monotonic() >= due:
                due = time.monotonic() + (seconds := min(seconds * 2, 300))
                with suppress(Unavailable):
                    seen = overview(study, study.now())
                    if (line := headline(seen) if seen.cameras else NO_CAMERAS) != said:
                        note(said := line)
            if supervisor.stopping.wait(1):
                break
        else:
            raise backlog_worker.broken  # only a new process mends a CUDA context
    note("Stopped. `maskwatch rates` shows the results.")


@contextmanager
def collecting(study: "Study", dashboard: bool) -> Iterator["BacklogWorker"]:
    from scheduler.runners.embedded import running

    with ExitStack() as stack:
        if dashboard:  # first, so that its libraries are not imported while the pipeline's threads import theirs
            from maskwatch.web.server import serving

            note(f"Dashboard: {stack.enter_context(serving(study))}")
        backlog_worker = stack.enter_context(running(study))
        note("Ctrl-C stops.")
        yield backlog_worker


@contextmanager
def _study() -> Iterator["Study"]:
    from scheduler.study import Study

    with Study() as study:
        note(f"Database: {study.database}\nFrames: {study.frames}")
        yield study
