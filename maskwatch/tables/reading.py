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
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how xlsx and ods, and xls, begin: programs save text as .xls too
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
        raise InputError(f"{path} is a folder, not a table" if path.is_dir() else f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table")
    data = path.read_bytes()
    try:
        sheets = _workbook(data) if data.startswith(WORKBOOKS) else {path.name: _text(data, path)}
    except (CalamineError, csv.Error) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from None
    sheets = {name: kept for name, lines in sheets.items() if (kept := [line for line in lines if any(line.cells)])}
    if not sheets:
        raise InputError(f"{path} is empty")
    return sheets


def heading(cell: str) -> str:
    """A column's name without case, spaces or punctuation: "Time Zone" and "time_zone" are "timezone"."""
    return "".join(filter(str.isalnum, cell.casefold()))


def _workbook(data: bytes) -> dict[str, list[Line]]:
    def text(value: object) -> str:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()

    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    return {name: [Line(n, list(map(text, row))) for n, row in enumerate(rows, 1)] for name, rows in sheets.items()}


def _text(data: bytes, path: Path) -> list[Line]:
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None:
        raise InputError(f"{path} is not text in a known encoding: save it as CSV UTF-8 or as .xlsx")
    text = str(decoded)
    separator = max(SEPARATORS, key=lambda candidate: _fit(text[:SAMPLE], candidate))
    *lines, last = _split(f"{text}\n\n", separator)
    if last.cells:
        row = lines[-1].number + 1 if lines else 1
        raise InputError(f"{path}, row {row}: a quotation mark is never closed, which hides all the rows after it")
    return lines


def _split(text: str, separator: str) -> list[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many lines this separator cuts into the same number of cells, and into how many."""
    widths = Counter(len(line.cells) for line in _split(text, separator) if len(line.cells) > 1)
    return max(((lines, width) for width, lines in widths.items()), default=(0, 0))
