"""Pictures in, faces out."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from inference.errors import InferenceError
from inference.model import SHIPPED, model_hash
from inference.nms import suppress
from inference.pictures import Analysis, Picture, Unreadable, decode
from inference.rule import Rule, scores

__all__ = ["Analysis", "Detector", "Picture", "Unreadable"]


class Detector:
    def __init__(
        self, model: Path | None = None, device: Literal["auto", "cpu", "cuda"] = "auto", threads: int | None = None
    ) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        path = model or SHIPPED
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.set_default_logger_severity(4)
        providers = ["CUDAExecutionProvider"] * (device == "cuda") + ["CPUExecutionProvider"]
        try:
            data = path.read_bytes()
            self._session = onnxruntime.InferenceSession(data, options, providers=providers)
        except Exception as error:
            raise InferenceError(f"cannot load the model {path}: {error}") from error
        if [tensor.name for tensor in self._session.get_outputs()] != ["candidates"]:
            raise InferenceError(f"{path} is not a maskwatch model")
        self.device = "cuda" if "CUDAExecutionProvider" in self._session.get_providers() else "cpu"
        if device == "cuda" and self.device != "cuda":
            raise InferenceError("CUDA was asked for but does not work here")
        self.model_hash = model_hash(data)
        self._threads = threads or os.cpu_count() or 1
        self.batch_size = 8 * self._threads
        self._rule = Rule()

    def analyse(self, pictures: Iterable[Picture], min_score: float | None = None) -> Iterator[Analysis | Unreadable]:
        """One result a picture, lazily and in order."""
        pending: deque[Future[Analysis | Unreadable]] = deque()
        with ThreadPoolExecutor(self._threads) as pool:
            for picture in pictures:
                pending.append(pool.submit(self._analyse, picture, min_score))
                if len(pending) > self._threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _analyse(self, picture: Picture, min_score: float | None) -> Analysis | Unreadable:
        pixels = decode(picture.data)
        if isinstance(pixels, Unreadable):
            return pixels
        height, width = pixels.shape[:2]
        scale = max(self._rule.min_side / max(height, width), 1.0)
        view = cv2.resize(pixels, None, fx=scale, fy=scale) if scale > 1 else pixels
        bottom, right = -view.shape[0] % 32, -view.shape[1] % 32
        padded = cv2.copyMakeBorder(view, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(114, 114, 114))
        rows = self._session.run(None, {"frames": padded[None]})[0][0]
        rows = rows[rows[:, 4] >= 0.02]
        rows[:, :4] = np.clip(rows[:, :4] / scale, 0, (width, height, width, height))
        rows = suppress(rows[scores(rows) >= 0.02], self._rule.nms_iou)
        return Analysis(self._rule.faces(rows, min_score), width, height, pixels)
