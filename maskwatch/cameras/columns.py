"""Finds which column of a list holds which of a camera's settings, from its heading and its cells."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from collector.errors import AddressError
from maskwatch.cameras.cells import MISSING, is_url, plain_text, position_in
from maskwatch.cameras.validation import validate
from maskwatch.errors import InputError
from maskwatch.tables.reading import Line, heading
from scheduler.errors import SettingsError

# For each setting, the headings that settle it, best first, and those that count only if most cells fit the setting.
# Both are patterns for headings as `heading` spells them.
HEADINGS = {
    "url": ("url|cameraurl|streamurl|imageurl|webcamurl|urls|uri", "link|address|source"),
    "name": ("name|cameraname|camera|webcam|cam|title|cameraid|id", ""),
    "timezone": ("timezone|ianatimezone|timezoneiana|tz", "zone|.*timezone.*"),
    "region": ("region", "state|area"),
    "interval": ("interval|intervals|intervalsec|intervalseconds", ""),
    "min_interval": ("mininterval", ""),
    "max_interval": ("maxinterval", ""),
    "enabled": ("enabled", "(is)?active|inservice"),
    "latitude": ("latitude|lat", ".*latitud.*|.*lat|lat(deg|dd|wgs).*|(point)?y(coord.*)?|breite.*"),
    "longitude": ("longitude|lon|lng", ".*longitud.*|.*(lon|lng|long)|long?(deg|dd|wgs).*|(point)?x(coord.*)?|länge.*"),
    "position": ("", "(?!.*(lon|lng|long|longitude)lat|xy).*"),  # both numbers in one cell
    "tags": ("tags|tag", ""),
    "pixel_aspect": ("pixelaspect", ""),
    "rotation": ("", "rotation"),
}
SAMPLE = 2000  # rows that the columns are judged on

_HALVES = {"latitude", "longitude"}
_NOT_CURRENT = re.compile(r"\b(previous|prev|ago|reference|ref|old|last ?day|archived?|history|thumb\w*|icon|logo)\b")
_PICTURE = re.compile(r"\.(jpe?g|png)\b|snapshot|screenshot|image|picture|still|photo", re.IGNORECASE)
_STREAM = re.compile(r"\.m3u8|mjpe?g|^rtsp|stream|video|live", re.IGNORECASE)
_REST_OF_AN_ADDRESS = re.compile(r"\S*[=&?/]\S*|-?[\d.]+|\S+\.(jpe?g|png|m3u8)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    title: str  # as written; empty in a list with no header
    cells: list[str]  # those of the sampled rows, with missing values as ""

    def __str__(self) -> str:
        return repr(self.title) if self.title else f"column {self.index + 1}"

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def words(self) -> str:
        """The title in lower-case words: "currentImageURL" is "current image url"."""
        return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", self.title)).lower()

    def holds(self, setting: str) -> bool:
        """Whether most of the cells that are not empty fit the setting."""
        return 2 * sum(_fits(setting, cell) for cell in self.filled) > len(self.filled)


def columns_of(header: Line | None, rows: Sequence[Line]) -> list[Column]:
    sample = rows[:: len(rows) // SAMPLE + 1]
    width = len(header.cells) if header else max(len(line.cells) for line in rows)
    return [
        Column(at, header.cell(at) if header else "", ["" if r.cell(at) in MISSING else r.cell(at) for r in sample])
        for at in range(width)
    ]


def names_setting(title: str, setting: str) -> bool:
    return heading(title) in HEADINGS[setting][0].split("|")


def known_headings(line: Line) -> set[str]:
    """The settings that this line's cells would name if it were the header."""
    titles = [title for title in line.cells if heading(title)]
    known = {setting for setting in HEADINGS if any(names_setting(title, setting) for title in titles)}
    return known | ({"url"} if any(re.fullmatch(HEADINGS["url"][1], heading(title)) for title in titles) else set())


def assign_columns(columns: Sequence[Column], chosen: Mapping[str, str]) -> dict[str, Column]:
    """The column of each setting. `chosen` gives a setting's heading or column number, or "" to leave it out."""
    if unknown := chosen.keys() - HEADINGS.keys():
        raise InputError(f"--column takes {', '.join(HEADINGS)}, not {min(unknown)!r}")
    found = {setting: _chosen_column(columns, title) for setting, title in chosen.items() if title}

    def unassigned() -> list[Column]:
        return [column for column in columns if column not in found.values()]

    for setting in HEADINGS:
        if setting not in chosen and (column := _by_heading(setting, unassigned())):
            found[setting] = column
    if "position" in chosen:
        found = {setting: column for setting, column in found.items() if setting not in _HALVES or setting in chosen}
    has_header = any(column.title for column in columns)
    # The name comes last, since any text can be one.
    for setting, find in (("url", _address_column), ("timezone", _zone_column), ("name", _name_column)):
        if setting not in found and setting not in chosen and (has_header or setting != "name"):
            found |= {setting: column} if (column := find(unassigned())) else {}
    if not has_header and "url" in found and "name" not in chosen:
        found = _by_order(found, unassigned()) | found
    # Half a position is of no use, and two columns are less ambiguous than one that holds both numbers.
    for setting in ["position"] if found.keys() >= _HALVES else _HALVES:
        found.pop(setting, None)
    return found


