"""`maskwatch cameras`."""

from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli import options
from maskwatch.cli.camera_lists import print_cameras, report, zone_remark
from maskwatch.cli.options import Headers, Interval, Name, Names, Region, Timezone, Yes
from maskwatch.cli.output import Format, FormatOption, note, print_rows, progress
from maskwatch.cli.screen import screen
from maskwatch.errors import InputError

group = typer.Typer(no_args_is_help=True, help="Screen, add, list, change, test and remove cameras.")
app = typer.Typer()
app.add_typer(group, name="cameras")
group.command()(screen)

Url = Annotated[str, typer.Argument(metavar="URL", help="A picture, a stream, or a page that shows one.")]
NO_CAMERAS = "No cameras yet: add one with `maskwatch cameras add NAME URL`."


@group.command()
def add(
    name: Name,
    url: Url,
    timezone: Timezone = None,
    region: Region = None,
    interval: Interval = None,
    header: Headers = None,
    latitude: options.Latitude = None,
    longitude: options.Longitude = None,
    tag: options.Tags = None,
    certificate: options.Certificate = None,
    pixel_aspect: options.PixelAspect = None,
    rotation: options.Rotation = None,
) -> None:
    """Add a camera. A running maskwatch starts fetching it at once."""
    from maskwatch.cameras import editing
    from maskwatch.cameras.validation import validate
    from scheduler.study import Study

    values = validate(name=name, url=url, timezone=timezone, region=region, interval=interval, headers=header)
    values |= validate(latitude=latitude, longitude=longitude, tags=tag)
    values |= validate(certificate=certificate, pixel_aspect=pixel_aspect, rotation=rotation)
    with Study() as study:
        saved = editing.add(study, values)
    note(f"Added {values['name']}.{zone_remark(*saved)}")


@group.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or a workbook: name, url, timezone, region.")],
    timezone: options.DefaultTimezone = None,
    column: options.Columns = None,
    dry_run: options.DryRun = False,
    form: FormatOption = Format.table,
) -> None:
    """Add the cameras in a list, and update those already known by name."""
    from maskwatch.cameras.lists import parse_choices, read_list
    from maskwatch.cameras.merging import merge, preview
    from scheduler.study import Study

    entries = read_list(file, parse_choices(column or []))
    with Study() as study:
        if dry_run:
            merged, cameras = preview(study, entries, timezone)
            print_cameras(cameras, form, more={name: {"action": action} for name, action in merged.actions.items()})
        else:
            merged = merge(study, entries, timezone)
    report(merged, dry_run=dry_run)
    if merged.problems:
        raise typer.Exit(1)


@group.command("list")
def list_(
    removed: Annotated[bool, typer.Option("--removed", help="List the removed cameras instead.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """List the cameras and their verdicts, with passwords and tokens hidden."""
    from maskwatch.cameras.search import natural_key
    from scheduler.monitoring.verdicts import assess_cameras
    from scheduler.study import Study
    from storage import cameras

    with Study() as study:
        now = study.now()
        with study.database.read() as connection:
            chosen = [camera for camera in cameras.every(connection) if bool(camera.removed_at) == removed]
            assessments = assess_cameras(connection, now)
    chosen = sorted((camera for camera in chosen if camera.id in assessments), key=lambda c: natural_key(c.name))
    verdicts = {camera.name: assessments[camera.id].cells() for camera in chosen}
    print_cameras(chosen, form, "No camera was removed." if removed else NO_CAMERAS, verdicts)


@group.command()
def edit(
    name: Name,
    new_name: Annotated[str | None, typer.Option("--name", metavar="TEXT", help="A new name.")] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="A new address.")] = None,
    timezone: Timezone = None,
    region: Region = None,
    interval: Interval = None,
    header: Headers = None,
    latitude: options.Latitude = None,
    longitude: options.Longitude = None,
    tag: options.Tags = None,
    certificate: options.Certificate = None,
    pixel_aspect: options.PixelAspect = None,
    rotation: options.Rotation = None,
) -> None:
    """Change a camera. A new zone regroups its history; "" clears a setting; tags and headers are replaced."""
    from maskwatch.cameras import editing
    from maskwatch.cameras.validation import validate
    from scheduler.study import Study

    values = validate(name=new_name, url=url, timezone=timezone, region=region, interval=interval, headers=header)
    values |= validate(latitude=latitude, longitude=longitude, tags=tag)
    values |= validate(certificate=certificate, pixel_aspect=pixel_aspect, rotation=rotation)
    if not values:
        raise InputError("nothing to change: `maskwatch cameras edit --help` lists the settings")
    with Study() as study:
        (saved,) = editing.edit(study, [name], values)
    moved = values.keys() & {"latitude", "longitude"} or saved.zone_is_from_position
    note(f"Changed {name}.{zone_remark(*saved) if moved else ''}")


@group.command()
def pause(names: Names) -> None:
    """Stop fetching cameras for now."""
    _set(names, "Paused", enabled=False)


@group.command()
def resume(names: Names) -> None:
    """Fetch paused or removed cameras again."""
    _set(names, "Resumed", enabled=True, removed_at=None)


def _set(names: list[str], done: str, **values: object) -> None:
    from maskwatch.cameras import editing
    from scheduler.study import Study

    with Study() as study:
        editing.edit(study, names, values)
    note(f"{done} {', '.join(names)}.")


@group.command()
def remove(
    names: Names,
    purge: Annotated[bool, typer.Option("--purge", help="Also delete their frames, faces and rates.")] = False,
    yes: Yes = False,
) -> None:
    """Stop fetching cameras for good. Their history stays in the rates."""
    from maskwatch.cameras import editing
    from scheduler.study import Study

    if purge and not yes:
        typer.confirm(f"Delete every frame and count of {', '.join(names)}?", abort=True, err=True)
    with Study() as study:
        editing.remove(study, names)
        for name in names if purge else ():
            with progress(f"Deleting {name}", None) as advance:
                editing.purge(study, name, advance)
    note(f"Removed {', '.join(names)}" + (", history included." if purge else "; the history is kept."))


@group.command()
def test(
    camera: Annotated[str, typer.Argument(metavar="URL|NAME", help="An address, or a camera that is already added.")],
    header: Headers = None,
    timezone: Timezone = None,
    certificate: options.Certificate = None,
    pixel_aspect: options.PixelAspect = None,
    rotation: options.Rotation = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the picture here.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Show what an address gives, without adding or storing anything."""
    from maskwatch.cameras.probe import try_camera
    from maskwatch.cameras.validation import validate

    typed = validate(timezone=timezone, certificate=certificate, pixel_aspect=pixel_aspect, rotation=rotation)
    row, picture = try_camera(camera, header or [], typed)
    print_rows(list(row), [row], form, styles={"seconds": ".1f", "bytes": ","})
    if picture is None:
        raise typer.Exit(1)
    if save:
        save.write_bytes(picture)
