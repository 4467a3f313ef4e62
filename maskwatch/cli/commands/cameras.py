"""`maskwatch cameras`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli import options
from maskwatch.cli.options import Headers, Interval, Name, Names, Region, Timezone, Yes
from maskwatch.cli.output import Format, FormatOption, counted, note, print_rows, progress
from maskwatch.errors import InputError

if TYPE_CHECKING:
    from maskwatch.cameras.merging import Merged

group = typer.Typer(no_args_is_help=True, help="Add, list, change, test and remove cameras.")
app = typer.Typer()
app.add_typer(group, name="cameras")

Url = Annotated[str, typer.Argument(metavar="URL", help="A picture, a stream, or a page that shows one.")]
COLUMNS = ("name", "url", "timezone", "region", "enabled", "min_interval", "max_interval")
DETAILS = ("latitude", "longitude", "tags", "pixel_aspect", "rotation")
NO_CAMERAS = "No cameras yet: add one with `maskwatch cameras add NAME URL`."
NO_ZONE = " It has no time zone, so its days are UTC. Set one with `maskwatch cameras edit NAME --timezone ZONE`."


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
        zone = editing.add(study, values)
    note(f"Added {values['name']}." + ("" if zone else NO_ZONE))


@group.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or a workbook: name, url, timezone, region.")],
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The IANA zone of cameras that have none.")
    ] = None,
) -> None:
    """Add the cameras in a list, and update those already known by name."""
    from maskwatch.cameras.lists import read_list
    from maskwatch.cameras.merging import merge
    from scheduler.study import Study

    entries = read_list(file)
    with Study() as study:
        merged = merge(study, entries, timezone)
    report(merged)
    if merged.problems:
        raise typer.Exit(1)


def report(merged: "Merged") -> None:
    for problem in merged.problems:
        note(f"maskwatch: {problem}")
    if merged.unused:
        note(f"Columns that are not used: {', '.join(merged.unused)}.")
    if merged.twins:
        one, other = merged.twins[0]
        more = f", and {len(merged.twins) - 1:,} more like them" if merged.twins[1:] else ""
        note(f"{one!r} and {other!r} have the same address, so both count the same faces{more}.")
    for name in merged.removed:
        note(f"{name} was removed, and stays so until `maskwatch cameras resume`.")
    left_out = f"; {counted(len(merged.problems), 'bad row')} left out" if merged.problems else ""
    note(f"{counted(merged.added, 'camera')} added, {merged.changed} changed, {merged.unchanged} unchanged{left_out}.")
    note_missing_zones(merged.without_zone)


def note_missing_zones(cameras: int) -> None:
    if cameras:
        note(f"For {counted(cameras, 'camera')} with no time zone, days are UTC: run this again with --timezone ZONE.")


@group.command("list")
def list_(
    removed: Annotated[bool, typer.Option("--removed", help="List the removed cameras instead.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """List the cameras, with passwords and tokens hidden."""
    from collector.address import redact
    from scheduler.study import Study
    from storage import cameras

    with Study() as study, study.database.read() as connection:
        chosen = [camera for camera in cameras.every(connection) if bool(camera.removed_at) == removed]
    rows = [asdict(camera) | {"url": camera.url and redact(camera.url)} for camera in chosen]
    # A table for the terminal leaves out the details that no camera has.
    details = [name for name in DETAILS if form is not Format.table or any(row[name] is not None for row in rows)]
    print_rows([*COLUMNS, *details], rows, form, "No camera was removed." if removed else NO_CAMERAS)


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
        editing.edit(study, [name], values)
    note(f"Changed {name}.")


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
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the picture here.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Show what an address gives, without adding or storing anything."""
    from maskwatch.cameras.probe import try_camera

    row, picture = try_camera(camera, header or [])
    print_rows(list(row), [row], form, styles={"seconds": ".1f", "bytes": ","})
    if picture is None:
        raise typer.Exit(1)
    if save:
        save.write_bytes(picture)
