"""Camera lists, read as people save them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from maskwatch.cameras.validation import validate
from maskwatch.errors import InputError
from maskwatch.tables.reading import Line, heading, read_sheets
from maskwatch.tables.writing import FORMULA_STARTS
from scheduler.days import zone_name
from scheduler.errors import SettingsError

MOST_CAMERAS = 100_000
# For each column, its headings from the most telling to the least.
HEADINGS = {
    "name": ("name", "cameraname", "camera", "webcam", "cam", "title", "cameraid", "id"),
    "url": ("url", "cameraurl", "streamurl", "imageurl", "webcamurl", "urls", "uri", "link", "address", "source"),
    "timezone": ("timezone", "ianatimezone", "timezoneiana", "tz", "zone"),
    "region": ("region", "state", "area"),
    "interval": ("interval", "intervals", "intervalsec", "intervalseconds"),
    "min_interval": ("mininterval",),
    "max_interval": ("maxinterval",),
    "enabled": ("enabled",),
}
_LIKE_AN_ADDRESS = re.compile(r"\S+\.\S+/\S*")
_REST_OF_AN_ADDRESS = re.compile(r"\S*[=&?/]\S*|-?[\d.]+|\S+\.(jpe?g|png|m3u8)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    where: str
    cells: dict[str, str]  # by column; an empty cell is left out, so it blanks nothing
    problem: str | None = None
    unused: tuple[str, ...] = ()  # the list's other headings


def read_list(path: Path) -> list[Entry]:
    sheets = read_sheets(path, MOST_CAMERAS)
    entries: list[Entry] = []
    for sheet, lines in sheets.items():
        if any(_is_url(cell) for line in lines for cell in line.cells) or len(sheets) == 1:
            entries += _entries(lines, f"{path.name}, {sheet}" if len(sheets) > 1 else path.name)
    if not entries:
        raise InputError(f"{path} lists no camera: each row needs a name and an address")
    return entries


def entry_for(url: str) -> Entry:
    return Entry("the command line", validate(url=url))


def _entries(lines: list[Line], source: str) -> Iterator[Entry]:
    lines = [line for line in lines if not _is_comment(line)]
    first = next((n for n, line in enumerate(lines) if any(map(_is_url, line.cells)) and _filled(line) > 1), len(lines))
    header = next((n for n, line in enumerate(lines[:first]) if _is_header(line)), None)
    if header is None:
        rows, unused = list(dropwhile(_is_title, lines)), tuple[str, ...]()
        columns, width = _guess_columns(rows, source)
    else:
        headings = lines[header].cells
        rows = [line for line in lines[header + 1 :] if line.cells != headings]
        columns, width = _columns(lines[header], rows), len(headings)
        unused = tuple(cell for at, cell in enumerate(headings) if cell and at not in columns.values())
    for line in rows:
        cells = {column: _unescaped(cell) for column, at in columns.items() if (cell := line.cell(at))}
        problem = None
        if any(line.cells[width:]):
            problem = "it has more cells than the other rows: put quotes around a value that holds the separator"
        elif "name" in columns and "name" not in cells:
            problem = "the name is missing"
        yield Entry(f"{source}, row {line.number}", cells, problem, unused)


def _columns(header: Line, rows: Sequence[Line]) -> dict[str, int]:
    headings = [heading(cell) for cell in header.cells]
    found = {column: [headings.index(name) for name in names if name in headings] for column, names in HEADINGS.items()}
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
    if columns.get("name") == url + 1 and any(_REST_OF_AN_ADDRESS.fullmatch(line.cell(url + 1)) for line in rows):
        raise InputError(
            f"{source}: cannot tell whether what follows each address belongs to it: "
            "put quotes around the addresses, or add a header row such as url,name"
        )
    return columns, max(columns.values()) + 1


def _is_header(line: Line) -> bool:
    return any(heading(cell) in HEADINGS["url"] for cell in line.cells)


def _is_comment(line: Line) -> bool:
    """A note, or an address that was switched off. `#1 Pier,https://...` is a camera."""
    return line.cell(0).startswith("#") and _filled(line) == 1


def _is_title(line: Line) -> bool:
    return _filled(line) == 1 and not any(_is_url(cell) or _LIKE_AN_ADDRESS.fullmatch(cell) for cell in line.cells)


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
