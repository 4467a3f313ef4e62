"""CPU time and peak memory of reading large lists and archives: `python -m benchmarks.imports`. Linux only."""

import os
import random
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

LAYOUTS = (
    "p_%s.jpg",
    "%Y/%m/%Y%m%d-%H%M%S.jpg",
    "192.0.2.64_01_%Y%m%d%H%M%S123_TIMING.jpg",
    "%Y-%m-%d/001/jpg/%H/%M.%S[R][0@0][0].jpg",
    "%d-%m-%Y_%H.%M.%S.jpg",
)
COMMANDS = (
    "import archive --dry-run",
    "import archive --dry-run --pattern {camera}/p_%s --pattern **",
    "cameras import 100000.csv --dry-run",
    "cameras import 100000.csv",
    "cameras import 1500000.csv",
    "cameras import blank.csv",
    "cameras import sparse.xlsx",
)


def generate(folder: Path) -> None:
    random.seed(0)
    for camera, layout in enumerate(LAYOUTS):
        time = datetime.fromisoformat("2020-11-01")
        for _ in range(40_000):
            time += timedelta(seconds=random.randint(400, 500))
            file = folder / "archive" / f"camera-{camera}" / time.strftime(layout)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
    for rows in (100_000, 1_500_000):
        with (folder / f"{rows}.csv").open("w") as table:
            table.write("name,url,latitude,longitude\n")
            table.writelines(f"c{n},http://127.0.0.1:9/{n}.jpg,{35 + n / rows},{n / rows - 98}\n" for n in range(rows))
    (folder / "blank.csv").write_text("\n" * 20_000_000)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["Z1048576"] = "x"
    book.save(folder / "sparse.xlsx")


def main() -> None:
    with TemporaryDirectory() as folder:
        generate(Path(folder))
        env = {name: value for name, value in os.environ.items() if not name.startswith("MASKWATCH_")}
        for command in COMMANDS:
            child = subprocess.Popen(
                [sys.executable, "-m", "maskwatch", *command.split()],
                cwd=folder,
                env=env | {"MASKWATCH_HOME": f"{folder}/study"},
                stdout=subprocess.DEVNULL,
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds, code = usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status)
            print(f"{command}: exit {code}, {seconds:.1f} s, {usage.ru_maxrss // 1000} MB", flush=True)


if __name__ == "__main__":
    main()
