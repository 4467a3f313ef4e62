from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption
from maskwatch.reports.query import ProfileBy, Query

app = typer.Typer()


@app.command()
def profile(
    by: Annotated[ProfileBy, typer.Option(case_sensitive=False, help="What a row is about.")] = ProfileBy.hour,
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    tag: filters.Tags = None,
    first: filters.First = None,
    last: filters.Last = None,
    model: filters.Model = None,
    plot: filters.Plot = None,
    form: FormatOption = Format.table,
) -> None:
    """Print or plot the rate by local hour or by weekday, adjusted for cameras."""
    from maskwatch.reports.profiles import profile

    query = Query.parse(camera, region, first, last, model=model, tag=tag)
    with filters.open_study() as study:
        report = profile(study.database, query, by)
    filters.draw(report, plot)
    filters.print_report(report, form)
