"""The options and output that the reports' commands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli.output import Format, cell_text, note, print_rows
from maskwatch.reports.query import Mark, Period

if TYPE_CHECKING:
    from maskwatch.reports.figures import Drawable
    from maskwatch.reports.scope import Report
    from scheduler.study import Study

Cameras = Annotated[list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this camera. Repeatable.")]
Regions = Annotated[list[str] | None, typer.Option("--region", metavar="NAME", help="Only this region. Repeatable.")]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", metavar="TAG", help="Only cameras with this tag. Repeatable: any of them.")
]
First = Annotated[str | None, typer.Option("--from", metavar="YYYY-MM-DD", help="The first local day.")]
Last = Annotated[str | None, typer.Option("--to", metavar="YYYY-MM-DD", help="The last local day, included.")]
By = Annotated[Period, typer.Option(case_sensitive=False, help="The period of a row. Weeks start on Monday.")]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="One of the study's models, by name or hash.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf file.")]
Marks = Annotated[
    list[str] | None, typer.Option("--mark", metavar="DATE=LABEL", help="An event to show in the plot. Repeatable.")
]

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


def print_single_row(report: "Report", form: Format) -> None:
    """A table gives each column a line, since one wide row cannot be read in a terminal."""
    if form is Format.table:
        (row,), styles = report.rows, percentages(report.columns)
        lines = [{"": name, "value": cell_text(styles.get(name), row[name])} for name in row if row[name] is not None]
        print_rows(("", "value"), lines, form)
    print_report(report, form, rows=form is not Format.table)


def percentages(columns: Iterable[str]) -> dict[str, str]:
    """Table styles for the columns that hold a share, and for face widths."""
    endings = ("_rate", "_low", "_high", "coverage", "gap", "change", "drift")
    shares = {name: ".1%" for name in columns if name.endswith(endings) and not name.startswith("odds_ratio")}
    return shares | {"face_width": ".1f"}


def draw(report: "Drawable", path: Path | None, marks: Sequence[Mark] = ()) -> None:
    if path:
        from maskwatch.reports import figures

        figures.save(report, path, marks)
        note(f"Wrote {path}")
    elif marks:
        note("Marks are drawn on a figure: add --plot FILE.")
