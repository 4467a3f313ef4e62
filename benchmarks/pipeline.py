"""What the frame store and the database cost an inference worker and `import`, against the detector alone.

python -m benchmarks.pipeline FOLDER_OF_JPEGS [--frames 1024]
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from inference.detector import Detector
from inference.faces import CANDIDATE_SCORE
from inference.pictures import Analysis, Picture, Unreadable
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.study import Study
from scheduler.worker import INFER, Worker
from tests.processes import maskwatch, servers
from tests.studies import START, insert_camera, sql, store_frames

CAMERAS, ROUNDS = 32, 3


class ReplayedDetector(Detector):
    """Replays the real detector's results, so that a worker can be timed without decoding and inference."""

    def __init__(self, real: Detector, pictures: list[bytes]) -> None:
        results = real.analyse(map(Picture, pictures), CANDIDATE_SCORE)
        self.results_by_length = {len(picture): result for picture, result in zip(pictures, results, strict=True)}

    def analyse(self, pictures: Iterable[Picture], min_score: float | None = None) -> Iterator[Analysis | Unreadable]:
        return (self.results_by_length[len(picture.data)] for picture in pictures)


def elapsed_seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def worker_rates(study: Study, pictures: list[bytes], frames: int) -> dict[str, float]:
    """Returns frames a second. As in live collection, each frame of a batch comes from another camera."""
    cameras = [insert_camera(study, f"c{n}") for n in range(CAMERAS)]
    turns = iter(range(10**6))

    def fill_backlog() -> None:
        for turn in (next(turns) for _ in range(frames // CAMERAS)):
            for camera in cameras:
                at = START + timedelta(seconds=450 * turn)
                store_frames(study, camera, [at], [pictures[(turn + camera) % len(pictures)]])
        sql(study, "ANALYZE")

    with Worker(study, INFER) as worker:
        backlog_worker = BacklogWorker(worker)
        real = backlog_worker.detector(1)
        replayed = ReplayedDetector(real, pictures)

        def worker_seconds(detector: Detector) -> float:
            backlog_worker.detector = lambda _: detector
            fill_backlog()
            return elapsed_seconds(lambda: list(iter(backlog_worker.step, 0)))

        def detector_seconds() -> float:
            return elapsed_seconds(
                lambda: sum(1 for _ in real.analyse(Picture(pictures[n % len(pictures)]) for n in range(frames)))
            )

        return {
            "detector alone": frames / detector_seconds(),
            "worker": frames / worker_seconds(real),
            "worker, no inference": frames / worker_seconds(replayed),
        }


def command_rates(pictures: list[bytes], frames: int) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        archive = Path(folder, "archive", "camera")
        archive.mkdir(parents=True)
        # `import` takes files with the same bytes for one frame, so each gets its number after the picture's end.
        for n in range(frames):
            (archive / f"{START.timestamp() + 450 * n:.0f}.jpg").write_bytes(
                pictures[n % len(pictures)] + str(n).encode()
            )
        laptop = {"MASKWATCH_HOME": f"{folder}/home", "MASKWATCH_DATABASE_URL": "", "MASKWATCH_FRAMES_URL": ""}
        return {
            f"maskwatch {command}": frames / elapsed_seconds(lambda c=command: maskwatch(c, archive.parent, env=laptop))
            for command in ("detect", "import")
        }


def main(folder: Path, frames: int) -> None:
    pictures, rounds = [file.read_bytes() for file in sorted(folder.glob("*.jpg"))], []
    with servers("--fsync=on") as (postgres, _, _, settings):
        for _ in range(ROUNDS):
            os.environ |= settings | {"MASKWATCH_DATABASE_URL": postgres.new_database()}
            with Study() as study:
                rounds.append(
                    worker_rates(study, pictures, frames // CAMERAS * CAMERAS) | command_rates(pictures, frames)
                )
    for name in rounds[0]:
        rates = [rates[name] for rates in rounds]
        print(f"{name:22}{statistics.median(rates):7.1f} frames a second ({min(rates):.1f} to {max(rates):.1f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, default=1024)
    main(**vars(parser.parse_args()))
