"""`maskwatch evaluate`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli.commands.dataset import Classes, Labels, Pictures
from maskwatch.cli.commands.models import MODEL_HELP
from maskwatch.cli.filters import percentages
from maskwatch.cli.output import Format, FormatOption, note, print_rows, progress
from maskwatch.errors import InputError
from maskwatch.research.evaluation.choices import Table

if TYPE_CHECKING:
    from maskwatch.research.evaluation.report import Evaluation

app = typer.Typer()

TITLES = {
    Table.summary: "Precision, recall and AP at IoU {iou:g}",
    Table.iou: "Face AP by IoU",
    Table.sensitivity: "Sensitivity: a z-test, and a bootstrap over pictures",
    Table.attributes: "Face AP on masked faces, by attribute",
    Table.rate: "Mask rate, counted against labelled",
    Table.confusion: "Faces by labelled and counted class",
}
FOLD_HELP = "Repeatable; {fold} stands for each fold's number."


@app.command()
def evaluate(
    labels: Labels,
    results: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help=f"COCO results, or `detect`'s JSON or CSV. {FOLD_HELP}")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option("--model", metavar="MODEL", help=f"{MODEL_HELP} {FOLD_HELP}")
    ] = None,
    iou: Annotated[float, typer.Option(metavar="T", help="The overlap at which a box has found a face.")] = 0.5,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="SCORE", help="Count boxes from this score, not by a model's rule or a file's best F1."),
    ] = None,
    small: Annotated[
        float | None, typer.Option(metavar="PX", help="Faces under this size are small; by default the median.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="K", min=2, max=100, help="Score in folds that keep a camera in one.")
    ] = None,
    table: Annotated[
        list[Table] | None,
        typer.Option(metavar="NAME", case_sensitive=False, help=f"Only this one of {', '.join(Table)}. Repeatable."),
    ] = None,
    pictures: Pictures = None,
    classes: Classes = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw figures named after this .png, .svg or .pdf file.")
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Score models or result files against labels, or against a folder from `dataset split`."""
    from maskwatch.labels import ClassMap
    from maskwatch.research.evaluation import api, report

    if plot:
        from maskwatch.reports.plot_style import check_format

        check_format(plot)
    if form in (Format.csv, Format.excel) and len(table or ()) > 1:
        raise InputError("CSV holds one table: give --table once")
    found = api.evaluations(
        labels,
        model or (),
        results or (),
        report.Options(iou, threshold, small),
        folds,
        pictures,
        progress,
        ClassMap.parse(classes),
    )
    _print(found, table or ([Table.summary] if form in (Format.csv, Format.excel) else list(Table)), form)
    if threshold is None and any(each.details["threshold"] is not None for each in found):
        note("Results are counted from the score with the best F1 on these labels; --threshold fixes another.")
    if plot:
        from maskwatch.research.evaluation.plots import plot_evaluations

        note(f"Wrote {', '.join(map(str, plot_evaluations(found, plot)))}")


def _print(evaluations: Sequence["Evaluation"], tables: Sequence[Table], form: Format) -> None:
    if form is Format.json:
        from maskwatch.research.evaluation.api import as_json

        print(json.dumps(as_json(evaluations, tables), indent=2, allow_nan=False))
        return
    for number, table in enumerate(tables):
        if not (rows := [row for evaluation in evaluations for row in evaluation.rows(table)]):
            if len(tables) == 1:
                note("These labels have none of MAFA's attributes: orientation, occ_degree, occ_type.")
            continue
        columns = list(rows[0])
        if form is Format.table:
            print("\n" * bool(number) + TITLES[table].format(iou=evaluations[0].scored.iou))
            columns = [name for name in columns if any(row[name] is not None for row in rows)]
        print_rows(columns, rows, form, styles=percentages(columns) | {"ms": ".1f", "model_mb": ".1f", "z": ".2f"})
