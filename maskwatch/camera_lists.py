"""Camera lists: reading them as people save them, and merging them into a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from collector.address import redact
from collector.errors import AddressError
from maskwatch.cameras import Values, checked, insert, name_for
from maskwatch.errors import InputError
from maskwatch.rows import FORMULA_STARTS
from maskwatch.tables import Line, heading, read_sheets
from scheduler.days import zone_name
from scheduler.errors import SettingsError
from scheduler.recounting import catch_up
from scheduler.study import Study
from storage import cameras
from storage.database import Record

MOST_CAMERAS = 100_000
# For each column, its headings from the most telling to the least.
HEADINGS = {
    "name": ("name", "cameraname", "camera", "webcam", "cam", "title", "cameraid", "id"),
    "url": ("url", "cameraurl", "streamurl", "imageurl", "webcamurl", "urls", "uri", "link", "address", "source"),
    "timezone": ("timezone", "ianatimezone", "tz", "zone"),
    "region": ("region", "state", "area"),
    "interval": ("interval",),
    "min_interval": ("mininterval",),
    "max_interval": ("maxinterval",),
}


@dataclass(frozen=True)
class Entry:
    where: str
    cells: dict[str, str]  # by column; an empty cell is left out, so it blanks nothing
    problem: str | None = None


@dataclass
class Merged:
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    without_zone: int = 0
    removed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_list(path: Path) -> list[Entry]:
    sheets = read_sheets(path)
    entries: list[Entry] = []
    for sheet, lines in sheets.items():
        if any(_is_url(cell) for line in lines for cell in line.cells) or len(sheets) == 1:
            entries += _entries(lines, f"{path.name}, {sheet}" if len(sheets) > 1 else path.name)
    if not entries:
        raise InputError(f"{path} lists no camera: each row needs a name and an address")
    if len(entries) > MOST_CAMERAS:
        raise InputError(f"{path} is over the limit of {MOST_CAMERAS:,} cameras in a list")
    return entries


def entry_for(url: str) -> Entry:
    return Entry("the command line", checked(url=url))


def merge(study: Study, entries: Sequence[Entry], timezone: str | None = None) -> Merged:
    """Add new cameras and update known ones. A bad row is named, and stops no other.

    `timezone` is for the cameras that would otherwise have none.
    """
    timezone = timezone and zone_name(timezone)
    merged, seen, new = Merged(), dict[str, Values](), []
    with study.database.write() as connection:
        known = {camera.name: camera for camera in cameras.every(connection)}
        names = {camera.url: name for name, camera in known.items()}
        taken = {*known, *(entry.cells.get("name", "") for entry in entries)}
        for entry in entries:
            try:
                values = _values(entry, known)
                if "name" not in values:
                    values["name"] = names.setdefault(values["url"], name_for(values["url"], taken))
                    taken.add(values["name"])
                if seen.setdefault(values["name"], values) != values:
                    raise InputError(f"{values['name']!r} is in an earlier row with other values")
            except (AddressError, InputError, SettingsError) as error:
                merged.problems.append(f"{entry.where}: {error}")
        for name, values in seen.items():
            camera = known.get(name)
            if not (values.get("timezone") or (camera and camera.timezone)):
                values["timezone"] = timezone
                merged.without_zone += not timezone
            if camera is None:
                new.append(values)
            elif camera.removed_at:
                merged.removed.append(name)
            elif any(getattr(camera, column) != value for column, value in values.items()):
                cameras.change(connection, camera.id, values | ({"enabled": True} if camera.url is None else {}))
                merged.changed += 1
            else:
                merged.unchanged += 1
        insert(connection, new)
    merged.added = len(new)
    catch_up(study)
    return merged


def _values(entry: Entry, known: dict[str, Record]) -> Values:
    if entry.problem:
        raise InputError(entry.problem)
    cells = dict(entry.cells)
    if bounds := [cells.pop(bound) for bound in ("min_interval", "max_interval") if bound in cells]:
        if len(bounds) == 1:
            raise InputError("min_interval and max_interval go together")
        cells["interval"] = "-".join(bound.removesuffix(".0") for bound in bounds)
    camera = known.get(cells.get("name", ""))
    if camera and camera.url and cells.get("url") == redact(camera.url):  # our own export, with its password hidden
        cells["url"] = camera.url
    if "url" not in cells:
        raise InputError("the address is missing")
    return checked(**cells)


def _entries(lines: list[Line], source: str) -> Iterator[Entry]:
    first = next((n for n, line in enumerate(lines) if any(map(_is_url, line.cells)) and _filled(line) > 1), len(lines))
    header = next((n for n, line in enumerate(lines[:first]) if _columns(line, lines[n + 1 :])), None)
    if header is None:
        # Rows before the first address are titles if they are a single cell.
        rows = [
            line for n, line in enumerate(lines) if n >= first or _filled(line) > 1 or any(map(_is_url, line.cells))
        ]
        columns, width = _guess_columns(rows, source)
    else:
        rows = [line for line in lines[header + 1 :] if line.cells != lines[header].cells]
        columns, width = _columns(lines[header], rows), len(lines[header].cells)
    for line in rows:
        cells = {column: _unescaped(line.cell(at)) for column, at in columns.items() if line.cell(at)}
        problem = None
        if any(line.cells[width:]):
            problem = "it has more cells than the other rows: put quotes around a value that holds the separator"
        elif "name" in columns and "name" not in cells:
            problem = "the name is missing"
        yield Entry(f"{source}, row {line.number}", cells, problem)


def _columns(header: Line, rows: Sequence[Line]) -> dict[str, int]:
    """Empty unless this line is a header."""
    headings = [heading(cell) for cell in header.cells]
    found = {column: [headings.index(name) for name in names if name in headings] for column, names in HEADINGS.items()}
    if not found["url"]:
        return {}
    found["url"].sort(key=lambda at: not any(_is_url(line.cell(at)) for line in rows))
    columns = {column: places[0] for column, places in found.items() if places}
    others = [at for at, name in enumerate(headings) if name and at not in columns.values()]
    return columns if "name" in columns or not others else columns | {"name": others[0]}


def _guess_columns(rows: Sequence[Line], source: str) -> tuple[dict[str, int], int]:
    """With no header: addresses alone, a name beside each, or name, address, zone and region."""
    places = Counter(at for line in rows for at, cell in enumerate(line.cells) if _is_url(cell))
    if not places:
        raise InputError(f"{source} lists no camera: no cell holds an address such as https://example.org/now.jpg")
    url = places.most_common(1)[0][0]
    filled = Counter(at for line in rows for at, cell in enumerate(line.cells) if cell and at != url)
    zones = [at for at in filled if at > url and any(_is_zone(line.cell(at)) for line in rows)]
    others = sorted(at for at, count in filled.items() if at not in zones and count > len(rows) / 2)
    columns = {"url": url} | dict(zip(("timezone",), zones, strict=False))
    if others:
        columns["name"] = others.pop(0)
    if zones and filled[zones[0] + 1]:
        columns["region"] = zones[0] + 1
    if set(others) - set(columns.values()):
        raise InputError(f"{source}: cannot tell the columns apart: add a header row such as name,url,timezone,region")
    return columns, max(columns.values()) + 1


def _is_url(cell: str) -> bool:
    return cell.partition("://")[0].isalpha() and "://" in cell


def _is_zone(cell: str) -> bool:
    try:
        return bool(cell and zone_name(cell))
    except SettingsError:
        return False


def _filled(line: Line) -> int:
    return sum(map(bool, line.cells))


def _unescaped(cell: str) -> str:
    """Our CSV puts an apostrophe before what a spreadsheet would run."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell
