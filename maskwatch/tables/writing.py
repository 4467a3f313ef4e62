"""Rows as CSV or JSON text, piece by piece, so that an export of any length takes flat memory."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from enum import StrEnum
from itertools import islice
from operator import itemgetter
from typing import Any

Row = Mapping[str, Any]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PLAIN = {int, float, type(None)}
# Equal values of these types are always written alike, unlike two equal times in different zones.
RECURRING = {str, bool, date, type(None)}


class Format(StrEnum):
    table = "table"
    csv = "csv"
    excel = "excel"
    json = "json"


def as_text(columns: Sequence[str], rows: Iterable[Row], form: Format) -> Iterator[str]:
    """Excel takes CSV for UTF-8 only after a byte-order mark, which other programs take for part of the first name."""
    if form is Format.excel:
        yield "\N{BYTE ORDER MARK}"
    yield from (as_json if form is Format.json else as_csv)(columns, rows)


def as_csv(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    yield _csv_text([map(_cell, columns)])
    for piece in by_column(columns, rows):
        cells = (values if set(map(type, values)) <= PLAIN else convert_all(_cell, values) for values in piece)
        yield _csv_text(zip(*cells, strict=True))


def as_json(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    encode = json.JSONEncoder(default=iso, allow_nan=False).encode
    yield "["
    for number, row in enumerate(rows):
        yield ("," if number else "") + "\n" + encode({column: row[column] for column in columns})
    yield "\n]\n"


def by_column(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[list[list[Any]]]:
    """A thousand rows at a time, as a list for each column. Long outputs are much quicker to format that way."""
    remaining = iter(rows)
    while piece := list(islice(remaining, 1000)):
        yield [list(map(itemgetter(name), piece)) for name in columns]


def convert_all(convert: Callable[[Any], Any], values: list[Any]) -> Iterator[Any]:
    """Converts each different value once, where values recur."""
    if not set(map(type, values)) <= RECURRING:
        return map(convert, values)
    return map({value: convert(value) for value in set(values)}.get, values)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def iso(moment: date) -> str:
    return moment.isoformat(timespec="seconds") if isinstance(moment, datetime) else moment.isoformat()


def _csv_text(lines: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        return "'" + value if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    return iso(value) if isinstance(value, date) else value
