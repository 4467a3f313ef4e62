"""What decoders take and give, and the checks that keep a mismatch from becoming wrong boxes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.errors import InferenceError
from inference.models.manifest import Manifest

Array = NDArray[Any]
SLACK = 2e-3
"""Half-precision graphs round probabilities by this much."""


class Found(NamedTuple):
    boxes: Array
    """x1, y1, x2, y2 in the pixels that the graph saw."""
    scores: Array
    """One column for each of the model's class numbers."""
    cut_at: float = 0.0
    """If the graph's own limit on boxes was reached, the score under which it may have dropped some."""


@dataclass(frozen=True)
class Outputs:
    """One run of a graph on one picture."""

    tensors: dict[str, Array]
    height: int
    width: int
    manifest: Manifest

    @property
    def classes(self) -> int:
        return max(self.numbers) + 1

    @property
    def numbers(self) -> list[int]:
        return list(self.manifest.classes) if isinstance(self.manifest.classes, dict) else [0]

    def mismatch(self, expected: str) -> InferenceError:
        shapes = ", ".join(f"{name} {list(tensor.shape)}" for name, tensor in self.tensors.items())
        return InferenceError(
            f"the layout {self.manifest.layout} needs {expected}, but for {self.width}x{self.height} pixels"
            f" the graph gave {shapes}"
        )

    def one(self, *shape: int | None, whole: bool = False, what: str) -> Array:
        """The only output of this shape, where None is any length. Exporters name and order them as they like."""
        fitting = [
            tensor
            for tensor in self.tensors.values()
            if tensor.ndim == len(shape)
            and (tensor.dtype.kind in "iu") == whole
            and all(wanted in (None, length) for wanted, length in zip(shape, tensor.shape, strict=True))
        ]
        if len(fitting) != 1:
            raise self.mismatch(f"one output [{', '.join(str(length or 'N') for length in shape)}] of {what}")
        return fitting[0]

    def probabilities(self, values: Array) -> Array:
        if values.size and not (values.min() >= -SLACK and values.max() <= 1 + SLACK):
            raise self.mismatch(f"scores from 0 to 1 (these go from {values.min():.3g} to {values.max():.3g})")
        return values

    def softmax(self, pairs: Array) -> Array:
        """The second of each pair of background and face."""
        if not np.allclose(self.probabilities(pairs).sum(axis=-1), 1, atol=SLACK):
            raise self.mismatch("background and face scores that add up to 1")
        return pairs[..., 1]


Decoder = Callable[[Outputs], Found]


def corners(centres: Array, sides: Array) -> Array:
    return np.hstack([centres - sides / 2, centres + sides / 2])


def grown(logs: Array) -> Array:
    sides: Array = np.exp(np.minimum(logs, 20))
    return sides


def cells(height: int, width: int, stride: int) -> tuple[int, int]:
    return -(-height // stride), -(-width // stride)
