import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption
from maskwatch.reports.query import Period, Query

app = typer.Typer()


@app.command()
def trend(
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    first: filters.First = None,
    last: filters.Last = None,
    by: filters.By = Period.day,
    model: filters.Model = None,
    plot: filters.Plot = None,
    form: FormatOption = Format.table,
) -> None:
    """Print or plot the trend, pooled and adjusted for cameras and lost hours."""
    from maskwatch.reports.trends import trend

    query = Query.parse(camera, region, first, last, by, model)
    with filters.open_study() as study:
        report = trend(study.database, query)
        if plot:
            filters.draw(study, query, report, plot)
    filters.print_report(report, form, rows=not plot or form is not Format.table)
