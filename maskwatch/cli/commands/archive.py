"""`maskwatch import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.archive.choices import LOCAL, TimeSource
from maskwatch.cli.camera_lists import note_missing_zones
from maskwatch.cli.options import DryRun, Region, Timezone
from maskwatch.cli.output import Format, FormatOption, countdown, counted, note, print_rows

if TYPE_CHECKING:
    from maskwatch.archive.files import Archive
    from maskwatch.archive.loading import Loader

app = typer.Typer()


@app.command("import")
def import_(
    root: Annotated[Path, typer.Argument(metavar="DIR", help="One folder of pictures for each camera.")],
    timezone: Timezone = None,
    region: Region = None,
    clock_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The time zone of times that name none, or local.")
    ] = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="All of DIR is this one camera.")] = None,
    pattern: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="The paths within DIR, as in %Y-%m-%d/{camera}_%H%M.jpg. May be repeated."),
    ] = None,
    time_from: Annotated[
        TimeSource | None, typer.Option(case_sensitive=False, help="Which time is right where they disagree.")
    ] = None,
    file_times: Annotated[
        bool, typer.Option("--file-times", help="Where path and EXIF give no time, use the file's.")
    ] = False,
    dry_run: DryRun = False,
    form: FormatOption = Format.table,
) -> None:
    """Count an archive of pictures. Can be stopped and run again."""
    from maskwatch.archive.clocks import clock_zone_of
    from maskwatch.archive.dating import Dater
    from maskwatch.archive.preview import Series, preview
    from maskwatch.archive.scanning import read_archive
    from maskwatch.cameras.validation import validate
    from scheduler.study import Study

    settings = validate(timezone=timezone or None, region=region)
    archive = read_archive(root, camera, pattern or (), Dater(time_from, file_times, zone_is_stated=bool(clock_zone)))
    clock_zone = clock_zone_of(archive, clock_zone)
    if dry_run:
        with Study() as study:
            rows = [series._asdict() for series in preview(study, archive, settings.get("timezone"), clock_zone)]
        print_rows(Series._fields, rows, form, styles={"files": ",", "spacing": ",.0f"})
        _note_left_out(archive)
        cameras_found = counted(len(archive.cameras), "camera")
        note(f"Dry run, nothing was stored: {counted(archive.size, 'file')} of {cameras_found}.")
        raise typer.Exit(1 if archive.skipped else 0)

    from maskwatch.archive.importing import import_archive
    from maskwatch.archive.loading import Loader

    try:
        with Study() as study, countdown("Pictures", archive.size) as show:
            loader = Loader(study, clock_zone, bool(pattern or time_from), archive.skipped)
            cameras, unreadable = import_archive(archive, loader, settings, show)
    except KeyboardInterrupt:
        note("Stopped. The same command carries on from here.")
        raise
    _note_left_out(archive)
    if unreadable:
        note(f"maskwatch: {counted(len(unreadable), 'picture')} could not be read, such as {unreadable[0]}")
    note(f"Imported {counted(loader.added, 'frame')} of {counted(len(cameras), 'camera')}.")
    _explain(loader, sum(not camera.timezone for camera in cameras))
    if archive.skipped or unreadable:
        raise typer.Exit(1)


def _note_left_out(archive: "Archive") -> None:
    for reason, files in archive.skipped.items():
        note(f"maskwatch: skipped {counted(len(files), 'file')}, such as {files[0]}: {reason}")
    if archive.others:
        note(f"Other files were left alone: {archive.other_endings}.")


def _explain(loader: "Loader", without_zone: int) -> None:
    if loader.imported_before:
        moved = sum(map(len, loader.corrections.values()))
        note(
            f"{counted(loader.imported_before, 'file')} had been imported before"
            + (f"; {moved:,} got a new time." if moved else ".")
        )
    if loader.duplicates:
        note(f"{counted(loader.duplicates, 'file')} repeated another's bytes: a copy or a frozen picture counts once.")
    if None in loader.zones_assumed and loader.clock_zone in (None, LOCAL):
        # `cameras edit --timezone` would shift these times, which were taken for UTC.
        note(f"For {counted(without_zone, 'camera')} with no time zone, times and days are UTC.")
        note("To place them, import again with --timezone ZONE --clock-zone local.")
        return
    if loader.zones_assumed and not loader.clock_zone:
        note("Times with no offset were read as each camera's own. If they are not, import again with --clock-zone.")
    note_missing_zones(without_zone)
