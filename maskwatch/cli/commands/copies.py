"""`maskwatch backup` and `maskwatch transfer`."""

from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli.output import counted, note, progress

app = typer.Typer()


@app.command()
def backup(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new one, or an earlier backup.")]) -> None:
    """Copy the study into a folder while it runs. Only new frames are copied again."""
    from scheduler.study import Study
    from scheduler.transfer import back_up

    with Study() as study, progress("Frames", None) as advance:
        copied = back_up(study, folder, advance)
    note(f"{folder} holds {counted(copied.cameras, 'camera')} and {counted(copied.frames, 'frame')}.")


@app.command()
def transfer(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A data folder, or a backup.")]) -> None:
    """Copy a laptop study or a backup into the empty study of the settings."""
    from scheduler.study import Study
    from scheduler.transfer import copy_in

    with Study() as study, progress("Frames", None) as advance:
        copied = copy_in(folder, study, advance)
    things = f"{counted(copied.cameras, 'camera')} and {counted(copied.frames, 'frame')}"
    note(f"Copied {things} to {study.database} and {study.frames}.")
