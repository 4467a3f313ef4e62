"""A program that prints a workbook's rows that are not empty, each as a JSON line: [sheet, row number, cells].

calamine allocates the whole rectangle between a sheet's outermost cells, and aborts the process when that fails, so
a file of 2 kB can ask for gigabytes. `workbooks` therefore runs this file as a child process, and watches its memory.
"""

import json
import sys

from python_calamine import CalamineError, CalamineWorkbook

UNREADABLE = 3  # the exit status for a damaged file, whose cause is then on standard error


def print_rows() -> None:
    with CalamineWorkbook.from_filelike(sys.stdin.buffer) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is None:
                continue
            # `iter_rows` yields the empty rows above the first cell, but not the empty columns to its left.
            margin = [""] * sheet.start[1]
            for number, row in enumerate(sheet.iter_rows(), 1):
                if row.count("") < len(row):
                    print(json.dumps([name, number, [*margin, *map(_text, row)]]))


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


if __name__ == "__main__":
    try:
        print_rows()
    except CalamineError as error:
        print(error, file=sys.stderr)
        sys.exit(UNREADABLE)
