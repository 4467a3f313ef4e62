"""Pictures in, faces out."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from inference.detections import Detections
from inference.errors import InferenceError
from inference.faces import Face
from inference.light import LightLevels, measure_light
from inference.models.graphs import READINGS, Graph, NativeGraphs
from inference.models.loading import Model, load_model
from inference.models.resolver import ModelName, resolve
from inference.pictures import Analysis, Picture, Pixels, Unreadable, decode, jpeg_size
from inference.runtime import cuda, gpu_support
from inference.runtime.batching import map_in_batches
from inference.runtime.buffer_pool import BufferPool
from inference.runtime.sessions import STRIDE, CpuRunner, Runner, Shape
from inference.stages.augmentation import detect_augmented
from inference.stages.proposer import Proposer
from inference.stages.pyramid import REGION_MARGIN, FramePyramid, to_frame_pixels
from inference.stages.verifier import Verifier

if TYPE_CHECKING:
    from inference.layouts.adapter import ThirdPartyProposer

__all__ = ["Analysis", "Detector", "Device", "Picture", "Unreadable", "default_threads", "usable_cores"]

logger = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "cuda"]
DEFAULT_THREADS_LIMIT = 16


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    return min(usable_cores(), DEFAULT_THREADS_LIMIT)


class Detector:
    """One model on one device. Each thread takes a few pictures all the way, so decoding overlaps inference.

    CUDA does not survive a fork: make the detector in the process that uses it.
    """

    device: Literal["cpu", "cuda"]
    """The device that is really in use, which `auto` leaves open."""
    batch_size: int
    """How many pictures keep every thread busy."""
    input_size: int | None
    """The long side that every picture is brought to, for a model that has one."""

    def __init__(self, model: ModelName | None = None, device: Device = "auto", threads: int | None = None) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise InferenceError(f"the device must be auto, cpu or cuda, not {device!r}")
        self._threads = threads or default_threads()
        file = resolve(model)
        self.model_hash, self.model_bytes = file.hash, len(file.data)
        try:
            self.model = load_model(file.data)
        except ValueError as error:
            raise InferenceError(f"cannot use the model {file.name}: {error}") from error
        self.rule = self.model.rule
        if device == "cuda" or (device == "auto" and gpu_support.has_gpu()):
            try:
                self._start(self.model, "cuda")
                return
            except InferenceError as error:
                cause = f"{unsupported} ({error})" if (unsupported := gpu_support.why_unsupported()) else error
                if device == "cuda":
                    raise InferenceError(f"CUDA was asked for, but {cause}") from error
                logger.warning("Using the CPU although there is a GPU: %s", cause)
        try:
            self._start(self.model, "cpu")
        except InferenceError as error:
            raise InferenceError(f"cannot use the model {file.name}: {error}") from error

    def _start(self, model: Model, device: Literal["cpu", "cuda"]) -> None:
        self.device = device
        self._frames_per_task = cuda.FRAMES_PER_BATCH if device == "cuda" else 1
        self.batch_size = 8 * self._frames_per_task * self._threads
        # A GPU's batches are gathered by size, which needs a choice of pictures however few the threads are.
        self._ahead = self._frames_per_task * max(2 * self._threads, 8 if device == "cuda" else 0)
        self._allocate = BufferPool(keep=self._ahead + self._frames_per_task * self._threads).take

        def runner(graph: Graph, crops: bool) -> Runner:
            if device == "cuda":
                return cuda.CudaRunner(graph.for_cuda(), crops)
            return CpuRunner(graph.session, self._allocate, crops)

        self._proposer: Proposer | ThirdPartyProposer
        if isinstance(first := model.first, NativeGraphs):
            self._proposer = Proposer(runner(first.proposer, crops=False), self.rule)
            self.input_size = None
        else:
            self._proposer = first(device == "cuda")
            self.input_size = self._proposer.size
        self._verifier = None
        if second := model.second:
            size = second.session.get_inputs()[0].shape[1]
            gives_facing = second.session.get_outputs()[0].name == READINGS
            self._verifier = Verifier(
                runner(second, crops=True), self.rule, size, self._allocate, model.classless, gives_facing
            )
        # A missing cuDNN or a graph with wrong outputs only fails when it runs, so run it once now.
        self._run_stages([FramePyramid(np.zeros((1, 32, 3), np.uint8), None, self.rule)])

    def analyse(self, pictures: Iterable[Picture], min_score: float | None = None) -> Iterator[Analysis | Unreadable]:
        """One result a picture, lazily and in order: its counted faces, and candidates down to `min_score`."""
        work = partial(self._analyse, min_score=min_score)
        return map_in_batches(work, pictures, self._batch_shape, self._frames_per_task, self._threads, self._ahead)

    def proposals(self, pixels: Pixels) -> tuple[FramePyramid, Detections]:
        """The first stage's answer, in the pixels of the pyramid's level 0. A second stage is trained on this."""
        frame = FramePyramid(pixels, None, self.rule)
        return frame, self._proposer.propose([frame]).detections

    def detect(self, pixels: Pixels) -> Detections:
        """All detections, before the counting thresholds are applied. Thresholds are chosen on this."""
        (detections,), _ = self._detect([FramePyramid(pixels, None, self.rule)])
        return detections

    def _batch_shape(self, picture: Picture) -> Shape | None:
        """The GPU's batch that a picture will probably run in. A wrong guess wastes slots and changes no result."""
        if self.device == "cpu" or not (size := jpeg_size(picture.data)):
            return None
        scale = self.rule.zoom_for(*size)
        x1, y1, x2, y2 = picture.region or (0, 0, 1, 1)
        height, width = (
            round(min(side * scale, side * scale * share + 2 * REGION_MARGIN + STRIDE))
            for side, share in zip(size, (y2 - y1, x2 - x1), strict=True)
        )
        return cuda.frame_shape(height, width)

    def _analyse(self, pictures: list[Picture], min_score: float | None) -> list[Analysis | Unreadable]:
        frames = [self._decode(picture) for picture in pictures]
        readable = [frame for frame in frames if isinstance(frame, FramePyramid)]
        found, light = self._detect(readable)
        analyses = (
            Analysis(self._faces(detections, min_score), frame.width, frame.height, frame.pixels, grade)
            for frame, detections, grade in zip(readable, found, light.grades(), strict=True)
        )
        return [frame if isinstance(frame, Unreadable) else next(analyses) for frame in frames]

    def _detect(self, frames: list[FramePyramid]) -> tuple[list[Detections], LightLevels]:
        found = detect_augmented(self._run_stages, frames, self.rule) if self.model.tta else self._run_stages(frames)
        light = measure_light([frame.levels[-1] for frame in frames])
        return self.rule.correct_for_light(light, found), light

    def _faces(self, detections: Detections, min_score: float | None) -> list[Face]:
        faces = self.rule.faces(detections, min_score)
        return faces if self.model.tells_masks else [replace(face, label="face") for face in faces]

    def _decode(self, picture: Picture) -> FramePyramid | Unreadable:
        pixels = decode(picture.data, self._allocate)
        return (
            pixels
            if isinstance(pixels, Unreadable)
            else FramePyramid(pixels, picture.region, self.rule, self._allocate)
        )

    def _run_stages(self, frames: list[FramePyramid]) -> list[Detections]:
        if not frames:
            return []
        try:
            batch = self._proposer.propose(frames)
            if self._verifier:
                batch = self._verifier.verify(frames, batch)
        except InferenceError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InferenceError(f"the model failed on {self.device}: {' '.join(str(error).split())}") from error
        return [found.without_nested(self.rule.nesting_from) for found in to_frame_pixels(frames, batch, self.rule)]
