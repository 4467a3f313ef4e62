"""`maskwatch exclusions`."""

from dataclasses import asdict
from typing import Annotated

import typer

from maskwatch.cli.filters import Cameras, First, Last
from maskwatch.cli.output import Format, FormatOption, note, print_rows

exclusions = typer.Typer(no_args_is_help=True, help="Leave a camera, or some of its days, out of every report.")
app = typer.Typer()
app.add_typer(exclusions, name="exclusions")


@exclusions.command("add")
def add(
    names: Annotated[list[str], typer.Argument(metavar="CAMERA...")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into `maskwatch export`.")],
    first: First = None,
    last: Last = None,
) -> None:
    """Leave these cameras out: on the days given, or else altogether."""
    from maskwatch.cameras.exclusions import exclude
    from maskwatch.reports.query import parse_day
    from scheduler.study import Study

    with Study() as study:
        ids = exclude(study, names, parse_day(first), parse_day(last), reason)
    note(f"Excluded. `maskwatch exclusions remove {' '.join(map(str, ids))}` undoes it.")


@exclusions.command("list")
def list_exclusions(camera: Cameras = None, form: FormatOption = Format.table) -> None:
    """List the exclusions."""
    from maskwatch.cameras.counting import camera_names
    from scheduler.study import Study
    from storage import exclusions as stored

    with Study() as study, study.database.read() as connection:
        found = stored.of(connection, camera_names(study, camera) if camera else None)
    print_rows(("id", "camera", "first_day", "last_day", "reason"), map(asdict, found), form, "Nothing is excluded.")


@exclusions.command("remove")
def remove(ids: Annotated[list[int], typer.Argument(metavar="ID...", min=1, max=2**31 - 1)]) -> None:
    """Bring what these exclusions left out back into the reports."""
    from maskwatch.cameras.exclusions import remove_exclusions
    from scheduler.study import Study

    with Study() as study:
        remove_exclusions(study, ids)
    note("Removed.")
