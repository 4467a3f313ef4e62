"""CPU time and peak memory of imports. Linux only.

python -m benchmarks.imports                  large lists and archives
python -m benchmarks.imports --crowd PHOTO    a crowd that never moves, which is the worst case for fixtures
"""

import argparse
import os
import random
import shutil
import sqlite3
import sys
from contextlib import chdir, closing
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import openpyxl

from benchmarks.timings.measuring import Cost, run_to_exit

LAYOUTS = (
    "p_%s.jpg",
    "%Y/%m/%Y%m%d-%H%M%S.jpg",
    "192.0.2.64_01_%Y%m%d%H%M%S123_TIMING.jpg",
    "%Y-%m-%d/001/jpg/%H/%M.%S[R][0@0][0].jpg",
    "%d-%m-%Y_%H.%M.%S.jpg",
)
EXIT_STATUSES = {
    "import archive --dry-run": 0,
    "import archive --dry-run --pattern {camera}/p_%s --pattern **": 0,
    "cameras import 100000.csv --dry-run": 0,
    "cameras import 100000.csv": 0,
    "cameras import 1500000.csv": 1,
    "cameras import blank.csv": 1,
    "cameras import sparse.xlsx": 1,
}
FACES_AND_FIXTURES = "SELECT count(*), count(fixture_id), count(DISTINCT fixture_id) FROM faces"


def write_large_inputs(folder: Path) -> None:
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


def write_still_crowd(folder: Path, photo: np.ndarray, frames: int, seconds_apart: int) -> None:
    """Each frame has fresh noise, since identical files would be imported once."""
    chance = np.random.default_rng(0)
    folder.mkdir(parents=True)
    for number in range(frames):
        noisy = np.clip(photo + 3 * chance.standard_normal(photo.shape, np.float32), 0, 255).astype(np.uint8)
        cv2.imwrite(str(folder / f"p_{1_604_318_400 + number * seconds_apart}.jpg"), noisy)


def run(command: str, status: int = 0) -> Cost:
    return run_to_exit([sys.executable, "-m", "maskwatch", *command.split()], status)


def time_large_inputs() -> None:
    write_large_inputs(Path())
    for command, status in EXIT_STATUSES.items():
        cost = run(command, status)
        print(f"{command}: {cost.cpu_seconds:.1f} s, {cost.peak_bytes / 1e6:.0f} MB", flush=True)


def time_still_crowd(photo: np.ndarray, sizes: list[int]) -> None:
    """A second apart, nobody has stood for long enough to be a fixture. At a camera's usual pace, nearly all have."""
    print("| Seconds apart | Frames | `detect` | `import` | Share of its rate | Faces | Left out | Fixtures |")
    for seconds_apart in (1, 450):
        for frames in sizes:
            write_still_crowd(Path("archive/crowd"), photo, frames, seconds_apart)
            detect, imported = run("detect archive").cpu_seconds, run("import archive").cpu_seconds
            with closing(sqlite3.connect("study/maskwatch.db")) as study:
                found = study.execute(FACES_AND_FIXTURES).fetchone()
            cells = (seconds_apart, frames, f"{detect:.1f} s", f"{imported:.1f} s", f"{detect / imported:.0%}", *found)
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            for folder in ("archive", "study"):
                shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--crowd", metavar="PHOTO", type=cv2.imread)
    parser.add_argument("--frames", nargs="+", type=int, default=[40, 400])
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("MASKWATCH_")]:
        del os.environ[name]
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["MASKWATCH_HOME"] = f"{folder}/study"
        if options.crowd is None:
            time_large_inputs()
        else:
            time_still_crowd(options.crowd, options.frames)


if __name__ == "__main__":
    main()
