"""Commands that change what counts: `zones`, `fixtures`, `recount` and `reanalyse`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from inference.faces import CORNERS
from maskwatch.cli.commands.models import MODEL_HELP
from maskwatch.cli.filters import Cameras
from maskwatch.cli.options import Name, Yes
from maskwatch.cli.output import Format, FormatOption, countdown, counted, note, print_rows, progress
from maskwatch.errors import InputError

if TYPE_CHECKING:
    from scheduler.study import Study

zones = typer.Typer(no_args_is_help=True, help="Say which parts of a camera's view to count or ignore.")
fixtures = typer.Typer(no_args_is_help=True, help="See, and overrule, the lamps and posters that are not counted.")
app = typer.Typer()
app.add_typer(zones, name="zones")
app.add_typer(fixtures, name="fixtures")

FixtureId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**31 - 1, help="As `fixtures list` shows it.")]


class Kind(StrEnum):
    count_ = "count"
    ignore = "ignore"


@zones.command("add")
def add_zone(
    name: Name,
    kind: Kind,
    box: Annotated[
        tuple[float, float, float, float],
        typer.Argument(metavar="X1 Y1 X2 Y2", help="Left, top, right and bottom, as fractions of the frame."),
    ],
) -> None:
    """Add a rectangle, and recount the camera's history."""
    from maskwatch.cameras.counting import add_zone
    from scheduler.study import Study

    with Study() as study:
        _finish(study, add_zone(study, name, kind.value, box))


@zones.command("remove")
def remove_zone(
    name: Name, ids: Annotated[list[int] | None, typer.Argument(metavar="[ID]...", help="By default, all.")] = None
) -> None:
    """Remove zones, and recount the camera's history."""
    from maskwatch.cameras.counting import remove_zones
    from scheduler.study import Study

    with Study() as study:
        _finish(study, remove_zones(study, name, ids))


@zones.command("list")
def list_zones(camera: Cameras = None, form: FormatOption = Format.table) -> None:
    """List the zones."""
    from maskwatch.cameras.counting import zone_rows
    from scheduler.study import Study

    with Study() as study:
        print_rows(("id", "camera", "kind", *CORNERS), zone_rows(study, camera), form, "No zones: whole frames count.")


@fixtures.command("list")
def list_fixtures(camera: Cameras = None, form: FormatOption = Format.table) -> None:
    """List the fixtures, with their boxes in pixels."""
    from maskwatch.cameras.counting import fixture_rows
    from scheduler.study import Study

    columns = ("id", "camera", *CORNERS, "sightings", "first_seen_at", "last_seen_at", "ignored")
    with Study() as study:
        print_rows(columns, fixture_rows(study, camera), form, "No fixtures.", dict.fromkeys(CORNERS, ".0f"))


@fixtures.command("count")
def count_fixture(fixture_id: FixtureId) -> None:
    """Count this fixture's sightings after all, past and future."""
    _overrule(fixture_id, ignored=False)


@fixtures.command("ignore")
def ignore_fixture(fixture_id: FixtureId) -> None:
    """Leave this fixture's sightings out again."""
    _overrule(fixture_id, ignored=True)


def _overrule(fixture_id: int, *, ignored: bool) -> None:
    from maskwatch.cameras.counting import set_fixture
    from scheduler.study import Study

    with Study() as study:
        _finish(study, set_fixture(study, fixture_id, ignored=ignored))


@app.command()
def recount(camera: Cameras = None) -> None:
    """Rebuild the totals from the stored faces."""
    from maskwatch.cameras.counting import camera_names
    from scheduler.pipeline.recount import recount_cameras
    from scheduler.study import Study

    with Study() as study:
        chosen = list(camera_names(study, camera))
        with progress("Cameras", len(chosen)) as advance:
            queued = recount_cameras(study, chosen, advance)
        _finish(study, queued)


@app.command()
def reanalyse(
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help=f"{MODEL_HELP} By default, the one that counts now.")
    ] = None,
    shipped: Annotated[bool, typer.Option("--shipped", help="Use the model that comes with this version.")] = False,
    switch: Annotated[bool, typer.Option("--switch", help="Count with it from now on, history included.")] = False,
    camera: Cameras = None,
    yes: Yes = False,
) -> None:
    """Run a model over the stored frames that it has not analysed, to compare it or to switch to it."""
    from inference.models.shipped import SHIPPED
    from maskwatch.cameras.counting import camera_names
    from scheduler.models import add_model, queue_again
    from scheduler.settings import load_settings
    from scheduler.study import Study
    from storage import captures

    if switch and camera:
        raise InputError("--switch is for the whole study: leave out --camera")
    if model and shipped:
        raise InputError("give --model or --shipped, not both")
    settings = load_settings()
    with Study(settings.model_copy(update={"model": None})) as study:
        chosen = list(camera_names(study, camera))
        model_id = add_model(study, SHIPPED if shipped else model or settings.model)
        with study.database.read() as connection:
            lost = switch and not yes and captures.lost_to(connection, model_id)
        if lost:
            question = f"{counted(lost, 'counted frame')} expired, and would drop out of daily_mask_rates. Switch?"
            typer.confirm(question, abort=True, err=True)
        queue_again(study, model_id, chosen, switch=switch)
        frames = _analyse_again(study)
    note(f"Analysed {counted(frames, 'frame')}. `maskwatch trend` shows one line a model.")


def _finish(study: "Study", queued: int) -> None:
    if queued:
        _analyse_again(study)
    note("Recounted.")


def _analyse_again(study: "Study") -> int:
    from scheduler.pipeline.analyse import BacklogWorker
    from scheduler.runners.embedded import drain_backlog
    from scheduler.worker import INFER, Worker
    from storage import backlog

    with study.database.read() as connection:
        waiting = backlog.size(connection, backlog.Priority.AGAIN)
    with Worker(study, INFER) as worker, countdown("Analysing", waiting) as show:
        drain_backlog(BacklogWorker(worker), show, backlog.Priority.AGAIN)
    return waiting
