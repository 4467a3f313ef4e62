"""`maskwatch cameras screen`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli import options
from maskwatch.cli.camera_lists import note_layouts, report
from maskwatch.cli.output import Format, FormatOption, counted, note, print_rows, progress
from maskwatch.errors import InputError

MOST_FRAMES, LONGEST_EVERY = 100, 86_400
# In a table, the long reason goes last and the address is left out.
TABLE_COLUMNS = (
    *("camera", "verdict", "resolution", "people_per_frame", "face_width", "readable_share", "frames", "reason"),
)
STYLES = {"people_per_frame": ".1f", "face_width": ".1f", "readable_share": ".0%"}


def screen(
    file: Annotated[Path, typer.Argument(metavar="LIST", help="A list of cameras, as for `cameras import`.")],
    frames: Annotated[int, typer.Option(metavar="N", help="Frames to fetch from each camera.")] = 4,
    every: Annotated[float, typer.Option(metavar="SECONDS", help="The time between a camera's frames.")] = 60,
    add: Annotated[bool, typer.Option("--add", help="Add the good cameras to the study.")] = False,
    timezone: options.DefaultTimezone = None,
    column: options.Columns = None,
    form: FormatOption = Format.table,
) -> None:
    """Try the cameras in a list, and say which are worth counting. No frame is stored."""
    from maskwatch.cameras.lists import parse_choices, read_list
    from maskwatch.cameras.merging import merge
    from maskwatch.cameras.screening import screen as screening
    from maskwatch.cameras.screening.candidates import candidates
    from scheduler.days import zone_name
    from scheduler.monitoring.verdicts import Verdict
    from scheduler.settings import load_settings
    from scheduler.study import Study

    if not (1 <= frames <= MOST_FRAMES and 0 <= every <= LONGEST_EVERY):
        raise InputError(f"--frames must be 1 to {MOST_FRAMES}, and --every 0 to {LONGEST_EVERY:,} seconds")
    settings, entries = load_settings(), read_list(file, parse_choices(column or []))
    background = screening.read_background(settings)
    chosen = candidates(entries, background.cameras, timezone and zone_name(timezone))
    if not add:
        note_layouts([entry.layout for entry in entries])
    note(f"Fetching {counted(frames, 'frame')} from {counted(len(chosen), 'camera')}, {every:g} s apart.")
    with progress("Screening", frames * sum(not candidate.problem for candidate in chosen)) as advance:
        results = screening.screen(settings, background, chosen, frames, every, advance)
    rows = [result.cells() for result in results]
    print_rows(TABLE_COLUMNS if form is Format.table else list(rows[0]), rows, form, styles=STYLES)
    note(", ".join(f"{count:,} {verdict}" for verdict, count in Counter(row["verdict"] for row in rows).items()) + ".")
    good = [result.candidate.entry for result in results if result.assessment.verdict is Verdict.GOOD]
    if good and add:
        with Study(settings) as study:
            report(merged := merge(study, good, timezone))
        if merged.problems:
            raise typer.Exit(1)
    elif good:
        note("Nothing was stored. With --add, the good cameras are added to the study.")
    elif add:
        note("No camera is good, so none was added.")
