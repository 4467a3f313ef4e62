"""CSV files and workbooks, as people save them, read into rows of text."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook

from maskwatch.errors import InputError

MAX_BYTES = 100_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"
SAMPLE = 200_000  # characters that the separator is judged on


@dataclass(frozen=True)
class Line:
    number: int  # as the user's editor or spreadsheet shows it
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_sheets(path: Path) -> dict[str, list[Line]]:
    """Each sheet's rows that are not empty, by sheet name. A text file is one sheet."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table")
    try:
        sheets = _workbook(path) if path.suffix.lower() in WORKBOOKS else {path.name: _text(path)}
    except (CalamineError, csv.Error) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from None
    sheets = {name: kept for name, lines in sheets.items() if (kept := [line for line in lines if any(line.cells)])}
    if not sheets:
        raise InputError(f"{path} is empty")
    return sheets


def heading(cell: str) -> str:
    """A column's name without case, spaces or punctuation: "Time Zone" and "time_zone" are "timezone"."""
    return "".join(filter(str.isalnum, cell.casefold()))


def _workbook(path: Path) -> dict[str, list[Line]]:
    def text(value: object) -> str:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()

    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    return {name: [Line(n, list(map(text, row))) for n, row in enumerate(rows, 1)] for name, rows in sheets.items()}


def _text(path: Path) -> list[Line]:
    decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None:
        raise InputError(f"{path} is not text in a known encoding: save it as CSV UTF-8 or as .xlsx")
    text = str(decoded)
    separator = max(SEPARATORS, key=lambda candidate: _fit(text[:SAMPLE], candidate))
    return _split(text, separator)


def _split(text: str, separator: str) -> list[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many lines this separator cuts into the same number of cells, and into how many."""
    widths = Counter(len(line.cells) for line in _split(text, separator) if len(line.cells) > 1)
    return max(((lines, width) for width, lines in widths.items()), default=(0, 0))
