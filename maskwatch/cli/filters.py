"""The options and output that `rates`, `trend` and `compare` share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli.output import Format, note, print_rows
from maskwatch.reports.query import Period, Query, Series

if TYPE_CHECKING:
    from maskwatch.reports.scope import Report
    from maskwatch.reports.surveys import Survey
    from scheduler.study import Study

Cameras = Annotated[list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this camera. Repeatable.")]
Regions = Annotated[list[str] | None, typer.Option("--region", metavar="NAME", help="Only this region. Repeatable.")]
First = Annotated[str | None, typer.Option("--from", metavar="YYYY-MM-DD", help="The first local day.")]
Last = Annotated[str | None, typer.Option("--to", metavar="YYYY-MM-DD", help="The last local day, included.")]
By = Annotated[Period, typer.Option(case_sensitive=False, help="The period of a row. Weeks start on Monday.")]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="One of the study's models, by name or hash.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf file.")]

NO_ROWS = "No analysed frames match. `maskwatch status` shows what is being collected."


@contextmanager
def open_study() -> Iterator["Study"]:
    """The study in the settings, with a warning where it is the demo's."""
    from scheduler.pipeline.recount import catch_up
    from scheduler.study import Study
    from storage.reports import is_simulated

    with Study() as study:
        catch_up(study)
        with study.database.read() as connection:
            if is_simulated(connection):
                note("This study is simulated: its rates say nothing about any real place.")
        yield study


def print_report(report: "Report", form: Format, *, rows: bool = True) -> None:
    if rows:
        print_rows(report.columns, report.rows, form, NO_ROWS, percentages(report.columns))
    for text in report.notes:
        note(text)


def percentages(columns: Iterable[str]) -> dict[str, str]:
    """Table styles for the columns that hold a share."""
    return {name: ".1%" for name in columns if name.endswith(("_rate", "_low", "_high", "coverage", "gap"))}


def draw(
    study: "Study",
    query: Query,
    trend: "Report",
    path: Path,
    survey: "Survey | None" = None,
    only: Series | None = None,
) -> None:
    """A plot travels without the notes that were printed with it, so its title says what it is of."""
    from maskwatch.reports.plots import plot_trend
    from storage.reports import is_simulated

    names = query.cameras or query.regions
    subject = ", ".join(names) if len(names) <= 3 else f"{len(names)} {'cameras' if query.cameras else 'regions'}"
    with study.database.read() as connection:
        title = f"Mask use by {query.by}: {subject or 'all cameras'}" + " (simulated)" * is_simulated(connection)
    plot_trend(trend, query.by, path, title, survey, only)
    note(f"Wrote {path}")
