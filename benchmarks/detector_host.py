"""What a frame costs the host on the CUDA path, measured without a GPU: a stand-in replays each graph's outputs.

cc -O2 -shared -fPIC benchmarks/gil.c -o gil.so
LD_PRELOAD=./gil.so python benchmarks/detector_host.py FOLDER

It needs a Python that is linked to libpython. ONNX Runtime's own work, such as launching kernels, is left out.
"""

import argparse
import ctypes
import time
from collections import Counter
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np

from inference.detector import Detector, Picture
from inference.faces import CANDIDATE_SCORE
from inference.formats import files_under
from inference.runtime import cuda
from inference.runtime.sessions import open_session

FRAMES, REPEATS = 12, 40
runs: Counter[tuple[int, ...]] = Counter()


class Replay:
    """Runs a batch on the CPU the first time, and knows it again by a few of its pixels."""

    def __init__(self, graph: bytes) -> None:
        self._session = open_session(graph)
        self.get_inputs = self._session.get_inputs
        self._pause = ctypes.CDLL(None).getpid
        self._outputs: dict[bytes, Any] = {}

    def run(self, names: None, inputs: dict[str, Any]) -> list[Any]:
        (batch,) = inputs.values()
        runs[batch.shape] += 1
        if (key := batch[:8, 8:72:16, 8:72:16].tobytes()) not in self._outputs:
            self._outputs[key] = self._session.run(names, inputs)[0]
        self._pause()  # lets go of the GIL, as a real run does
        return [self._outputs[key].copy()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    pictures = [Picture(file.read_bytes()) for file in files_under(parser.parse_args().folder)[:FRAMES]]
    counters = [ctypes.c_long.in_dll(ctypes.CDLL(None), name) for name in ("free_ns", "releases")]
    cv2.setNumThreads(0)

    def readings() -> Any:
        return np.array([time.process_time_ns(), *(counter.value for counter in counters)])

    stand_ins = {"cuda_library": dict, "open_on_gpu": Replay, "pinned": lambda shape: np.empty((*shape, 3), np.uint8)}
    with mock.patch.multiple(cuda, **stand_ins):
        detector = Detector(device="cuda", threads=1)
        list(detector.analyse(pictures))
        runs.clear()
        before = readings()
        frames = sum(1 for _ in detector.analyse(pictures * REPEATS, CANDIDATE_SCORE))
        whole, free, releases = (readings() - before) / frames
    print(
        f"A frame: {whole / 1e6:.2f} ms of CPU, {(whole - free) / 1e6:.3f} ms with the GIL, {releases:.1f} hand-overs"
    )
    for shape, count in runs.items():
        print(f"{count / frames:.2f} runs of {shape}: {count * np.prod(shape) / frames / 1e6:.2f} MB to the GPU")


if __name__ == "__main__":
    main()
