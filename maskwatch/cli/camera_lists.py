"""What the commands print about cameras and about a merged list."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from maskwatch.cli.output import Format, counted, note, print_rows

if TYPE_CHECKING:
    from maskwatch.cameras.lists import Layout
    from maskwatch.cameras.merging import Merged
    from storage.cameras import Camera

COLUMNS = ("name", "url", "timezone", "region", "enabled", "min_interval", "max_interval")
DETAILS = ("latitude", "longitude", "tags", "pixel_aspect", "rotation")


def print_cameras(
    cameras: Sequence["Camera"], form: Format, empty: str = "", more: Mapping[str, Mapping[str, Any]] | None = None
) -> None:
    """With passwords and tokens hidden. `more` holds each camera's cells for some last columns, by its name."""
    from collector.address import redact

    # A table for the terminal leaves out the details that no camera has.
    details = [n for n in DETAILS if form is not Format.table or any(getattr(c, n) is not None for c in cameras)]
    rows = (
        {name: getattr(camera, name) for name in (*COLUMNS, *details)}
        | {"url": camera.url and redact(camera.url), **(more[camera.name] if more else {})}
        for camera in cameras
    )
    print_rows([*COLUMNS, *details, *(next(iter(more.values())) if more else [])], rows, form, empty)


def report(merged: "Merged", *, dry_run: bool = False) -> None:
    from maskwatch.cameras.merging import Action

    for problem in merged.problems:
        note(f"maskwatch: {problem}")
    note_layouts(merged.layouts, always=dry_run)
    if shared := merged.shared_addresses:
        more = f", and {len(shared) - 1:,} more like them" if shared[1:] else ""
        note(f"{shared[0][0]!r} and {shared[0][1]!r} have the same address, so both count the same faces{more}.")
    for name in merged.names(Action.removed):
        note(f"{name} was removed, and stays so until `maskwatch cameras resume`.")
    if zones := Counter(merged.zones_from_positions.values()):
        note(f"Time zones from positions: {', '.join(f'{zone} ({count:,})' for zone, count in zones.most_common())}.")
    counts = Counter(merged.actions.values())
    left_out = f"; {counted(len(merged.problems), 'bad row')} left out" if merged.problems else ""
    note(
        f"{'Dry run, nothing was stored: ' if dry_run else ''}{counted(counts[Action.added], 'camera')} added, "
        f"{counts[Action.changed]:,} changed, {counts[Action.unchanged]:,} unchanged{left_out}."
    )
    note_missing_zones(merged.without_zone)


def note_layouts(layouts: Sequence["Layout"], *, always: bool = False) -> None:
    for layout in dict.fromkeys(layouts):
        if layout.guessed or always:
            found = ", ".join(f"{setting} from {column}" for setting, column in layout.columns)
            note(f"Read {found}. `cameras import --column SETTING=HEADING` chooses another.")
        if layout.unused:
            note(f"Columns that are not used: {', '.join(layout.unused)}.")


def note_missing_zones(cameras: int) -> None:
    if cameras:
        note(f"For {counted(cameras, 'camera')} with no time zone, days are UTC: run this again with --timezone ZONE.")


def zone_remark(camera: "Camera", from_position: bool) -> str:
    """A sentence on the zone of a camera that was just added or moved, if it needs one."""
    from scheduler.positions import zone_at

    if from_position:
        return f" Its time zone is {camera.timezone}, from its position."
    there = None if camera.latitude is None or camera.longitude is None else zone_at(camera.latitude, camera.longitude)
    if camera.timezone is None and there:
        return f" Its days stay UTC, since it has counts. `cameras edit NAME --timezone {there}` regroups them."
    if camera.timezone is None:
        return " It has no time zone, so its days are UTC. Set one with `maskwatch cameras edit NAME --timezone ZONE`."
    if there and there != camera.timezone:
        return f" Its position is in {there}, and its days stay in {camera.timezone}."
    return ""
