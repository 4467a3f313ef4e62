"""A list's cells as spreadsheets, pandas, R and open-data portals write them."""

import re

from maskwatch.tables.writing import FORMULA_STARTS

# R's "NA" is also a region's code, so the reader of the whole list decides about it.
MISSING = frozenset({"nan", "NaN", "NaT", "None", "NULL", "null", "<NA>", "#N/A", "N/A", "n/a", "\\N"})

_ADDRESS = r"(?P<url>[a-z]+://[^\s\"]+)"
_WRAPPED_ADDRESSES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf'=HYPERLINK\("{_ADDRESS}"(?:[,;].*)?\)',
        rf"<{_ADDRESS}>",
        rf"[^:]*\s\({_ADDRESS}\)",  # Socrata's link with a description
    )
]
_WKT_POINT = re.compile(r"(?:SRID=4326;)?POINT\s*\(\s*(?P<longitude>\S+)\s+(?P<latitude>[^\s)]+)\s*\)", re.IGNORECASE)
_PAIR = re.compile(r"\(?(?P<latitude>-?\d{1,3}\.\d+)°?\s*[,;]\s*(?P<longitude>-?\d{1,3}\.\d+)°?\)?")


def is_url(cell: str) -> bool:
    return "://" in cell and address_in(cell).partition("://")[0].isalpha()


def address_in(cell: str) -> str:
    """The address inside a link's wrapping, or else the cell itself."""
    if cell.endswith((")", ">")):
        return next((match["url"] for form in _WRAPPED_ADDRESSES if (match := form.fullmatch(cell))), cell)
    return cell


def position_in(cell: str) -> dict[str, str] | None:
    """The latitude and longitude of `POINT (-73.98 40.75)` or `(40.75, -73.98)`."""
    match = _WKT_POINT.fullmatch(cell) or _PAIR.fullmatch(cell)
    return match.groupdict() if match else None


def plain_text(setting: str, cell: str) -> str:
    """The cell as a user would type it in a command."""
    # Our own CSV puts an apostrophe before text that a spreadsheet would run as a formula.
    if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS):
        cell = cell[1:]
    if setting == "url":
        return address_in(cell)
    if setting == "tags" and cell[0] + cell[-1] in ("[]", "{}"):
        return ",".join(tag.strip(" '\"") for tag in re.split(r",|(?<=') (?=')", cell[1:-1]))
    if setting.endswith("interval") and (clock := re.fullmatch(r"(?:0 days )?(\d\d?):(\d\d):(\d\d)", cell)):
        return str(int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3]))
    return cell
