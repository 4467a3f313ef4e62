"""One graph that takes normalised floats, on one device."""

import functools
import threading
from contextlib import nullcontext
from typing import Any

import numpy as np

from inference.errors import InferenceError
from inference.layouts.outputs import Array, Outputs
from inference.models.graphs import describe_tensors
from inference.models.manifest import Manifest
from inference.runtime import cuda
from inference.runtime.sessions import open_session

TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Network:
    """`manifest` is complete: its layout's defaults have been filled in."""

    def __init__(self, graph: bytes, manifest: Manifest, on_gpu: bool) -> None:
        self._manifest = manifest
        try:
            session = open_session(graph)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InferenceError(f"ONNX Runtime cannot load it ({' '.join(str(error).split())})") from error
        self._input, *others = inputs = session.get_inputs()
        shape = [length if isinstance(length, int) and length > 0 else None for length in self._input.shape]
        if others or self._input.type not in TYPES or shape[:-2] not in ([3], [1, 3], [None, 3]):
            raise InferenceError(f"its input must be one picture of floats, [1,3,H,W], not {describe_tensors(inputs)}")
        self.batched = shape[:-2] == [None, 3]
        self.height, self.width = shape[-2:]
        if (self.height is None) != (self.width is None):
            raise InferenceError(f"its height and width must both be fixed, or both free: {describe_tensors(inputs)}")
        self._session: Any = lambda _: session
        self._lock = threading.Lock() if on_gpu else nullcontext()  # Runs take turns, to bound the GPU's memory.
        if on_gpu:  # Each shape gets a session of its own, for the reason that `cuda.Bucket` gives.
            self._session = functools.lru_cache(cuda.MAX_SESSIONS)(lambda _: cuda.open_on_gpu(graph))

    def run(self, pictures: Array) -> Outputs:
        """On RGB pictures, [N,H,W,3], from 0 to 255."""
        manifest = self._manifest
        planes = pictures.transpose(0, 3, 1, 2)[:, :: -1 if manifest.channels == "bgr" else 1]
        batch = np.array(planes, np.float32, order="C")
        batch -= np.array(manifest.mean, np.float32)[:, None, None]
        batch /= np.array(manifest.std, np.float32)[:, None, None]
        batch = batch.astype(TYPES[self._input.type], copy=False)
        with self._lock:
            session = self._session(batch.shape)
            results = session.run(None, {self._input.name: batch if len(self._input.shape) == 4 else batch[0]})
        tensors = {
            output.name: result.astype(np.float32) if result.dtype == np.float16 else result
            for output, result in zip(session.get_outputs(), results, strict=True)
        }
        if any(np.isnan(tensor).any() for tensor in tensors.values()):
            raise InferenceError("the graph gave NaN")
        return Outputs(tensors, pictures.shape[1], pictures.shape[2], manifest)
