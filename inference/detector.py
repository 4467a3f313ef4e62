"""Pictures in, faces out."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from inference import cuda
from inference.errors import InferenceError
from inference.frame import Frame
from inference.graphs import Graph, Graphs, read_graphs
from inference.model import SHIPPED, model_hash
from inference.pictures import Analysis, Picture, Unreadable, decode
from inference.recycler import Recycler
from inference.rule import Rows
from inference.runtime import CpuRunner, Runner
from inference.stages import Proposer, Verifier

__all__ = ["Analysis", "Detector", "Device", "Picture", "Unreadable", "usable_cores"]

logger = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "cuda"]
MAX_MODEL_BYTES = 2**31
DEFAULT_THREADS_LIMIT = 16


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Detector:
    """One model on one device. Each thread takes a few pictures all the way, so decoding overlaps inference.

    CUDA does not survive a fork: make the detector in the process that uses it.
    """

    device: Literal["cpu", "cuda"]
    """What is really in use."""
    batch_size: int
    """How many pictures keep every thread busy."""

    def __init__(self, model: Path | None = None, device: Device = "auto", threads: int | None = None) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise InferenceError(f"the device must be auto, cpu or cuda, not {device!r}")
        cv2.setNumThreads(0)  # OpenCV's own pool would compete with our threads, and exceed the number asked for
        self._threads = threads or min(usable_cores(), DEFAULT_THREADS_LIMIT)
        path = model or SHIPPED
        try:
            if path.stat().st_size > MAX_MODEL_BYTES:
                raise ValueError("it is over 2 GB")
            data = path.read_bytes()
            graphs = read_graphs(data)
        except OSError as error:
            raise InferenceError(f"cannot read the model {path}: {error.strerror}") from error
        except ValueError as error:
            raise InferenceError(f"{path} is not a maskwatch model: {error}") from error
        self.model_hash, self.rule = model_hash(data), graphs.rule
        if device == "cuda" or (device == "auto" and cuda.has_gpu()):
            try:
                self._start(graphs, "cuda")
                return
            except InferenceError as error:
                if device == "cuda":
                    raise InferenceError(f"CUDA was asked for, but {error}") from error
                logger.warning("Using the CPU although there is a GPU: %s", error)
        self._start(graphs, "cpu")

    def _start(self, graphs: Graphs, device: Literal["cpu", "cuda"]) -> None:
        self.device = device
        self._chunk = cuda.FRAMES_A_RUN if device == "cuda" else 1
        self.batch_size = 8 * self._chunk * self._threads
        self._allocate = Recycler(keep=3 * self._chunk * self._threads).take

        def runner(graph: Graph, for_cuda: bytes, crops: bool) -> Runner:
            if device == "cuda":
                return cuda.CudaRunner(for_cuda, crops)
            return CpuRunner(graph.session, self._allocate, crops)

        self._proposer = Proposer(runner(graphs.proposer, graphs.cuda_proposer, crops=False), self.rule)
        self._verifier = None
        if second := graphs.verifier:
            size = second.session.get_inputs()[0].shape[1]
            self._verifier = Verifier(runner(second, second.data, crops=True), self.rule, size, self._allocate)
        # A missing cuDNN or a graph that breaks its contract only shows in a run.
        self._find([Frame(np.zeros((1, 32, 3), np.uint8), None, self.rule)])

    def analyse(self, pictures: Iterable[Picture], min_score: float | None = None) -> Iterator[Analysis | Unreadable]:
        """One result a picture, lazily and in order: its counted faces, and candidates down to `min_score`."""
        waiting = iter(pictures)
        pending: deque[Future[list[Analysis | Unreadable]]] = deque()
        pool = ThreadPoolExecutor(self._threads, "detector")
        try:
            while chunk := list(islice(waiting, self._chunk)):
                pending.append(pool.submit(self._analyse, chunk, min_score))
                if len(pending) >= 2 * self._threads:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _analyse(self, pictures: list[Picture], min_score: float | None) -> list[Analysis | Unreadable]:
        frames = [self._open(picture) for picture in pictures]
        found = iter(self._find([frame for frame in frames if isinstance(frame, Frame)]))
        return [
            Analysis(self.rule.faces(next(found), min_score), frame.width, frame.height, frame.pixels)
            if isinstance(frame, Frame)
            else frame
            for frame in frames
        ]

    def _open(self, picture: Picture) -> Frame | Unreadable:
        pixels = decode(picture.data, self._allocate)
        return pixels if isinstance(pixels, Unreadable) else Frame(pixels, picture.region, self.rule, self._allocate)

    def _find(self, frames: list[Frame]) -> list[Rows]:
        try:
            found = self._proposer.propose(frames)
            if self._verifier and frames:
                found = self._verifier.verify(frames, found)
        except InferenceError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InferenceError(f"the model failed on {self.device}: {' '.join(str(error).split())}") from error
        return [frame.finish(rows) for frame, rows in zip(frames, found, strict=True)]
