"""`maskwatch import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli.camera_lists import note_missing_zones
from maskwatch.cli.options import Timezone
from maskwatch.cli.output import countdown, counted, note

if TYPE_CHECKING:
    from maskwatch.archive.loading import Loader

app = typer.Typer()


@app.command("import")
def import_(
    root: Annotated[Path, typer.Argument(metavar="DIR", help="One folder of pictures for each camera.")],
    timezone: Timezone = None,
    clock_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The zone of times that name none, or local for the camera's.")
    ] = None,
    file_times: Annotated[
        bool, typer.Option("--file-times", help="Where name and EXIF give no time, use the file's.")
    ] = False,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="All of DIR is this one camera.")] = None,
) -> None:
    """Count an archive of pictures. Can be stopped and run again."""
    from maskwatch.archive.folders import endings, read_archive
    from maskwatch.archive.importing import clock_zone_of, import_archive
    from maskwatch.archive.loading import Loader
    from scheduler.study import Study

    archive = read_archive(root, camera)
    clock_zone = clock_zone_of(archive, clock_zone)
    try:
        with Study() as study, countdown("Pictures", sum(map(len, archive.cameras.values()))) as show:
            loader = Loader(study, file_times, clock_zone, archive.skipped)
            folders, unreadable = import_archive(archive, loader, timezone, show)
    except KeyboardInterrupt:
        note("Stopped. The same command carries on from here.")
        raise
    for reason, files in loader.skipped.items():
        note(f"maskwatch: skipped {counted(len(files), 'file')}, such as {files[0]}: {reason}")
    if unreadable:
        note(f"maskwatch: {counted(len(unreadable), 'picture')} could not be read, such as {unreadable[0]}")
    if archive.others:
        note(f"Other files were left alone: {endings(archive.others)}.")
    note(f"Imported {counted(loader.added, 'frame')} of {counted(len(folders), 'camera')}.")
    _explain(loader, sum(not folder.timezone for folder in folders))
    if loader.skipped or unreadable:
        raise typer.Exit(1)


def _explain(loader: "Loader", without_zone: int) -> None:
    if loader.known:
        moved = sum(map(len, loader.moves.values()))
        note(
            f"{counted(loader.known, 'file')} had been imported before"
            + (f"; {moved:,} got a new time." if moved else ".")
        )
    if loader.repeats:
        note(f"{counted(loader.repeats, 'file')} repeated another's bytes: a copy or a frozen picture counts once.")
    if None in loader.zoneless and loader.clock_zone in (None, "local"):
        # `cameras edit --timezone` would shift these times, which were taken for UTC.
        note(f"For {counted(without_zone, 'camera')} with no time zone, times and days are UTC.")
        note("To place them, import again with --timezone ZONE --clock-zone local.")
        return
    if loader.zoneless and not loader.clock_zone:
        note("Times that name no zone were read as each camera's own. If they are not, import again with --clock-zone.")
    note_missing_zones(without_zone)
