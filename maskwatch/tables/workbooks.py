"""Reads the rows of an xlsx, xls or ods file in a child process, which is stopped if it takes too much."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from maskwatch.errors import InputError
from maskwatch.tables import workbook_child

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # the first bytes of xlsx and ods, and of xls
MAX_MEMORY = 300_000_000
MAX_CPU_SECONDS = 15


def workbook_rows(path: Path) -> Iterator[tuple[str, int, list[str]]]:
    """The sheet's name, the number and the cells of each row that is not empty."""
    # -P keeps the child's own folder off its import path.
    command = [sys.executable, "-P", workbook_child.__file__]
    with path.open("rb") as book, TemporaryFile() as rows, TemporaryFile() as errors:
        with subprocess.Popen(command, stdin=book, stdout=rows, stderr=errors) as child:
            try:
                _wait_within_limits(child)
            finally:
                child.kill()
        if child.returncode == workbook_child.UNREADABLE:
            errors.seek(0)
            raise InputError(f"{path} cannot be read as a table: {errors.readline().decode(errors='replace').strip()}")
        if child.returncode:
            raise InputError(
                f"{path} is damaged, or too large to read as a workbook, perhaps through a stray cell far from the "
                "others: save the table as CSV"
            )
        rows.seek(0)
        yield from map(json.loads, rows)


def _wait_within_limits(child: "subprocess.Popen[bytes]") -> None:
    """Returns when the child has ended or is over a limit. It polls, since only Linux enforces a limit on memory."""
    with suppress(psutil.NoSuchProcess):
        launched = psutil.Process(child.pid)
        # On Windows a virtual environment's python.exe starts the real one as a child of its own.
        while child.poll() is None:
            processes = [launched, *(launched.children() if psutil.WINDOWS else ())]
            if any(p.memory_info().rss > MAX_MEMORY or sum(p.cpu_times()[:2]) > MAX_CPU_SECONDS for p in processes):
                return
            time.sleep(0.01)
