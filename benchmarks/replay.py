"""A stand-in for a GPU, which replays what the GPU's graphs gave for the same pictures on the CPU.

Everything else on the CUDA path is real, but ONNX Runtime's own work, such as launching kernels, is left out.
`python -m benchmarks.replay FILE SECONDS ARGUMENTS...` runs `maskwatch` on a recording. Each process's stand-in then
takes that many seconds a frame, and decoding is replayed too, so that a few cores can carry several processes.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from inference import detector
from inference.pictures import Picture, decode
from inference.runtime import cuda
from inference.runtime.sessions import open_session

Recording = dict[tuple[Any, ...], Any]
"""A graph's output for each picture, which is known by its shape and a few of its pixels."""


class ReplayedSession:
    def __init__(self, graph: bytes, recording: Recording) -> None:
        self._session, self._recording = open_session(graph), recording
        self.get_inputs = self._session.get_inputs
        self._proposes = self._session.get_outputs()[0].name == "proposals"

    def run(self, names: None, inputs: dict[str, Any]) -> list[Any]:
        ((name, batch),) = inputs.items()
        _, height, width, _ = batch.shape
        outputs = []
        for slot, sample in enumerate(batch[:, 5 :: height // 12, 5 :: width // 12, 1]):
            if (key := (height, width, sample.tobytes())) not in self._recording:
                self._recording[key] = self._session.run(names, {name: batch[slot : slot + 1]})[0]
            outputs.append(self._recording[key])
        joined = np.concatenate(outputs)
        if self._proposes:
            joined[:, 0] = np.arange(len(batch)).repeat([len(output) for output in outputs])
        return [joined]


@contextmanager
def replayed_gpu(recording: Recording) -> Iterator[None]:
    """Pictures that the recording lacks are run on the CPU, and added to it."""
    with mock.patch.multiple(
        cuda,
        cuda_library=dict,
        open_on_gpu=lambda graph: ReplayedSession(graph, recording),
        pinned=lambda shape: np.empty((*shape, 3), np.uint8),
    ):
        yield


def record(pictures: list[bytes]) -> Recording:
    recording: Recording = {}
    with replayed_gpu(recording):
        list(detector.Detector(device="cuda", threads=1).analyse(map(Picture, pictures)))
    return recording


def paced(seconds: float) -> Callable[..., Any]:
    """`Detector._run_stages` for a device that works on one batch at a time, for this long a frame."""
    run_stages, lock, free_at = detector.Detector._run_stages, threading.Lock(), 0.0

    def run(self: detector.Detector, frames: list[Any]) -> Any:
        nonlocal free_at
        with lock:
            done_at = free_at = max(free_at, time.monotonic()) + seconds * len(frames)
        time.sleep(max(done_at - time.monotonic(), 0))
        return run_stages(self, frames)

    return run


if __name__ in ("__main__", "__mp_main__"):  # The second is each of a worker's processes.
    if __name__ == "__main__":
        os.environ |= {"REPLAY_FILE": sys.argv.pop(1), "REPLAY_SECONDS": sys.argv.pop(1)}
    (replaying := replayed_gpu(pickle.loads(Path(os.environ["REPLAY_FILE"]).read_bytes()))).__enter__()
    decoded = cache(decode)
    detector.decode = lambda data, _: decoded(data)
    detector.Detector._run_stages = paced(float(os.environ["REPLAY_SECONDS"]))
if __name__ == "__main__":
    from maskwatch.cli.main import main

    main()
