"""Dates and numbers as surveys and spreadsheets spell them."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from functools import lru_cache

from maskwatch.errors import InputError
from maskwatch.reports.query import DateOrder

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "\u2013", "\u2014", ".", "..", "*"})
TIME = r"(?:[T ,]+\d\d?:\d\d.*)?"
YEAR_FIRST = re.compile(rf"(\d{{4}})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?){TIME}|((?:19|20)\d\d)(\d\d)(\d\d)")
YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){TIME}")
MONTH_NAME = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# Spreadsheets count days from this one; the range is 1982 to 2064.
SERIAL_ORIGIN, SERIALS = date(1899, 12, 30), range(30_000, 60_000)
# Parsed cells are cached, because each place repeats the same dates and each value is looked at several times.
CACHED_CELLS = 50_000


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


@lru_cache(CACHED_CELLS)
def parse_number(cell: str) -> float | None:
    """A comma is read as a decimal mark, since no share is large enough to have a thousands separator."""
    text = cell.removeprefix("'").removesuffix("%").strip()
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


@lru_cache(CACHED_CELLS)
def looks_like_date(cell: str, *, serials: bool = False) -> bool:
    return any(parse_date(cell, order, serials=serials) for order in DateOrder)


@lru_cache(CACHED_CELLS)
def parse_date(cell: str, order: DateOrder, *, serials: bool = True) -> date | None:
    """The calendar day as written, whatever time or zone follows it. A month alone is its first day."""
    try:
        if serials and (value := parse_number(cell)) is not None and SERIALS.start <= value < SERIALS.stop:
            return SERIAL_ORIGIN + timedelta(int(value))
        if found := YEAR_FIRST.fullmatch(cell):
            year, month, day = [*map(int, filter(None, found.groups())), 1][:3]
            return date(year, month, day)
        if found := YEAR_LAST.fullmatch(cell):
            first, second, year = map(int, found.group(1, 3, 4))
            day, month = (first, second) if order is DateOrder.dmy else (second, first)
            return date(year + 2000 * (year < 100), month, day)
        return _parse_with_month_name(cell) if len(cell) < 50 and MONTH_NAME.search(cell) else None
    except (ValueError, OverflowError):
        return None


def find_date_order(cells: Mapping[int, str], stated: DateOrder | None) -> DateOrder:
    """Whether 01/02/2021 is in January or February, judged by the whole column, which is keyed by line."""
    ambiguous = {line: cell for line, cell in cells.items() if YEAR_LAST.fullmatch(cell)}
    if stated or not ambiguous:
        return stated or DateOrder.dmy
    distinct = set(ambiguous.values())
    readings = {order: [parse_date(cell, order) for cell in distinct] for order in DateOrder}
    day_first, month_first = readings[DateOrder.dmy], readings[DateOrder.mdy]
    if day_first.count(None) != month_first.count(None):
        return min(DateOrder, key=lambda order: readings[order].count(None))
    # Dates with dots, such as 01.02.2021, are written day first.
    if day_first == month_first or all("." in cell[:3] for cell in distinct):
        return DateOrder.dmy
    line, cell = next(item for item in ambiguous.items() if len({parse_date(item[1], o) for o in DateOrder}) > 1)
    raise InputError(f"line {line}: {cell} could be day or month first: give --date-order dmy or mdy")


def _parse_with_month_name(cell: str) -> date | None:
    from dateutil.parser import parse

    # The year 4 marks a cell that gave no year. It is a leap year, so that 29 February can be parsed.
    found = parse(cell, default=datetime(4, 1, 1), ignoretz=True).date()  # noqa: DTZ001
    return found if found.year > 4 else None
