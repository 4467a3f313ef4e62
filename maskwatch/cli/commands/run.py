"""`maskwatch run` and `maskwatch demo`: the pipeline in one process."""

import time
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from maskwatch.cli.options import Timezone
from maskwatch.cli.output import Format, note, print_rows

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
    from maskwatch.cli import running
    from scheduler.runners.supervisor import supervise

    if sources:
        running.add_cameras(sources, timezone)
    elif timezone:
        note("--timezone is for the cameras that this command adds. `maskwatch cameras edit` changes another's.")
    if once:
        running.once()
    else:
        raise typer.Exit(supervise(partial(running.until_stopped, not no_dashboard)))


@app.command()
def demo(
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long; by default, at Ctrl-C.")] = None,
    no_dashboard: NoDashboard = False,
) -> None:
    """Watch the whole pipeline run on simulated cameras."""
    from maskwatch.cli.running import collecting
    from maskwatch.simulation.demo import COLUMNS, effect_command, simulated_study, todays_rates

    with suppress(KeyboardInterrupt), simulated_study() as study:
        note("The scenes and the history are simulated. The fetching, the detector and the counting are real.")
        note(f"Its data is in {study.settings.home}, and is deleted when it stops.")
        note(f"Did its mandate work? See the dashboard, or in another terminal: {effect_command(study)}")
        end, shown = time.monotonic() + (float("inf") if seconds is None else seconds), False
        with collecting(study, not no_dashboard):
            while time.monotonic() < end or not shown:
                time.sleep(min(10, max(end - time.monotonic(), 0)) if shown else 0.5)
                if rows := todays_rates(study):
                    shown = True
                    print("\nSimulated cameras, today")
                    print_rows(COLUMNS, rows, Format.table, styles={"mask_rate": ".1%", "simulated_rate": ".0%"})
