"""Settles the GPU's targets: the CUDA tests, 850 frames a second from S3 to committed counts, and twice Ultralytics.

pip install -e ".[gpu,test]" && python -m benchmarks.gpu FOLDER_OF_1080P_JPEGS

The targets are for one H100 and 16 cores. It starts PostgreSQL, Redis and SeaweedFS from conda-forge on loopback, and
installs Ultralytics, which is AGPL, in a temporary environment of its own. The exit status is 0 if every target is met.
"""

import argparse
import os
import re
import subprocess
import sys
import time
import venv
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from benchmarks.backlogs import LiveBacklog, local_servers, new_study, pictures_in
from benchmarks.workers import time_worker
from inference.detector import Detector, Device, Picture, usable_cores
from inference.faces import CANDIDATE_SCORE
from inference.pictures import jpeg_size
from inference.runtime.gpu_support import first_gpu
from scheduler.runners.gpus import processes_and_threads
from tests.processes import ROOT

FRAMES_A_SECOND, TIMES_ULTRALYTICS = 850, 2
ULTRALYTICS = "ultralytics-opencv-headless==8.4.190"  # Its usual package needs libGL, which servers lack.


def tests_pass(device: Device) -> bool:
    command = [sys.executable, "-m", "pytest", "-n0", "-q", "tests/inference/runtime/test_cuda.py"]
    chosen = ["-k", "mixed_sizes"] if device == "cpu" else []
    return subprocess.run([*command, *chosen], cwd=ROOT).returncode == 0


def detector_rate(pictures: list[bytes], frames: int, device: Device) -> float:
    """One process, from JPEG bytes to faces. The first round plans the GPU's work."""
    cv2.setNumThreads(0)  # as the command line does
    detector = Detector(device=device)
    for _ in range(2):
        start = time.perf_counter()
        done = sum(1 for _ in detector.analyse(map(Picture, islice(cycle(pictures), frames)), CANDIDATE_SCORE))
    return done / (time.perf_counter() - start)


def worker_rate(pictures: list[bytes], cameras: int, turns: int, counts: list[int], device: Device) -> float:
    """Returns the rate with the default number of processes, and prints it for the other numbers too."""
    os.environ["MASKWATCH_DEVICE"] = device
    with local_servers() as (postgres, _), new_study(postgres) as study:
        backlog, rates = LiveBacklog(study, pictures, cameras), {}
        default, _ = processes_and_threads(study.settings)
        for count in dict.fromkeys([default, *counts]):
            # The first run also gives the cameras a history, so that most of their fixtures are known.
            run = time_worker(backlog, count, turns, warm_up=2 if rates else 2 * turns)
            assert run.devices == {device}, run.devices
            rates[count] = run.frames_a_second
            print(f"Worker of {count} processes: {rates[count]:.0f} frames a second, {run.memory / 2**30:.1f} GB")
    return rates[default]


def ultralytics_rate(folder: Path, frames: int, python: Path | None, device: Device) -> float:
    """Its best, from files to boxes, with no store and no database."""
    with TemporaryDirectory() as home:
        if python is None:
            venv.create(home, with_pip=True)
            python = Path(home, "bin", "python")
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", ULTRALYTICS], check=True)
        options = [f"--frames={frames}", f"--device={device}", *(["--predictors=1"] if device == "cpu" else [])]
        command = [python, ROOT / "benchmarks" / "detector_ultralytics.py", folder, *options]
        env = os.environ | {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": home}
        printed = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(printed, end="")
    return max(map(float, re.findall(r"([\d.]+) frames/s", printed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ultralytics", type=Path, metavar="PYTHON", help="an environment that has it already")
    parser.add_argument("--rehearse", action="store_true", help="run each step briefly on the CPU, and judge nothing")
    options = parser.parse_args()
    pictures, gpu = pictures_in(options.folder), first_gpu()
    if {jpeg_size(picture) for picture in pictures} != {(1080, 1920)}:
        parser.error("the folder must hold JPEGs of 1920 by 1080 pixels, and no other pictures")
    if not (gpu or options.rehearse):
        parser.error("no NVIDIA GPU with a working driver was found; --rehearse runs without one")
    device: Device = "cpu" if options.rehearse else "cuda"
    cameras, turns, frames, counts = (2, 1, 8, [2]) if options.rehearse else (1024, 12, 1600, [1, 4])
    sys.stdout.reconfigure(line_buffering=True)
    print(f"{gpu.name if gpu and device == 'cuda' else 'No GPU'}, {usable_cores()} cores, {len(pictures)} pictures")

    if not tests_pass(device):
        sys.exit("The CUDA tests fail, so no rate would mean anything.")
    ours = worker_rate(pictures, cameras, turns, counts, device)
    theirs = ultralytics_rate(options.folder, frames, options.ultralytics, device)
    # This comes last, since this process then holds some of the GPU's memory until it ends.
    print(f"The detector alone, in one process: {detector_rate(pictures, frames, device):.0f} frames a second")
    targets = {
        f"{ours:.0f} frames a second, against {FRAMES_A_SECOND}": ours >= FRAMES_A_SECOND,
        f"{ours / theirs:.2f} times Ultralytics, against {TIMES_ULTRALYTICS}": ours >= TIMES_ULTRALYTICS * theirs,
    }
    for target, met in targets.items():
        print(f"{'Rehearsed' if options.rehearse else 'Met' if met else 'MISSED'}: {target}")
    sys.exit(not (options.rehearse or all(targets.values())))


if __name__ == "__main__":
    main()
