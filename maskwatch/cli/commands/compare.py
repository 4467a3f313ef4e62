from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption
from maskwatch.reports.query import DateOrder, Period, Query, Series, Unit, parse_marks

app = typer.Typer()


@app.command()
def compare(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file or workbook of dates and shares.")],
    place: Annotated[list[str] | None, typer.Option(metavar="NAME", help="The survey's place. Repeatable.")] = None,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="The survey's column of shares.")] = None,
    unit: Annotated[
        Unit | None, typer.Option(case_sensitive=False, help="Of the shares, where the file leaves it open.")
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(case_sensitive=False, help="Of 01/02/2021, where the file leaves it open.")
    ] = None,
    series: Annotated[
        Series | None,
        typer.Option(case_sensitive=False, help="By default corrected, if there is one, or else adjusted."),
    ] = None,
    pairs: Annotated[bool, typer.Option("--pairs", help="Print both rates for each period, not the summary.")] = False,
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    tag: filters.Tags = None,
    first: filters.First = None,
    last: filters.Last = None,
    by: filters.By = Period.day,
    model: filters.Model = None,
    plot: filters.Plot = None,
    mark: filters.Marks = None,
    form: FormatOption = Format.table,
) -> None:
    """Set the trend beside a survey: correlation and mean gap."""
    from maskwatch.reports.comparison import compare
    from maskwatch.reports.surveys import read_survey

    query, marks = Query.parse(camera, region, first, last, by, model, tag), parse_marks(mark)
    survey = read_survey(file, column, unit, date_order)
    with filters.open_study() as study:
        found = compare(study.database, query, survey, place or (), series)
    filters.draw(found, plot, marks)
    filters.print_report(found.pairs if pairs else found.summary, form)
