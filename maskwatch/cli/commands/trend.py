from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption
from maskwatch.reports.query import Period, Query, TrendGroup, parse_marks

app = typer.Typer()


@app.command()
def trend(
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    tag: filters.Tags = None,
    first: filters.First = None,
    last: filters.Last = None,
    by: filters.By = Period.day,
    group: Annotated[TrendGroup | None, typer.Option(case_sensitive=False, help="One series for each.")] = None,
    model: filters.Model = None,
    plot: filters.Plot = None,
    mark: filters.Marks = None,
    form: FormatOption = Format.table,
) -> None:
    """Print or plot the trend, pooled and adjusted for cameras and lost hours."""
    from maskwatch.reports.trends import trend

    query, marks = Query.parse(camera, region, first, last, by, model, tag), parse_marks(mark)
    with filters.open_study() as study:
        report = trend(study.database, query, group)
    filters.draw(report, plot, marks)
    filters.print_report(report, form, rows=not plot or form is not Format.table)
