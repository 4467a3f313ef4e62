"""Reads the rows of a CSV or TSV file one by one, whatever its separator and encoding."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import charset_normalizer

from maskwatch.errors import InputError

SEPARATORS = ",;\t|"
SAMPLE = 100_000  # characters that the separator is judged on; a wrong one must not trip the limit on a field
MAX_LINES = 2_000_000  # blank ones included; a spreadsheet has at most 1,048,576
MAX_ROW_CHARACTERS = 1_000_000


def text_rows(path: Path) -> Iterator[tuple[str, int, list[str]]]:
    """The file's name, the number and the cells of each row that is not empty."""
    try:
        with path.open(encoding=_encoding(path), newline="") as file:
            sample = file.read(SAMPLE)
            file.seek(0)
            yield from _rows(file, max(SEPARATORS, key=lambda separator: _fit(sample, separator)), path)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from None
    except MemoryError:
        raise InputError(f"{path} is too large for this machine's memory") from None


def _encoding(path: Path) -> str:
    found = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if found is None:
        raise InputError(f"{path} is not text in a known encoding: save it as CSV UTF-8 or as .xlsx")
    return "utf_8_sig" if found.encoding == "utf_8" else found.encoding


def _rows(file: TextIO, separator: str, path: Path) -> Iterator[tuple[str, int, list[str]]]:
    row_length = row_end = 0

    def lines() -> Iterator[str]:
        nonlocal row_length
        for _ in range(MAX_LINES):
            if not (line := file.readline(MAX_ROW_CHARACTERS + 1)):
                # The reader has asked for more while in a row, which it does only inside quotation marks.
                if row_length:
                    raise InputError(
                        f"{path}, row {row_end + 1}: a quotation mark is never closed, "
                        "which hides all the rows after it"
                    )
                return
            if (row_length := row_length + len(line)) > MAX_ROW_CHARACTERS:
                raise InputError(f"{path}, row {row_end + 1} is over the limit of {MAX_ROW_CHARACTERS:,} characters")
            yield line
        raise InputError(f"{path} is over the limit of {MAX_LINES:,} lines, blank ones included")

    name, reader = path.name, csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        row_length, row_end = 0, reader.line_num
        if any(cells):
            yield name, row_end, cells


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many lines this separator cuts into the same number of cells, and into how many."""
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((lines, width) for width, lines in widths.items()), default=(0, 0))
