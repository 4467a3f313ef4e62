"""`maskwatch models`."""

from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli.output import Format, FormatOption, note, print_rows

MODEL_HELP = "An ONNX file, a manifest, hf://OWNER/REPOSITORY or shipped; add +tta for test-time augmentation."

models = typer.Typer(help="List, check and pack models.")
app = typer.Typer()
app.add_typer(models, name="models")


@models.callback(invoke_without_command=True)
def default(context: typer.Context, form: FormatOption = Format.table) -> None:
    if context.invoked_subcommand is None:
        list_models(form)


@models.command("list")
def list_models(form: FormatOption = Format.table) -> None:
    """List the shipped model, MASKWATCH_MODEL and the study's models."""
    from maskwatch.models import model_rows

    print_rows(("name", "hash", "source", "counting"), model_rows(), form)


@models.command()
def layouts(form: FormatOption = Format.table) -> None:
    """List the layouts that a manifest can name."""
    from maskwatch.models import layout_rows

    rows = layout_rows()
    print_rows(list(rows[0]), rows, form)


@models.command()
def check(
    names: Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...", help=MODEL_HELP)] = None,
    form: FormatOption = Format.table,
) -> None:
    """Load models, and try each on a picture of bare faces. Exits with 1 if one fails."""
    from maskwatch.models import CHECK_COLUMNS, check_model

    rows = [check_model(name) for name in names or [""]]
    print_rows(CHECK_COLUMNS if form is not Format.table else CHECK_COLUMNS[:-1], rows, form, styles={"mb": ".1f"})
    if problems := [row["problem"] for row in rows if row["problem"]]:
        note("\n".join(f"maskwatch: {problem}" for problem in problems))
        raise typer.Exit(1)


@models.command()
def pack(
    name: Annotated[str, typer.Argument(metavar="MODEL", help=f"{MODEL_HELP} Or the hash of a study's model.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, such as yolo.maskwatch.")],
) -> None:
    """Write a model, with all that it refers to, as the one file that a study would store."""
    from maskwatch.models import pack_model

    note(f"Wrote {file} ({pack_model(name, file)})")
