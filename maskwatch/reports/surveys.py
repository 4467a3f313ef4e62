"""Reads a survey of mask use: any table of dates and shares, with its places in a column or side by side."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from maskwatch.errors import InputError
from maskwatch.reports.query import DateOrder, Unit
from maskwatch.reports.survey_cells import find_date_order, is_missing, looks_like_date, parse_date, parse_number
from maskwatch.tables.reading import Line, heading, read_sheets

# Known headings, best first, in lower case and without punctuation. COVIDcast's exports have time_value, value and
# geo_value, and IHME's have mask_use_mean.
DATE_HEADINGS = ("timevalue", "date", "datetime", "day", "surveydate", "week", "month", "time")
VALUE_HEADINGS = ("maskusemean", "value", "adjustedrate", "maskrate")
PLACE_HEADINGS = (
    "geovalue",
    "locationname",
    "location",
    "place",
    "entity",
    "country",
    "state",
    "region",
    "county",
    "city",
)
# Headings of columns that hold other numbers: sample sizes, errors, bounds of intervals and codes.
NOT_SHARES = re.compile(
    r"n|se|sd|moe|ci\d*|(row|location)?id|.*(fips|code)|index|unnamed\d*|year|month|week|wave|lag|base|count|weight|margin.*|std.*"
    r"|sample.*|.*(respondents|responses|error)|.*(lower|upper)(ci|bound|limit)?\d*|(rate|ci\d*)?(low|high|lo|hi)"
)
SUMMARY_ROWS = frozenset({"total", "totals", "grandtotal", "average", "mean", "sum", "overall"})
LINES_TO_FIRST_VALUE = 2000

Survey = dict[str, dict[date, float]]
"""Shares from 0 to 1, by place and day."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    lines: list[Line]
    date_column: int

    def cells(self, column: int) -> list[str]:
        return [line.cells[column] for line in self.lines]

    def find(self, wanted: Sequence[str]) -> list[int]:
        headings = list(map(heading, self.names))
        return [headings.index(name) for name in wanted if name in headings]


def read_survey(
    path: Path, column: str | None = None, unit: Unit | None = None, order: DateOrder | None = None
) -> Survey:
    """Several values for one place and day are averaged; where there is an `issue` column, the latest issue wins."""
    tables = [table for lines in read_sheets(path).values() if (table := _find_table(lines))]
    try:
        if not tables:
            raise InputError("no row holds a date and a number")
        if len(tables) > 1:
            raise InputError("several sheets hold dates and numbers: save the one to use as a file of its own")
        return _read_shares(tables[0], column, unit, order)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _find_table(lines: list[Line]) -> Table | None:
    """Finds the first line that holds a date and a number. The last line of words before it gives the headings."""
    width = max(len(line.cells) for line in lines)
    for line in lines:
        line.cells.extend([""] * (width - len(line.cells)))
    names, start = [""] * width, 0
    for at, line in enumerate(lines[:LINES_TO_FIRST_VALUE]):
        ranks = [
            DATE_HEADINGS.index(name) if name in DATE_HEADINGS else len(DATE_HEADINGS) for name in map(heading, names)
        ]
        dates = [c for c, cell in enumerate(line.cells) if looks_like_date(cell, serials=ranks[c] < len(DATE_HEADINGS))]
        if dates and any(parse_number(cell) is not None for c, cell in enumerate(line.cells) if c not in dates):
            return Table(names, lines[start if any(names) else at :], min(dates, key=ranks.__getitem__))
        # A row of units, such as "%", lies under the headings and leaves the date's column empty.
        is_units = any(rank < len(DATE_HEADINGS) and not cell for rank, cell in zip(ranks, line.cells, strict=True))
        is_words = not dates and all(parse_number(cell) is None for cell in line.cells)
        if is_words and sum(map(bool, line.cells)) >= 2 and not is_units:
            names, start = line.cells, at + 1
    return None


