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
    from maskwatch.cli.status import COLUMNS, TABLE_COLUMNS, camera_rows, remedies, summary, verdict_counts
    from scheduler.monitoring.health import overview
    from scheduler.monitoring.verdicts import assess_histories
    from scheduler.study import Study

    with Study() as study:
        seen = overview(study, study.now())
        with study.database.read() as connection:
            assessments = assess_histories(connection, {camera.id: found for camera, found in seen.cameras})
    table = form is Format.table
    (print if table else note)("\n".join([*summary(seen, study), *verdict_counts(seen, assessments)]) + "\n")
    rows = camera_rows(seen, assessments, troubled_only=table and not every and len(seen.cameras) > MOST_SHOWN)
    empty = "No camera needs attention." if seen.cameras else NO_CAMERAS
    print_rows(TABLE_COLUMNS if table else COLUMNS, rows, form, empty)
    if table and (lines := list(remedies(rows))):
        print("\nWhat to do:", *lines, sep="\n  ")


@app.command()
def health(role: Role) -> None:
    """Exit with 0 if this machine's process in that role keeps up with its work."""
    from scheduler.monitoring.health import role_trouble
    from scheduler.study import Study

    with Study() as study:
        trouble = role_trouble(study, role, study.now())
    print(trouble or "ok")
    raise typer.Exit(1 if trouble else 0)
