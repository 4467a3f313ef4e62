from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption
from maskwatch.reports.query import Group, Period, Query

app = typer.Typer()


@app.command()
def rates(
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    tag: filters.Tags = None,
    first: filters.First = None,
    last: filters.Last = None,
    by: filters.By = Period.day,
    group: Annotated[Group, typer.Option(case_sensitive=False, help="What a row is about.")] = Group.camera,
    model: filters.Model = None,
    form: FormatOption = Format.table,
) -> None:
    """Print mask rates with their 95% intervals."""
    from maskwatch.reports.rates import rates

    query = Query.parse(camera, region, first, last, by, model, tag)
    with filters.open_study() as study:
        filters.print_report(rates(study.database, query, group), form)
