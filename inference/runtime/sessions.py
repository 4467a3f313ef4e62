"""ONNX Runtime sessions, and running pictures through one on the CPU."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.pictures import PADDING, Pixels
from inference.runtime.buffer_pool import Allocate

Shape = tuple[int, int, int]
"""Of a batch: pictures, height, width."""
Pictures = Sequence[Pixels] | Pixels
"""Frames of any sizes, or crops of one size in one array."""
Batches = Iterator[tuple[list[int], NDArray[np.float32]]]
"""For each run of a graph, which pictures it held and what came out."""

STRIDE = 32
"""Our networks' coarsest stride: the sides of their input are multiples of it."""
CPU = "CPUExecutionProvider"
CROPS_PER_BATCH = 16


class Runner(Protocol):
    def run(self, pictures: Pictures) -> Batches: ...


def onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    import onnxruntime

    module: ModuleType = onnxruntime
    return module


def open_session(graph: bytes, provider: str | tuple[str, dict[str, str]] = CPU) -> Any:
    """Each run gets one thread, since several frames at once use the cores better than one frame spread over them."""
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions; logging them too would only repeat them
    return onnxruntime().InferenceSession(graph, options, providers=[provider], enable_fallback=False)


def batches_by_shape(
    pictures: Pictures, shape_for: Callable[[int, int], Shape]
) -> Iterator[tuple[Shape, list[int], Pictures]]:
    """Groups pictures that are padded to the same shape into batches, each with its indices into `pictures`."""
    by_shape = defaultdict(list)
    for index, picture in enumerate(pictures):
        by_shape[shape_for(*picture.shape[:2])].append(index)
    for shape, indices in by_shape.items():
        for start in range(0, len(indices), shape[0]):
            members = indices[start : start + shape[0]]
            stacked = isinstance(pictures, np.ndarray)
            yield (
                shape,
                members,
                pictures[start : start + shape[0]] if stacked else [pictures[index] for index in members],
            )


def pad_into(batch: Pixels, pictures: Pictures) -> Pixels:
    """Copies each picture to the top left of its slot, and makes the rest of the batch grey."""
    if isinstance(pictures, np.ndarray):
        batch[: len(pictures)] = pictures
    else:
        for slot, picture in zip(batch, pictures, strict=False):
            bottom, right = slot.shape[0] - picture.shape[0], slot.shape[1] - picture.shape[1]
            cv2.copyMakeBorder(picture, 0, bottom, 0, right, cv2.BORDER_CONSTANT, slot, (PADDING,) * 3)
    batch[len(pictures) :] = PADDING
    return batch


def round_up(side: int, step: int) -> int:
    return -(-side // step) * step


class CpuRunner:
    def __init__(self, session: Any, allocate: Allocate, crops: bool = False) -> None:
        self._session, self._allocate, self._crops = session, allocate, crops
        self._input = session.get_inputs()[0].name

    def _shape_for(self, height: int, width: int) -> Shape:
        return (
            (CROPS_PER_BATCH, height, width) if self._crops else (1, round_up(height, STRIDE), round_up(width, STRIDE))
        )

    def run(self, pictures: Pictures) -> Batches:
        for (_, height, width), indices, chosen in batches_by_shape(pictures, self._shape_for):
            batch = pad_into(self._allocate(len(indices), height, width, 3), chosen)
            yield indices, self._session.run(None, {self._input: batch})[0]
