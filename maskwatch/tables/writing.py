"""Rows as CSV or JSON text, piece by piece, so that an export of any length takes flat memory."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from enum import StrEnum
from itertools import islice
from typing import Any

Row = Mapping[str, Any]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PLAIN = (int, float, type(None))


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
    lines = ([value if type(value := row[name]) in PLAIN else _cell(value) for name in columns] for row in rows)
    piece: list[Sequence[Any]] = [[_cell(column) for column in columns]]
    while piece:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(piece)
        yield text.getvalue()
        piece = list(islice(lines, 1000))


def as_json(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    encode = json.JSONEncoder(default=iso, allow_nan=False).encode
    yield "["
    for number, row in enumerate(rows):
        yield ("," if number else "") + "\n" + encode({column: row[column] for column in columns})
    yield "\n]\n"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def iso(moment: date) -> str:
    return moment.isoformat(timespec="seconds") if isinstance(moment, datetime) else moment.isoformat()


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        return "'" + value if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    return iso(value) if isinstance(value, date) else value
