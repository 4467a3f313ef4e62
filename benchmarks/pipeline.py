"""What a frame costs a GPU worker's host, from S3 to committed counts, with the GPU's outputs replayed.

python -m benchmarks.pipeline cpu FOLDER...
python -m benchmarks.pipeline processes FOLDER [--device-ms 20]
python -m benchmarks.pipeline latency FOLDER [--device-ms 5] [--delay-ms 50] [--new-cameras]

`cpu` also gives the time with the GIL if benchmarks/gil.c is preloaded, in a Python that is linked to libpython:
cc -O2 -shared -fPIC benchmarks/gil.c -o gil.so && LD_PRELOAD=./gil.so python -m benchmarks.pipeline cpu FOLDER
"""

import argparse
import ctypes
import os
import pickle
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from unittest import mock

import cv2

from benchmarks.backlogs import LiveBacklog, local_servers, new_study, pictures_in
from benchmarks.replay import Recording, ReplayedSession, record, replayed_gpu
from benchmarks.workers import delayed, time_worker
from inference import detector
from scheduler.pipeline import analyse, reading
from scheduler.study import Study
from scheduler.worker import INFER, Worker
from storage.frames import FrameStore
from tests.servers import S3, Postgres
from tests.studies import sql

CAMERAS = 32
TIMED_TURNS = 4
LEASE_TURNS = analyse.SMALLEST_BATCH // CAMERAS
TIMED = (
    (detector, "decode", "decoding"),
    (reading, "decode", "decoding earlier frames"),
    (ReplayedSession, "run", "the stand-in"),
    (detector.Detector, "_analyse", "the detector"),
    (FrameStore, "get", "reading"),
)


