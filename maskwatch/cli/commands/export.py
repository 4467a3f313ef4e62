from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption, progress
from maskwatch.reports.query import Query

app = typer.Typer()


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    tag: filters.Tags = None,
    first: filters.First = None,
    last: filters.Last = None,
    model: filters.Model = None,
    form: FormatOption = Format.table,
) -> None:
    """Write a data package for a paper, with no picture and no address."""
    from maskwatch.reports.export import export

    query = Query.parse(camera, region, first, last, model=model, tag=tag)
    with filters.open_study() as study, progress("Cameras", None) as advance:
        report = export(study.database, query, folder, advance)
    filters.print_report(report, form)
