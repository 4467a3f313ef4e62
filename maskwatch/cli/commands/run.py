"""`maskwatch run` and `maskwatch demo`: the pipeline in one process."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli.commands.cameras import NO_CAMERAS, report
from maskwatch.cli.options import Timezone
from maskwatch.cli.output import Format, countdown, counted, note, print_rows, progress
from maskwatch.errors import InputError
from storage.errors import Unavailable

if TYPE_CHECKING:
    from scheduler.study import Study

app = typer.Typer()
NoDashboard = Annotated[bool, typer.Option("--no-dashboard", help="Do not serve the dashboard.")]


@app.command()
def run(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[LIST|URL]...", help="Camera lists or addresses to add first.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Fetch every camera now, count, and exit.")] = False,
    timezone: Timezone = None,
    no_dashboard: NoDashboard = False,
) -> None:
    """Collect and count on this machine, until stopped."""
    from maskwatch.camera_lists import entry_for, merge, read_list
    from scheduler.study import Study

    entries = [e for text in sources or [] for e in ([entry_for(text)] if "://" in text else read_list(Path(text)))]
    with Study() as study:
        if entries:
            report(merge(study, entries, timezone))
        note(f"Database: {study.database}\nFrames: {study.frames}")
        if once:
            _once(study)
        else:
            _until_stopped(study, not no_dashboard)


@app.command()
def demo(
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long; by default, at Ctrl-C.")] = None,
    no_dashboard: NoDashboard = False,
) -> None:
    """Watch the whole pipeline run on simulated cameras."""
    from maskwatch.demo import COLUMNS, simulated_study, todays_rates

    with suppress(KeyboardInterrupt), simulated_study() as study:
        note("The scenes and the history are simulated. The fetching, the detector and the counting are real.")
        note(f"Its data is in {study.settings.home}, and is deleted when it stops.")
        end, shown = time.monotonic() + (float("inf") if seconds is None else seconds), False
        with _collecting(study, not no_dashboard):
            while time.monotonic() < end or not shown:
                time.sleep(min(10, max(end - time.monotonic(), 0)) if shown else 0.5)
                if rows := todays_rates(study):
                    shown = True
                    print("\nSimulated cameras, today")
                    print_rows(COLUMNS, rows, Format.table, styles={"mask_rate": ".1%", "simulated_rate": ".0%"})


@contextmanager
def _collecting(study: "Study", dashboard: bool) -> Iterator[None]:
    from maskwatch.web.server import serving
    from scheduler.embedded import running

    with ExitStack() as stack:
        if dashboard:  # first, so that its libraries are not imported while the pipeline's threads import theirs
            note(f"Dashboard: {stack.enter_context(serving(study))}")
        stack.enter_context(running(study))
        note("Ctrl-C stops.")
        yield


def _until_stopped(study: "Study", dashboard: bool) -> None:
    from maskwatch.cli.status import headline
    from scheduler.health import overview
    from scheduler.timing import utc_now

    said, seconds = None, 2
    with suppress(KeyboardInterrupt), _collecting(study, dashboard):
        while True:
            with suppress(Unavailable):
                seen = overview(study, utc_now())
                if (line := headline(seen) if seen.cameras else NO_CAMERAS) != said:
                    note(said := line)
            time.sleep(seconds := min(seconds * 2, 300))
    note("Stopped. `maskwatch rates` shows the results.")


def _once(study: "Study") -> None:
    from scheduler import embedded
    from scheduler.analyse import Analyst
    from scheduler.health import phrase
    from scheduler.upkeep import expire
    from scheduler.worker import FETCH, INFER, Worker

    with Worker(study, FETCH, INFER) as worker:
        analyst = Analyst(worker)
        camera_ids = embedded.due_once(worker)
        with progress("Fetching", len(camera_ids)) as advance:
            attempts = embedded.fetch_once(worker, camera_ids, advance)
        frames = sum(attempt.outcome == "ok" for attempt in attempts)
        for attempt in attempts:
            if attempt.outcome != "ok":
                note(f"{attempt.name} {phrase(attempt.outcome)}: {attempt.detail}")
        with countdown("Counting", frames) as show:
            embedded.work_off(analyst, show)
        while expire(study, worker.clock()):
            pass
    if not attempts:
        raise InputError(
            "there is no camera to fetch: `maskwatch status` says why, and `maskwatch cameras add` adds one"
        )
    if not frames:
        raise InputError("no camera gave a frame")
    note(f"{counted(frames, 'frame')} from {counted(len(attempts), 'camera')}. `maskwatch rates` shows the results.")
