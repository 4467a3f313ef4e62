"""Prints rows on standard output, and notes and progress on standard error."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import partial
from typing import Annotated, Any

import typer

from maskwatch.tables.writing import Format as Format
from maskwatch.tables.writing import Row, as_text, by_column, convert_all
from maskwatch.tables.writing import counted as counted

# Without a terminal to draw a bar on, progress is logged as a line this often.
PROGRESS_LINE_SECONDS = 10

FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="excel is CSV that Excel reads as UTF-8.")
]


def print_rows(
    columns: Sequence[str], rows: Iterable[Row], form: Format, empty: str = "", styles: Mapping[str, str] | None = None
) -> None:
    """Only for tables: `empty` is shown when there are no rows, and `styles` maps columns to specs such as ".1%"."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # CSV and JSON are UTF-8 on every machine. A table keeps the terminal's encoding, and escapes what that lacks.
        sys.stdout.reconfigure(encoding=None if form is Format.table else "utf-8", errors="backslashreplace")
    if form is not Format.table:
        sys.stdout.writelines(as_text(columns, rows, form))
    elif lines := _table_lines(columns, rows, styles or {}):
        sys.stdout.writelines(lines)
    elif empty:
        note(empty)
    sys.stdout.flush()


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Shows a progress bar, and yields a function that advances it by a number of items."""
    if not sys.stderr.isatty():
        yield _log_progress(description, total)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda count: bar.advance(task, count)


@contextmanager
def countdown(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Shows the progress of work that other processes share, and yields a function that takes the items left."""
    with progress(description, total) as advance:
        shown = 0

        def show(left: int) -> None:
            nonlocal shown
            done = max(total - left, shown)
            advance(done - shown)
            shown = done

        yield show


def _log_progress(description: str, total: int | None) -> Callable[[int], None]:
    done, last_logged = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last_logged
        done += count
        if time.monotonic() - last_logged >= PROGRESS_LINE_SECONDS:
            last_logged = time.monotonic()
            note(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))

    return advance


def _table_lines(columns: Sequence[str], rows: Iterable[Row], styles: Mapping[str, str]) -> list[str]:
    """Aligns the columns without cutting them to the terminal's width. With no rows, it returns no heading either."""
    from rich.cells import cell_len

    cells_by_column = {name: [name] for name in columns}
    numeric = set()
    for piece in by_column(list(cells_by_column), rows):
        for (name, column), values in zip(cells_by_column.items(), piece, strict=True):
            # Most texts recur within a column, so keeping and padding each distinct one once saves time and memory.
            column += map(sys.intern, convert_all(partial(cell_text, styles.get(name)), values))
            if not {int, float}.isdisjoint(map(type, values)):
                numeric.add(name)
    for name, column in cells_by_column.items():
        widths = {text: len(text) if text.isascii() else cell_len(text) for text in set(column)}
        widest, pad = max(widths.values()), str.rjust if name in numeric else str.ljust
        padded = {text: pad(text, widest - width + len(text)) for text, width in widths.items()}
        column[:] = map(padded.__getitem__, column)
    lines = ["  ".join(cells).rstrip() + "\n" for cells in zip(*cells_by_column.values(), strict=True)]
    return lines if len(lines) > 1 else []


def cell_text(style: str | None, value: Any) -> str:
    if type(value) in (int, float):
        return format(value, style or ("" if type(value) is int else ".3f"))
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M %Z}".strip()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str):
        return str(value) if value.isprintable() else "".join(c if c.isprintable() else " " for c in value)
    return format(value, style or (".3f" if isinstance(value, float) else ""))
