"""`maskwatch lle`."""

from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli.commands.dataset import Classes, Labels, NewFolder, Pictures
from maskwatch.cli.commands.models import MODEL_HELP
from maskwatch.cli.commands.train import require_torch
from maskwatch.cli.output import Format, FormatOption, note, print_rows, progress

lle = typer.Typer(no_args_is_help=True, help="Train and compare LLE-CNNs, a second stage for any detector.")
app = typer.Typer()
app.add_typer(lle, name="lle")


@lle.command()
def train(
    labels: Labels,
    folder: NewFolder,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help=f"Its first stage proposes. {MODEL_HELP}")
    ] = None,
    trunk: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A checkpoint from `maskwatch train`, for the descriptors.")
    ] = None,
    tune: Annotated[
        Path | None, typer.Option(metavar="LABELS", help="Choose thresholds on these, not on a held-out tenth.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32, help="For every random choice.")] = 0,
    pictures: Pictures = None,
    classes: Classes = None,
) -> None:
    """Write LLE-CNNs, the same heads without the embedding, and the proposals alone, as three models."""
    require_torch()
    from maskwatch.labels import ClassMap, read_label_sets
    from maskwatch.research.lle import comparison, recipe

    images, *tuning = read_label_sets([labels, tune] if tune else [labels], pictures, classes=ClassMap.parse(classes))
    options = recipe.Options(model, trunk, tuning[0] if tuning else (), seed)
    record = recipe.train(images, folder, options, progress)
    faces, others = (record[name]["atoms"] for name in ("face_dictionary", "non_face_dictionary"))
    note(
        f"Wrote {folder / comparison.MODELS[0]}, with {faces} face and {others} non-face atoms, and its two baselines."
    )


@lle.command()
def compare(
    labels: Labels,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="From `lle train`; {fold} stands for each fold's number.")
    ],
    model: Annotated[
        list[str] | None, typer.Option("--model", metavar="MODEL", help=f"Also this one. Repeatable. {MODEL_HELP}")
    ] = None,
    iou: Annotated[float, typer.Option(metavar="T", help="The overlap at which a box has found a face.")] = 0.5,
    pictures: Pictures = None,
    classes: Classes = None,
    form: FormatOption = Format.table,
) -> None:
    """Score LLE-CNNs beside its baselines, with bootstrap intervals for each one's difference from it."""
    from maskwatch.labels import ClassMap
    from maskwatch.research.evaluation import api, report
    from maskwatch.research.lle import comparison

    names = [*(str(folder / name) for name in comparison.MODELS), *(model or ())]
    found = api.evaluations(labels, names, (), report.Options(iou), None, pictures, progress, ClassMap.parse(classes))
    print_rows(comparison.COLUMNS, comparison.compare(found), form, "These labels hold no face.")
