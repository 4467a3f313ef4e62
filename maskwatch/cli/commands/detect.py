"""`maskwatch detect`."""

from pathlib import Path
from typing import Annotated

import typer

from inference.faces import CORNERS
from maskwatch.cli.commands.models import MODEL_HELP
from maskwatch.cli.output import Format, FormatOption, note, print_rows, progress

app = typer.Typer()


@app.command()
def detect(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Pictures, or folders of them.")],
    min_score: Annotated[
        float | None, typer.Option(help="List every face that scores at least this, counted or not.")
    ] = None,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the pictures here, with boxes.")] = None,
    model: Annotated[str | None, typer.Option("--model", metavar="MODEL", help=MODEL_HELP)] = None,
    form: FormatOption = Format.table,
) -> None:
    """Find the faces in pictures. By default, list those that the pipeline would count."""
    from inference.pictures import Unreadable
    from maskwatch import detection
    from maskwatch.labels.detect_output import COLUMNS

    files = detection.find_pictures(paths, draw)
    drawings = detection.drawing_paths(files, draw) if draw else {}
    detector = detection.open_detector(model)
    note(f"Detecting on {detector.device}")
    records = []
    with progress("Pictures", len(files)) as advance:
        for file, result in detection.analyse_files(detector, files, min_score):
            records.append(detection.record(file, result, min_score, detector.rule.counts_people))
            if isinstance(result, Unreadable):
                note(f"maskwatch: {file}: {result.reason}")
            elif drawings:
                detection.draw(result, drawings[file], min_score)
            advance(1)
    failed = any(record["faces"] is None for record in records)
    if form is Format.json:
        print_rows(detection.JSON_COLUMNS, records, form)
    else:
        styles, empty = dict.fromkeys(CORNERS, ".1f"), "" if failed else "No faces."
        print_rows(COLUMNS, detection.face_rows(records), form, empty, styles)
    if failed:
        raise typer.Exit(1)
