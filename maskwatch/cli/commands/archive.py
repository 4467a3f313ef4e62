"""`maskwatch import`."""

from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli.commands.cameras import note_missing_zones
from maskwatch.cli.options import Timezone
from maskwatch.cli.output import countdown, counted, note

app = typer.Typer()


@app.command("import")
def import_(
    root: Annotated[Path, typer.Argument(metavar="DIR", help="One folder of pictures for each camera.")],
    timezone: Timezone = None,
    clock_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The zone of times that name none; by default the camera's.")
    ] = None,
    file_times: Annotated[
        bool, typer.Option("--file-times", help="Where name and EXIF give no time, use the file's.")
    ] = False,
) -> None:
    """Count an archive of pictures. Can be stopped and run again."""
    from concurrent.futures import ThreadPoolExecutor

    from maskwatch.archive.loading import Loader, find_folders, register
    from scheduler.analyse import Analyst
    from scheduler.days import zone_name
    from scheduler.embedded import work_off
    from scheduler.study import Study
    from scheduler.worker import INFER, Worker
    from storage import health
    from storage.backlog import Priority

    clock_zone = clock_zone and zone_name(clock_zone)
    found = find_folders(root)
    total = sum(map(len, found.values()))
    with Study() as study, ThreadPoolExecutor(1) as background, Worker(study, INFER) as worker:
        folders, loader = register(study, found, timezone), Loader(study, file_times, clock_zone)
        with study.database.read() as connection:
            before, _ = health.set_aside_frames(connection)
        loading = background.submit(loader.load, folders, worker.stopping.is_set)
        with countdown("Pictures", total) as show:
            work_off(
                Analyst(worker),
                lambda waiting: show(total - loader.handled + waiting),
                Priority.ARCHIVE,
                lambda: not loading.done(),
            )
        loading.result()
        with study.database.read() as connection:
            unreadable = health.set_aside_frames(connection)[0] - before
    for reason, files in loader.skipped.items():
        note(f"maskwatch: skipped {counted(len(files), 'file')}, such as {files[0]}: {reason}")
    if unreadable > 0:
        note(f"maskwatch: {counted(unreadable, 'picture')} could not be read, and are not counted")
    repeats = f"; {counted(loader.repeats, 'file')} repeated a frame already there" if loader.repeats else ""
    note(f"Imported {counted(loader.added, 'frame')} of {counted(len(folders), 'camera')}{repeats}.")
    if loader.zoneless and not clock_zone:
        note("Times that name no zone were read as each camera's local time.")
    note_missing_zones(sum(not folder.timezone for folder in folders))
    if loader.skipped or unreadable > 0:
        raise typer.Exit(1)
