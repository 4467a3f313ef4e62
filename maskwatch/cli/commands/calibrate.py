from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.commands.dataset import Classes, Pictures
from maskwatch.cli.output import Format, FormatOption, note, print_rows, progress

app = typer.Typer()


@app.command()
def calibrate(
    labels: Annotated[
        Path | None, typer.Argument(metavar="[LABELS]", help="COCO, VOC or YOLO labels of frames drawn at random.")
    ] = None,
    pictures: Pictures = None,
    classes: Classes = None,
    iou: Annotated[float, typer.Option(min=0.01, max=1, help="The overlap at which a face matches a label.")] = 0.3,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where pictures came from, if not drawn by `dataset sample`.")
    ] = None,
    model: filters.Model = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Measure, but change no rate.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Forget the labels. Answers in review stay.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Measure the detector's errors on labelled frames, and add corrected rates."""
    if clear == bool(labels) or (clear and dry_run):
        raise typer.BadParameter("give either LABELS or --clear")
    from maskwatch.labels import ClassMap, read_labels
    from maskwatch.labels.checks import check_for_calibration
    from maskwatch.reports import calibration
    from maskwatch.reports.corrections import corrected_summary

    with filters.open_study() as study:
        if labels is None:
            note("Forgot the calibration." if calibration.forget(study, model) else "There was no calibration.")
            return
        images = read_labels(labels, pictures, classes=ClassMap.parse(classes))
        check_for_calibration(images)
        with progress("Analysing labelled frames", len(images)) as advance:
            measured = calibration.measure(study, model, images, iou, advance, camera)
        print_rows(calibration.COLUMNS, measured.confusion(), form, styles={"recall": ".1%"})
        note(measured.summary())
        if not dry_run:
            calibration.save(study, measured, str(labels))
            note(corrected_summary(study.database, measured.model_id))
