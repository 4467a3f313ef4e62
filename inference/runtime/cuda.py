"""Running pictures through a graph on an NVIDIA GPU."""

import contextlib
import ctypes
import functools
import io
import logging
import math
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.errors import InferenceError
from inference.pictures import Pixels
from inference.runtime.gpu_support import has_gpu
from inference.runtime.sessions import (
    Batches,
    Pictures,
    Shape,
    batches_by_shape,
    onnxruntime,
    open_session,
    pad_into,
    round_up,
)

logger = logging.getLogger(__name__)

CUDA = "CUDAExecutionProvider"
OPTIONS = {"prefer_nhwc": "1", "cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"}
FRAMES_PER_BATCH = 4
CROPS_PER_BATCH = 96
BUCKETS: tuple[Shape, ...] = (
    (2 * FRAMES_PER_BATCH, 320, 512),
    (FRAMES_PER_BATCH, 480, 864),
    (FRAMES_PER_BATCH, 608, 800),
    (FRAMES_PER_BATCH, 640, 960),
    (FRAMES_PER_BATCH, 736, 1280),
    (FRAMES_PER_BATCH, 1024, 1280),
    (FRAMES_PER_BATCH, 1088, 1920),
    (FRAMES_PER_BATCH // 2, 1536, 2688),
    (1, 2176, 3840),
)
"""The sizes of common cameras, from the smallest.

A picture is padded to the first that it fits, since cuDNN takes far longer to plan for a new shape than to run it.
"""
ODD_STEP = 1024
"""The sides of a picture that fits no bucket are padded to a multiple of this."""
MAX_SESSIONS = 12


@functools.cache
def cuda_library() -> ctypes.CDLL:
    if not has_gpu():
        raise InferenceError("no NVIDIA GPU with a working driver was found")
    if CUDA not in onnxruntime().get_available_providers():
        raise InferenceError("the installed ONNX Runtime has no CUDA support")
    with contextlib.redirect_stdout(io.StringIO()):  # It prints advice on standard output, which is for data.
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


def frame_shape(height: int, width: int) -> Shape:
    """The shape of the batches that hold a picture of this size. It depends on no other picture."""
    odd = 1, round_up(height, ODD_STEP), round_up(width, ODD_STEP)
    return next((shape for shape in BUCKETS if height <= shape[1] and width <= shape[2]), odd)


class Bucket:
    """A session that only ever sees one shape, since ONNX Runtime remembers cuDNN's plan for the last shape alone.

    Short batches are padded too, so that a picture's result does not depend on how many others share its batch.
    """

    def __init__(self, graph: bytes, shape: Shape) -> None:
        self._graph, self._shape = graph, shape
        self._session: Any = None
        self._lock = threading.Lock()
        self._spare: list[Pixels] = []

    def run(self, pictures: Pictures) -> NDArray[np.float32]:
        with self._lock if self._session is None else contextlib.nullcontext():
            self._session = self._session or open_on_gpu(self._graph)
        try:
            batch = self._spare.pop()
        except IndexError:
            batch = pinned(self._shape)
        inputs = {self._session.get_inputs()[0].name: pad_into(batch, pictures)}
        # I/O binding would gain nothing: the output is small, and binding an input holds the GIL while it is copied.
        with self._lock:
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
        shape = (CROPS_PER_BATCH, height, width) if self._crops else frame_shape(height, width)
        return max(shape[0] >> self._halvings, 1), shape[1], shape[2]

    def run(self, pictures: Pictures) -> Batches:
        """ONNX Runtime has no exception of its own for a lack of memory, so any failed batch is retried in halves.

        If single pictures fail too, the batches' size was not the cause, and it is restored.
        """
        halvings = self._halvings
        try:
            yield from self._run_or_halve(pictures)
        except Exception:
            self._halvings = halvings
            raise

    def _run_or_halve(self, pictures: Pictures) -> Batches:
        for shape, indices, chosen in batches_by_shape(pictures, self._shape_for):
            try:
                with self._lock:
                    bucket = self._bucket(shape)
                yield indices, bucket.run(chosen)
                continue
            except Exception as error:  # ONNX Runtime's errors share no base class
                if shape[0] == 1 or isinstance(error, InferenceError):
                    raise
            del bucket  # Its session must give its memory back before the retry.
            self._shrink(shape, chosen[0])
            for inner, output in self._run_or_halve(chosen):
                yield [indices[index] for index in inner], output

    def _shrink(self, failed: Shape, picture: Pixels) -> None:
        with self._lock:
            if self._shape_for(*picture.shape[:2]) == failed:  # Otherwise another thread has already halved it.
                self._halvings += 1
                self._bucket.cache_clear()
                logger.warning("A batch of %d failed, perhaps as the GPU is out of memory: halving it", failed[0])