def _chosen_column(columns: Sequence[Column], title: str) -> Column:
    alike = [c for c in columns if c.title == title] or [c for c in columns if heading(c.title) == heading(title) != ""]
    if found := alike or [column for column in columns if str(column.index + 1) == title]:
        return found[0]
    raise InputError(f"no column is named {title!r}; there are {', '.join(map(str, columns))}")


def _by_heading(setting: str, columns: Sequence[Column]) -> Column | None:
    sure, possible = HEADINGS[setting]
    # Addresses go to "url" alone, even under a heading such as "camera". If there are any, "url" takes nothing else.
    with_addresses = [column for column in columns if any(map(is_url, column.cells))]
    if setting == "url":
        columns, sure = (with_addresses, sure) if with_addresses else (columns, f"{sure}|{possible}")
        possible = ""
    else:
        columns = [column for column in columns if column not in with_addresses or not column.holds("url")]
    titled = [(title, column) for column in columns if (title := heading(column.title))]
    named = (column for name in sure.split("|") for title, column in titled if title == name)
    fitting = (column for title, column in titled if re.fullmatch(possible, title) and column.holds(setting))
    return next(named, None) or next(fitting, None)


def _address_column(columns: Sequence[Column]) -> Column | None:
    """Agencies list several addresses for a camera: its pages, its stream, and its current and earlier pictures."""

    def merit(column: Column) -> tuple[bool, bool, int, bool]:
        addresses = [cell for cell in column.cells if is_url(cell)]
        picture, stream = (bool(kind.search(f"{addresses[0]} {column.title}")) for kind in (_PICTURE, _STREAM))
        return not _NOT_CURRENT.search(column.words), picture or stream, len(set(addresses)), picture and not stream

    merits = {column.index: merit(column) for column in columns if any(map(is_url, column.cells))}
    best = [column for column in columns if merits and merits.get(column.index) == max(merits.values())]
    if any(column.cells != best[0].cells for column in best):
        first = best[0].title or best[0].index + 1
        raise InputError(f"{' and '.join(map(str, best))} hold addresses: choose one, as in --column url={first!r}")
    return best[0] if best else None


def _zone_column(columns: Sequence[Column]) -> Column | None:
    # A few zones are named like countries, such as Japan and GB, so those do not show a column of zones.
    zones = (c for c in columns if any(("/" in z or z.upper() == "UTC") and _fits("timezone", z) for z in set(c.cells)))
    return next(zones, None)


def _name_column(columns: Sequence[Column]) -> Column | None:
    """The best of the columns that mostly tell the rows apart. Without one, the addresses give the names."""

    def could_name(column: Column) -> bool:
        is_row_number = re.fullmatch(r"|index|unnamed\d*|row|[of]id|objectid", heading(column.title))
        is_other = any(is_url(cell) or position_in(cell) for cell in column.cells)
        return 2 * len(set(column.filled)) > len(column.cells) and not is_row_number and not is_other

    def merit(column: Column) -> tuple[bool, bool, bool, bool]:
        is_name, is_id = (bool(re.search(words, column.words)) for words in ("name|title|label", r"\b(id|number)\b"))
        is_unique = len(set(column.filled)) == len(column.cells)
        return is_unique and (is_name or is_id), is_name, any(map(str.isalpha, "".join(column.cells))), is_unique

    return max(filter(could_name, columns), key=merit, default=None)


def _by_order(found: Mapping[str, Column], others: Sequence[Column]) -> dict[str, Column]:
    """With no header, a row is an address alone, a name beside it, or name, address, zone and region."""
    after_zone = found["timezone"].index + 1 if "timezone" in found else None
    regions = [column for column in others if column.index == after_zone and column.filled]
    names = [column for column in others if 2 * len(column.filled) > len(column.cells) and column.index != after_zone]
    if len(names) > 1:
        raise InputError("cannot tell the columns apart: add a header row such as name,url,timezone,region")
    if names and names[0].index == found["url"].index + 1 and any(map(_REST_OF_AN_ADDRESS.fullmatch, names[0].filled)):
        raise InputError(
            "cannot tell whether what follows each address belongs to it: "
            "put quotes around the addresses, or add a header row such as url,name"
        )
    return {setting: fitting[0] for setting, fitting in (("name", names), ("region", regions)) if fitting}


def _fits(setting: str, cell: str) -> bool:
    if setting == "position":
        return bool(position_in(cell))
    if setting == "region":
        # A column named "state" may hold on and off, and one named "area" square metres.
        return not _fits("enabled", cell) and not re.fullmatch(r"\d+[.,]\d*[1-9]\d*", cell)
    if setting in ("latitude", "longitude") and re.fullmatch(r"-?\d+", cell):
        return False
    try:
        return bool(validate(**{setting: plain_text(setting, cell)}))
    except (AddressError, InputError, SettingsError):
        return False
