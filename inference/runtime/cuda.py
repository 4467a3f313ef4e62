"""Running pictures through a graph on an NVIDIA GPU."""

import contextlib
import ctypes
import functools
import io
import logging
import math
import re
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.errors import InferenceError
from inference.pictures import Pixels
from inference.runtime.sessions import Batches, Pictures, Shape, fill, group, onnxruntime, open_session, round_up

logger = logging.getLogger(__name__)

CUDA = "CUDAExecutionProvider"
OPTIONS = {"prefer_nhwc": "1", "cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"}
FRAMES_A_RUN = 4
CROPS_A_RUN = 96
BUCKETS: tuple[Shape, ...] = (
    (2 * FRAMES_A_RUN, 320, 512),
    (FRAMES_A_RUN, 640, 960),
    (FRAMES_A_RUN, 736, 1280),
    (FRAMES_A_RUN, 1088, 1920),
    (1, 2176, 3840),
)
"""A picture takes the first that it fits. cuDNN plans each shape anew, which takes far longer than padding."""
ODD_STEP = 1024
MAX_SESSIONS = 12
OUT_OF_MEMORY = re.compile("out of memory|failed to allocate|alloc_failed|allocation_failed|available memory", re.I)


def has_gpu() -> bool:
    """Asks the driver, since ONNX Runtime lists CUDA as available even where there is none."""
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


@functools.cache
def cuda_library() -> ctypes.CDLL:
    if not has_gpu():
        raise InferenceError("no NVIDIA GPU with a working driver was found")
    if CUDA not in onnxruntime().get_available_providers():
        raise InferenceError("the installed ONNX Runtime has no CUDA support")
    with contextlib.redirect_stdout(io.StringIO()):  # it prints advice where our data goes
        onnxruntime().preload_dlls()
    try:
        return ctypes.CDLL(f"libcudart.so.{onnxruntime().cuda_version.split('.')[0]}")
    except OSError as error:
        raise InferenceError(f"CUDA's libraries are missing; install maskwatch[gpu] ({error})") from error


def open_on_gpu(graph: bytes) -> Any:
    cuda_library()
    session = open_session(graph, (CUDA, OPTIONS))
    if CUDA not in session.get_providers():
        raise InferenceError("ONNX Runtime could not load CUDA and cuDNN; install maskwatch[gpu]")
    return session


def pinned(shape: Shape) -> Pixels:
    """Host memory that the GPU reads directly, several times faster than ordinary memory."""
    size, address = math.prod(shape) * 3, ctypes.c_void_p()
    if cuda_library().cudaHostAlloc(ctypes.byref(address), ctypes.c_size_t(size), 0) or not address.value:
        raise MemoryError("out of memory for pinned buffers")
    memory = (ctypes.c_uint8 * size).from_address(address.value)
    weakref.finalize(memory, cuda_library().cudaFreeHost, address).atexit = False
    return np.ndarray((*shape, 3), np.uint8, memoryview(memory))


class Bucket:
    """A session that only ever sees one shape, since ONNX Runtime remembers cuDNN's plan for the last shape alone.

    Short batches are padded too, so a picture meets the same kernels whatever it runs beside.
    """

    def __init__(self, graph: bytes, shape: Shape) -> None:
        self._graph, self._shape = graph, shape
        self._session: Any = None
        self._turn = threading.Lock()
        self._spare: list[Pixels] = []

    def run(self, pictures: Pictures) -> NDArray[np.float32]:
        with self._turn if self._session is None else contextlib.nullcontext():
            self._session = self._session or open_on_gpu(self._graph)
        try:
            batch = self._spare.pop()
        except IndexError:
            batch = pinned(self._shape)
        inputs = {self._session.get_inputs()[0].name: fill(batch, pictures)}
        # No I/O binding: only faces come back, and binding an input holds the GIL while it is copied.
        with self._turn:
            output: NDArray[np.float32] = self._session.run(None, inputs)[0]
        self._spare.append(batch)
        return output


class CudaRunner:
    def __init__(self, graph: bytes, crops: bool = False) -> None:
        cuda_library()
        self._crops, self._halvings = crops, 0
        self._lock = threading.Lock()
        self._bucket = functools.lru_cache(MAX_SESSIONS)(functools.partial(Bucket, graph))

    def _shape_for(self, height: int, width: int) -> Shape:
        if self._crops:
            shape = CROPS_A_RUN, height, width
        else:
            odd = 1, round_up(height, ODD_STEP), round_up(width, ODD_STEP)
            shape = next((shape for shape in BUCKETS if height <= shape[1] and width <= shape[2]), odd)
        return max(shape[0] >> self._halvings, 1), shape[1], shape[2]

    def run(self, pictures: Pictures) -> Batches:
        for shape, indices, chosen in group(pictures, self._shape_for):
            try:
                with self._lock:
                    bucket = self._bucket(shape)
                yield indices, bucket.run(chosen)
                continue
            except Exception as error:
                if shape[0] == 1 or not OUT_OF_MEMORY.search(str(error)):
                    raise
            del bucket
            self._shrink(shape, chosen[0])
            for inner, output in self.run(chosen):
                yield [indices[index] for index in inner], output

    def _shrink(self, failed: Shape, picture: Pixels) -> None:
        with self._lock:
            if self._shape_for(*picture.shape[:2]) == failed:  # or another thread has already done so
                self._halvings += 1
                self._bucket.cache_clear()
                logger.warning("The GPU is out of memory: batches shrink from %d to %d", failed[0], failed[0] // 2)
