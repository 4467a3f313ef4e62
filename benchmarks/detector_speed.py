"""Frames a second from JPEG bytes to faces, beside a bare graph's network alone on the same frames.

python benchmarks/detector_speed.py FOLDER... [--device cuda] [--threads N] [--baseline starter.onnx]

Each folder is timed as it is. The first is also timed at mixed sizes, and with a region of a quarter of the frame.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from inference.detector import Detector, Picture
from inference.faces import CANDIDATE_SCORE
from inference.formats import files_under
from inference.pictures import Unreadable, decode
from inference.runtime.sessions import STRIDE, open_session, pad_into, round_up

SIZES = ((854, 480), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160))


def resized(picture: Picture, size: tuple[int, int]) -> Picture:
    pixels = cv2.imdecode(np.frombuffer(picture.data, np.uint8), cv2.IMREAD_COLOR)
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC)
    return Picture(cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes())


def workloads(folders: list[Path]) -> Iterator[tuple[str, list[Picture]]]:
    for folder in folders:
        pictures = [Picture(file.read_bytes()) for file in files_under(folder)[:30]]
        yield folder.name, pictures
        if folder == folders[0]:
            yield "480p to 4K", [resized(*pair) for pair in zip(pictures[:10], itertools.cycle(SIZES))]
            yield "a quarter", [Picture(picture.data, (0.25, 0.5, 0.75, 1.0)) for picture in pictures]


def network_alone(graph: Path, pictures: list[Picture], min_side: int) -> Callable[[], object]:
    """Decoding, enlarging and padding are done beforehand, and there is no NMS."""
    session, inputs = open_session(graph.read_bytes()), []
    for pixels in (decode(picture.data) for picture in pictures):
        assert not isinstance(pixels, Unreadable)
        scale = max(min_side / max(pixels.shape), 1)
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale)
        padded = np.empty((1, *(round_up(side, STRIDE) for side in pixels.shape[:2]), 3), np.uint8)
        inputs.append({"frames": pad_into(padded, [pixels])})
    return lambda: [session.run(None, frames)[0].shape for frames in inputs]


def seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def measure(detector: Detector, pictures: list[Picture], options: argparse.Namespace) -> str:
    """One thread is timed in CPU time, which other work on the machine disturbs least."""
    clock = time.process_time if options.threads == 1 else time.perf_counter
    many = pictures * max(round(options.frames / len(pictures)), 1)

    def ours() -> int:
        return sum(1 for _ in detector.analyse(many, CANDIDATE_SCORE))

    works = [ours] + ([network_alone(options.baseline, many, detector.rule.min_side)] if options.baseline else [])
    _, *rounds = ([seconds(work, clock) for work in works] for _ in range(options.rounds + 1))
    rates = sorted(len(many) / times[0] for times in rounds)
    line = f"{statistics.median(rates):8.1f} frames/s ({rates[0]:.1f} to {rates[-1]:.1f})"
    if options.baseline:
        theirs = statistics.median(len(many) / times[1] for times in rounds)
        line += f", baseline {theirs:.1f}: {statistics.median(times[1] / times[0] for times in rounds):.2f} times"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--baseline", type=Path, help="a bare graph, run on one CPU thread")
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--frames", type=int, default=1, help="repeat the pictures to about this many a round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    cv2.setNumThreads(0)  # as the command line does
    detector = Detector(options.model, options.device, options.threads)
    print(f"{detector.device}, {options.threads} threads, median of {options.rounds} rounds after one to warm up")
    for name, pictures in workloads(options.folders):
        print(f"{name:12}{measure(detector, pictures, options)}", flush=True)


if __name__ == "__main__":
    main()