@contextmanager
def cpu_clocks(postgres: Postgres, s3: S3) -> Iterator[Callable[[], Counter[str]]]:
    """Yields a function that gives the CPU seconds which each part has used so far."""
    calls: list[tuple[str, float]] = []
    own_work = 0.0

    def timed(function: Callable[..., Any], name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.thread_time()
            result = function(*arguments, **options)
            calls.append((name, time.thread_time() - start))
            return result

        return call

    def read() -> Counter[str]:
        nonlocal own_work
        used: Any = Counter({"all": time.process_time() - own_work})
        with suppress(ValueError):
            used["with the GIL"] = used["all"] - ctypes.c_long.in_dll(ctypes.CDLL(None), "free_ns").value / 1e9
        start = time.thread_time()
        for name, seconds in calls:
            used[name] += seconds
        for name, server in (("PostgreSQL", postgres), ("SeaweedFS", s3)):
            used[name] = server.cpu_seconds()
        own_work += time.thread_time() - start
        return Counter(used)

    with ExitStack() as patches:
        for owner, attribute, name in TIMED:
            patches.enter_context(mock.patch.object(owner, attribute, timed(getattr(owner, attribute), name)))
        yield read


def show_cpu(title: str, used: Counter[str], frames: int) -> None:
    decoding = used["decoding"] + used["decoding earlier frames"]
    parts = {
        "reading": used["reading"],
        "counting": used["all"] - used["the detector"] - used["reading"] - used["decoding earlier frames"],
        "around the networks": used["the detector"] - used["decoding"] - used["the stand-in"],
        "together": used["all"] - decoding - used["the stand-in"],
        "decoding": decoding,
    } | {name: used[name] for name in ("with the GIL", "PostgreSQL", "SeaweedFS") if name in used}
    print(f"{title}: " + ", ".join(f"{name} {seconds / frames * 1000:.2f}" for name, seconds in parts.items()))


def cpu(folders: list[Path], postgres: Postgres, s3: S3, options: argparse.Namespace) -> None:
    """Times each camera's last new pictures. A folder of few is timed again once it has been shown twice."""
    print("Milliseconds of CPU a frame")
    for folder in folders:
        pictures = pictures_in(folder)[: options.pictures]
        with replayed_gpu(record(pictures)), new_study(postgres) as study, Worker(study, INFER) as worker:
            backlog, step = LiveBacklog(study, pictures, CAMERAS), analyse.BacklogWorker(worker).step
            for title, untimed in (("new pictures", len(pictures) - TIMED_TURNS), ("repeated", len(pictures))):
                backlog.add(untimed)
                list(iter(step, 0))
                frames = backlog.add(TIMED_TURNS)
                with cpu_clocks(postgres, s3) as read:
                    before = read()
                    list(iter(step, 0))
                    used = read() - before
                ((listed,),) = sql(study, "SELECT count(*) * 1.0 / (SELECT count(*) FROM analyses) FROM faces")
                show_cpu(f"{folder.name}, {listed:.0f} faces and candidates, {title}", used, frames)
                if len(pictures) == options.pictures:
                    break


@contextmanager
def replaying_program(recording: Recording, device_ms: float) -> Iterator[list[str]]:
    with NamedTemporaryFile() as file:
        Path(file.name).write_bytes(pickle.dumps(recording))
        yield [sys.executable, "-m", "benchmarks.replay", file.name, str(device_ms / 1000)]


def counted_backlog(study: Study, pictures: list[bytes], recording: Recording, turns: int) -> LiveBacklog:
    """Its cameras have a history of so many frames each."""
    backlog = LiveBacklog(study, pictures, CAMERAS)
    backlog.add(turns)
    with replayed_gpu(recording), Worker(study, INFER) as worker:
        list(iter(analyse.BacklogWorker(worker).step, 0))
    return backlog


def processes(folders: list[Path], postgres: Postgres, _: S3, options: argparse.Namespace) -> None:
    """Each process has one lease to count, of cameras that have shown every picture before."""
    pictures, device_ms = pictures_in(folders[0])[: options.pictures], options.device_ms or 20
    recording = record(pictures)
    with replaying_program(recording, device_ms) as program, new_study(postgres) as study:
        backlog = counted_backlog(study, pictures, recording, len(pictures))
        for count in (1, 2, 4):
            env = {"MASKWATCH_THREADS": str(4 * count)}
            run = time_worker(backlog, count, LEASE_TURNS * count, program=program, env=env)
            print(f"{count} processes: {run.frames_a_second:.1f} frames a second of {1000 * count / device_ms:.1f}")


def latency(folders: list[Path], postgres: Postgres, s3: S3, options: argparse.Namespace) -> None:
    """One process, through the same relay with and without the delay, in turn."""
    pictures, device_ms = pictures_in(folders[0])[: options.pictures], options.device_ms or 5
    recording, backlog, rates = record(pictures), None, {}
    history, turns = (1, len(pictures) - 1) if options.new_cameras else (len(pictures), 2 * LEASE_TURNS)
    with replaying_program(recording, device_ms) as program, ExitStack() as studies:
        for delay in [0, *options.delay_ms] * options.rounds:
            if options.new_cameras or not backlog:
                backlog = counted_backlog(studies.enter_context(new_study(postgres)), pictures, recording, history)
            with delayed(s3.port, delay / 1000) as address:
                run = time_worker(backlog, 1, turns, program=program, env={"AWS_ENDPOINT_URL": address})
            rates[delay] = run.frames_a_second
            print(f"{delay:3} ms added: {rates[delay]:.1f} frames a second, {rates[delay] / rates[0]:.0%}")


def main() -> None:
    measures = {measure.__name__: measure for measure in (cpu, processes, latency)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--pictures", type=int, default=40, help="use only the first so many of a folder")
    parser.add_argument("--device-ms", type=float, help="how long each process's stand-in takes for a frame")
    parser.add_argument("--new-cameras", action="store_true", help="finding their fixtures reads earlier frames too")
    parser.add_argument("--delay-ms", type=int, nargs="+", default=[50])
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    cv2.setNumThreads(0)  # as the command line does
    os.environ |= {"MASKWATCH_DEVICE": "cuda", "MASKWATCH_THREADS": "4"}
    with local_servers() as (postgres, s3):
        measures[options.measure](options.folders, postgres, s3, options)


if __name__ == "__main__":
    main()
