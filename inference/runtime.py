"""ONNX Runtime sessions, and running pictures through one on the CPU."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from inference.frame import STRIDE
from inference.pictures import PADDING, Pixels

Shape = tuple[int, int, int]
"""Of a batch: pictures, height, width."""
Batches = Iterator[tuple[list[int], NDArray[np.float32]]]
"""For each run of a graph, which pictures it held and what came out."""

CPU = "CPUExecutionProvider"
CROPS_A_RUN = 8


class Runner(Protocol):
    def run(self, pictures: Sequence[Pixels]) -> Batches: ...


def onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    import onnxruntime

    module: ModuleType = onnxruntime
    return module


def open_session(graph: bytes, provider: str | tuple[str, dict[str, str]] = CPU) -> Any:
    """One thread a run: frames side by side use the cores better than one frame spread over them."""
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions; logging them too would only repeat them
    return onnxruntime().InferenceSession(graph, options, providers=[provider], enable_fallback=False)


def group(pictures: Sequence[Pixels], shape_for: Callable[[int, int], Shape]) -> Iterator[tuple[Shape, list[int]]]:
    """Batches of like shape, as indices into `pictures`."""
    alike = defaultdict(list)
    for index, picture in enumerate(pictures):
        alike[shape_for(*picture.shape[:2])].append(index)
    for shape, indices in alike.items():
        for start in range(0, len(indices), shape[0]):
            yield shape, indices[start : start + shape[0]]


def fill(batch: Pixels, pictures: Sequence[Pixels]) -> Pixels:
    for slot, picture in zip(batch, pictures, strict=False):
        height, width = picture.shape[:2]
        slot[:height, :width] = picture
        if slot.shape != picture.shape:
            slot[height:] = slot[:height, width:] = PADDING
    batch[len(pictures) :] = PADDING
    return batch


def round_up(side: int, step: int) -> int:
    return -(-side // step) * step


class CpuRunner:
    def __init__(self, session: Any, crops: bool = False) -> None:
        self._session, self._crops = session, crops
        self._input = session.get_inputs()[0].name

    def _shape_for(self, height: int, width: int) -> Shape:
        return (CROPS_A_RUN, height, width) if self._crops else (1, round_up(height, STRIDE), round_up(width, STRIDE))

    def run(self, pictures: Sequence[Pixels]) -> Batches:
        for (_, height, width), indices in group(pictures, self._shape_for):
            batch = fill(np.empty((len(indices), height, width, 3), np.uint8), [pictures[i] for i in indices])
            yield indices, self._session.run(None, {self._input: batch})[0]
