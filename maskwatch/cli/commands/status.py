"""`maskwatch status` and `maskwatch health`."""

from enum import StrEnum
from typing import Annotated

import typer

from maskwatch.cli.commands.cameras import NO_CAMERAS
from maskwatch.cli.output import Format, FormatOption, note, print_rows

app = typer.Typer()
MOST_SHOWN = 100


class Role(StrEnum):
    beat = "beat"
    fetch = "fetch"
    infer = "infer"


@app.command()
def status(
    every: Annotated[bool, typer.Option("--all", help=f"List healthy cameras even among over {MOST_SHOWN}.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Say which cameras are failing and why, and how the workers and storage are doing."""
    from maskwatch.cli.status import COLUMNS, camera_rows, summary
    from scheduler.monitoring.health import overview
    from scheduler.study import Study

    with Study() as study:
        seen = overview(study, study.now())
    table = form is Format.table
    (print if table else note)("\n".join(summary(seen, study)) + "\n")
    rows = camera_rows(seen, troubled_only=table and not every and len(seen.cameras) > MOST_SHOWN)
    print_rows(COLUMNS, rows, form, "No camera needs attention." if seen.cameras else NO_CAMERAS)


@app.command()
def health(role: Role) -> None:
    """Exit with 0 if this machine's process in that role keeps up with its work."""
    from scheduler.monitoring.health import role_trouble
    from scheduler.study import Study

    with Study() as study:
        trouble = role_trouble(study, role, study.now())
    print(trouble or "ok")
    raise typer.Exit(1 if trouble else 0)
