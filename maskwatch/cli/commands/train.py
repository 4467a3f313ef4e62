"""`maskwatch train`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli.commands.dataset import Classes, Pictures
from maskwatch.cli.output import Format, FormatOption, note, print_rows, progress
from maskwatch.errors import InputError

app = typer.Typer()


def require_torch() -> None:
    if not find_spec("torch"):
        raise InputError("training needs PyTorch: install maskwatch with its `train` extra")


@app.command()
def train(
    labels: Annotated[Path, typer.Argument(help="A COCO file, or a folder of Pascal VOC or YOLO labels.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model to write.")] = Path("model.onnx"),
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 10,
    start: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A checkpoint to start from, in place of the shipped one.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from random weights.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish a stopped run, with its own options.")] = False,
    seed: Annotated[int, typer.Option(help="Seeds the scenes that are drawn.")] = 0,
    pictures: Pictures = None,
    classes: Classes = None,
    form: FormatOption = Format.table,
) -> None:
    """Fine-tune the detector on labelled frames, or train it anew."""
    require_torch()
    from maskwatch.labels import ClassMap
    from maskwatch.research.training.run import Run
    from maskwatch.research.training.trial import COLUMNS, advice, describe_fair_range
    from scheduler.settings import load_settings

    device = load_settings().device
    run = Run(
        labels,
        out,
        pictures=pictures,
        classes=ClassMap.parse(classes),
        minutes=minutes,
        start=start,
        from_scratch=from_scratch,
        resume=resume,
        device=device,
        seed=seed,
    )
    note(f"Training on {run.trainer.device}, with checkpoints in {run.checkpoint}")
    try:
        with progress("Seconds", int(run.trainer.plan.seconds)) as advance:
            comparison = run.finish(advance)
    except KeyboardInterrupt:
        note("Stopped. The same command with --resume goes on from here.")
        raise
    note(f"Wrote {out}.")
    if comparison:
        note(f"On {len(run.held_out)} frames that it did not train on, before ({run.rival}) and after:")
    print_rows(COLUMNS, comparison, form, styles=dict.fromkeys(("before", "after"), ".1%"))
    note(advice(comparison))
    note(describe_fair_range(run.rule))
