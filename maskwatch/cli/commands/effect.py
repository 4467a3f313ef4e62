from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption
from maskwatch.reports.query import DEFAULT_WINDOW, EffectQuery, Query, parse_marks

app = typer.Typer()


@app.command()
def effect(
    day: Annotated[str, typer.Argument(metavar="DATE", help="The first day after the change, as YYYY-MM-DD.")],
    region: filters.Regions = None,
    control: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A region that the event did not reach. Repeatable.")
    ] = None,
    window: Annotated[int, typer.Option(metavar="DAYS", help="Days to use on each side of the date.")] = DEFAULT_WINDOW,
    skip: Annotated[int, typer.Option(metavar="DAYS", help="Days to leave out on each side, before the window.")] = 0,
    camera: filters.Cameras = None,
    tag: filters.Tags = None,
    model: filters.Model = None,
    plot: filters.Plot = None,
    mark: filters.Marks = None,
    form: FormatOption = Format.table,
) -> None:
    """Estimate how the rate changed at a date, alone or against a control region."""
    from maskwatch.reports.effects import effect

    question = EffectQuery.parse(day, Query.parse(camera, region, model=model, tag=tag), control, window, skip)
    marks = parse_marks(mark)
    with filters.open_study() as study:
        report = effect(study.database, question)
    filters.draw(report, plot, marks)
    filters.print_single_row(report, form)