def _read_shares(table: Table, column: str | None, unit: Unit | None, order: DateOrder | None) -> Survey:
    table = Table(table.names, [line for line in table.lines if _is_data(line, table.date_column)], table.date_column)
    order = find_date_order({line.number: line.cells[table.date_column] for line in table.lines}, order)
    values = _value_columns(table, column)
    scale = _scale(table, values, unit)
    issues = table.find(["issue"])
    places = _place_columns(table, values, issues)
    spellings: dict[str, str] = {}

    @cache
    def spelling(place: str) -> str:
        """A place keeps its first spelling, so that "NY", "ny" and "NY." are not three short series."""
        return spellings.setdefault(unicodedata.normalize("NFKC", place).casefold().rstrip("."), place)

    # For each place and day: the latest issue, and the sum and the number of that issue's values.
    latest: dict[tuple[str, date], tuple[date, float, int]] = {}
    for line in table.lines:
        for c in (c for c in values if not is_missing(line.cells[c])):
            day, value = parse_date(line.cells[table.date_column], order), parse_number(line.cells[c])
            if day is None:
                raise InputError(f"line {line.number}: {line.cells[table.date_column]!r} is not a date")
            if value is None or not 0 <= value <= scale:
                raise InputError(f"line {line.number}: {line.cells[c]!r} is not a number from 0 to {scale}")
            parts = [line.cells[p] for p in places] + [table.names[c]] * (len(values) > 1 or not places)
            key = spelling(", ".join(filter(None, parts)) or "survey"), day
            issue = (issues and parse_date(line.cells[issues[0]], order)) or date.min
            newest, total, count = latest.get(key, (issue, 0, 0))
            if issue >= newest:
                latest[key] = (issue, total + value, count + 1) if issue == newest else (issue, value, 1)
    survey: Survey = defaultdict(dict)
    for (place, day), (_, total, count) in latest.items():
        survey[place][day] = total / count / scale
    return {place: dict(sorted(survey[place].items())) for place in sorted(survey)}


def _is_data(line: Line, dates: int) -> bool:
    """False for a footnote, a row of totals or a repeated row of headings."""
    if looks_like_date(line.cells[dates], serials=True):
        return True
    return heading(next(filter(None, line.cells))) not in SUMMARY_ROWS and any(
        parse_number(c) is not None for c in line.cells
    )


def _value_columns(table: Table, column: str | None) -> list[int]:
    if named := table.find([heading(column)] if column else VALUE_HEADINGS):
        return named[:1]
    if column:
        raise InputError(f"no column is named {column!r}; there are {', '.join(filter(None, table.names))}")
    numeric = [
        c
        for c, name in enumerate(table.names)
        if c != table.date_column
        and (name or not any(table.names))
        and not NOT_SHARES.fullmatch(heading(name))
        and heading(name) not in PLACE_HEADINGS
        and _holds_shares(table.cells(c))
    ]
    if not numeric:
        raise InputError("no column holds shares from 0 to 1 or 0 to 100: name one with --column")
    if len(numeric) > 1 and not any(table.names):
        raise InputError("several columns hold numbers, and none has a name: add a row of headings")
    return [c for c in numeric if "mask" in heading(table.names[c])] or numeric


def _holds_shares(cells: list[str]) -> bool:
    numbers = [parse_number(cell) for cell in cells if not is_missing(cell)]
    return bool(numbers) and 2 * sum(value is not None and 0 <= value <= 100 for value in numbers) >= len(numbers)


def _scale(table: Table, values: list[int], unit: Unit | None) -> int:
    """What the file writes for everyone: 100 for percentages, or 1 for fractions."""
    if unit:
        return 100 if unit is Unit.percent else 1
    cells = [cell for c in values for cell in table.cells(c)]
    found = [value for cell in cells if (value := parse_number(cell))]
    above = sum(value > 1 for value in found)
    if 2 * above > len(found) or sum(cell.endswith("%") for cell in cells) >= max(len(found), 1):
        return 100
    # A spreadsheet's cell that shows 85% holds 0.85, so a heading that says percent settles nothing.
    if above or any(re.search("%|percent|pct", table.names[c], re.IGNORECASE) for c in values):
        raise InputError("the values could be percentages or fractions: give --unit percent or fraction")
    return 1


def _place_columns(table: Table, values: list[int], issues: list[int]) -> list[int]:
    """The known place columns, and any other words or recurring codes that tell apart rows of one date."""
    known = [c for c in table.find(PLACE_HEADINGS) if c not in values]
    chosen = [c for c in known if len(set(table.cells(c))) > 1] or known[:1]

    def distinct(columns: list[int]) -> int:
        return len({tuple(line.cells[c] for c in (table.date_column, *issues, *columns)) for line in table.lines})

    for c in (c for c in range(len(table.names)) if c not in values):
        if distinct(chosen) == len(table.lines):
            break
        cells = set(table.cells(c))
        words = all(parse_number(cell) is None and not looks_like_date(cell) for cell in cells)
        codes = all(map(str.isdigit, cells)) and 2 * len(cells) <= len(table.lines)
        if (words or codes) and distinct([*chosen, c]) > distinct(chosen):
            chosen.append(c)
    return chosen
