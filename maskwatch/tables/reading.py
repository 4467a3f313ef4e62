"""CSV files and workbooks, as people save them, read into rows of text within fixed limits."""

import sys
from dataclasses import dataclass
from pathlib import Path

from maskwatch.errors import InputError
from maskwatch.tables.text import text_rows
from maskwatch.tables.workbooks import SIGNATURES, workbook_rows

MAX_BYTES = 100_000_000
MAX_ROWS = 500_000
HEADING_ROWS = 100  # allowed above a limit, for titles, headings and notes
MAX_MEMORY = 250_000_000
# Estimates in bytes. A row's includes what its caller will build from it, and a text's its place in a dict.
ROW_MEMORY, CELL_MEMORY, TEXT_MEMORY = 400, 8, 40


@dataclass(frozen=True, slots=True)
class Line:
    number: int  # as the user's editor or spreadsheet shows it
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_sheets(path: Path, max_rows: int = MAX_ROWS) -> dict[str, list[Line]]:
    """Each sheet's rows that are not empty, by sheet name. A text file is one sheet."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a table" if path.is_dir() else f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table")
    # The content decides, since programs also save text with the ending .xls.
    with path.open("rb") as file:
        read = workbook_rows if file.read(4).startswith(SIGNATURES) else text_rows
    sheets: dict[str, list[Line]] = {}
    texts = _Texts()
    rows = width = 0
    for sheet, number, typed in read(path):
        if not any(cells := list(map(texts.__getitem__, typed))):
            continue
        sheets.setdefault(sheet, []).append(Line(number, cells))
        # Every row counts as wide as the widest, since a caller may pad it.
        rows, width = rows + 1, max(width, len(cells))
        if rows > max_rows + HEADING_ROWS:
            raise InputError(f"{path} is over the limit of {max_rows:,} rows")
        if rows * (ROW_MEMORY + width * CELL_MEMORY) + texts.memory > MAX_MEMORY:
            raise InputError(
                f"{path} is too large: its first {rows:,} rows of {width:,} columns reach the limit of "
                f"{MAX_MEMORY // 10**6} MB of memory, so keep only the rows and columns that you need"
            )
    if not sheets:
        raise InputError(f"{path} is empty")
    return sheets


def heading(cell: str) -> str:
    """A column's name without case, spaces or punctuation: "Time Zone" and "time_zone" are "timezone"."""
    return "".join(filter(str.isalnum, cell.casefold()))


class _Texts(dict[str, str]):
    """Maps a cell to its text without surrounding space. Most of a table's values recur, and each is held once."""

    memory = 0

    def __missing__(self, cell: str) -> str:
        text = self[cell] = cell.strip()
        self.memory += TEXT_MEMORY + sys.getsizeof(cell) * (1 if text is cell else 2)
        return text
