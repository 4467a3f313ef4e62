"""Camera lists, read as people save them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from maskwatch.cameras.cells import MISSING, is_url, plain_text, position_in
from maskwatch.cameras.columns import assign_columns, columns_of, known_headings, names_setting
from maskwatch.cameras.validation import validate
from maskwatch.errors import InputError
from maskwatch.tables.reading import HEADING_ROWS, Line, heading, read_sheets

MOST_CAMERAS = 100_000
_LIKE_AN_ADDRESS = re.compile(r"\S+\.\S+/\S*")
_LIKE_A_HEADING = re.compile(r"[^./]+|.*\s.*")
_FREE_TEXT = ("name", "region", "tags")


@dataclass(frozen=True)
class Layout:
    """How the columns of a list, or of one of its sheets, were understood."""

    columns: tuple[tuple[str, str], ...] = ()  # each setting, and its column as a message names it
    unused: tuple[str, ...] = ()  # the other headings
    guessed: bool = False  # whether a column was taken for a setting that its heading does not name


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of a list."""

    where: str  # the file and row, for messages
    cells: dict[str, str]  # arguments for `validate`; an empty cell is left out, so it clears nothing
    problem: str | None = None
    layout: Layout = Layout()


def read_list(path: Path, chosen: Mapping[str, str] | None = None) -> list[Entry]:
    """`chosen` gives the heading or number of a setting's column, where the user has stated it."""
    sheets = read_sheets(path, MOST_CAMERAS)
    # A workbook may also have sheets of notes.
    listing = {name: lines for name, lines in sheets.items() if any(map(_has_address, lines))}
    listing = listing or {name: lines for name, lines in sheets.items() if _find_header(lines, chosen or {})}
    entries: list[Entry] = []
    for sheet, lines in listing.items():
        source = f"{path.name}, {sheet}" if len(sheets) > 1 else path.name
        try:
            entries += _entries([line for line in lines if not _is_comment(line)], source, chosen or {})
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    if not entries:
        raise InputError(
            f"{path} lists no camera: each row needs an address such as https://example.org/now.jpg, "
            "or a camera's name under a header such as name,region"
        )
    return entries


def entry_for(url: str) -> Entry:
    return Entry("the command line", validate(url=url))


def parse_choices(options: Sequence[str]) -> dict[str, str]:
    """Reads `--column` options into the `chosen` of `read_list`."""
    parts = [option.partition("=") for option in options]
    if not all(equals for _, equals, _ in parts):
        raise InputError('write --column as SETTING=HEADING, such as --column url="Screenshot Address"')
    return {setting.strip().lower(): title.strip() for setting, _, title in parts}


def _entries(lines: list[Line], source: str, chosen: Mapping[str, str]) -> Iterator[Entry]:
    if header := _find_header(lines, chosen):
        rows = [line for line in lines if line.number > header.number and line.cells != header.cells]
    else:
        rows = list(dropwhile(_is_title, lines))
    if not rows:
        return
    columns = columns_of(header, rows)
    found = assign_columns(columns, chosen)
    places = {setting: column.index for setting, column in found.items()}
    if "url" not in places and not ("name" in places and len(places) > 1):
        return
    layout = Layout(
        tuple((setting, str(column)) for setting, column in found.items()),
        tuple(column.title for column in columns if column.title and column.index not in places.values()),
        any(column.title and not names_setting(column.title, setting) for setting, column in found.items()),
    )
    # Columns that the user has not chosen may exist in a list with no header too.
    width = len(columns) if header or chosen else max(places.values()) + 1
    # R writes a missing value as NA. Among names and regions it could be a code, unless other columns show R's hand.
    from_r = any("NA" in column.cells for setting, column in found.items() if setting not in _FREE_TEXT)
    missing = {"", *MISSING, *(["NA"] if from_r else [])}
    # pandas writes a column of whole numbers with a gap in it as 17.0.
    floats = [s for s in _FREE_TEXT if s in found and all(re.fullmatch(r"\d+\.0", c) for c in found[s].filled)]
    for line in rows:
        cells = {s: plain_text(s, cell) for s, at in places.items() if (cell := line.cell(at)) not in missing}
        cells |= {setting: cells[setting].removesuffix(".0") for setting in floats if setting in cells}
        problem = _combine(cells)
        if any(line.cells[width:]):
            problem = "it has more cells than the other rows: put quotes around a value that holds the separator"
        elif "name" in places and "name" not in cells:
            problem = "the name is missing"
        yield Entry(f"{source}, row {line.number}", cells, problem, layout)


def _combine(cells: dict[str, str]) -> str | None:
    """Turns the cells that are no settings by themselves into settings. Returns what is wrong with them."""
    if position := cells.pop("position", None):
        if not (both := position_in(position)):
            return f"{position!r} is not a position, such as POINT (-73.98 40.75) or 40.75, -73.98"
        cells |= both
    # Agencies write 0, 0 for a position that they do not know.
    if not any(cells.get(setting, "?").strip("0.,") for setting in ("latitude", "longitude")):
        del cells["latitude"], cells["longitude"]
    if bounds := [cells.pop(bound) for bound in ("min_interval", "max_interval") if bound in cells]:
        if len(bounds) == 1:
            return "min_interval and max_interval go together"
        cells["interval"] = "-".join(bounds)
    return None


def _find_header(lines: Sequence[Line], chosen: Mapping[str, str]) -> Line | None:
    """Of the lines before the first camera, the fullest that has known headings, or words above the addresses."""
    first = next((line for line in lines if _has_address(line) and _filled(line) > 1), None)
    before = [line for line in lines[:HEADING_ROWS] if not (first and line.number >= first.number)]
    above = [at for at, cell in enumerate(first.cells) if is_url(cell)] if first else []
    titles = {heading(title) for title in chosen.values() if not title.isdigit()} - {""}

    def known(line: Line) -> int:
        settings, stated = known_headings(line), len(titles & set(map(heading, line.cells)))
        return len(settings) + 2 * stated if stated or "url" in settings or len(settings) > 1 else 0

    def is_worded(line: Line) -> bool:
        return _filled(line) > 1 and any(_LIKE_A_HEADING.fullmatch(line.cell(at)) for at in above)

    headers = (line for line in before if known(line) or is_worded(line))
    return max(headers, key=lambda line: (known(line) > 1, _filled(line), known(line)), default=None)


def _has_address(line: Line) -> bool:
    return any(map(is_url, line.cells))


def _is_comment(line: Line) -> bool:
    """A note, or an address that was switched off. `#1 Pier,https://...` is a camera."""
    return line.cell(0).startswith("#") and _filled(line) == 1


def _is_title(line: Line) -> bool:
    return _filled(line) == 1 and not any(is_url(cell) or _LIKE_AN_ADDRESS.fullmatch(cell) for cell in line.cells)


def _filled(line: Line) -> int:
    return len(line.cells) - line.cells.count("")
