"""What decoders take and give, and the checks that keep a mismatch from becoming wrong boxes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.errors import InferenceError
from inference.models.manifest import Manifest

Array = NDArray[Any]
ROUNDING_TOLERANCE = 2e-3
"""Half-precision graphs round probabilities by this much."""


class DecodedBoxes(NamedTuple):
    """A graph's boxes with its own class numbers, which the adapter then converts to `Detections`."""

    boxes: Array
    """Left, top, right and bottom, in the pixels that the graph saw."""
    scores: Array
    """One column for each of the model's class numbers."""
    cutoff_score: float = 0.0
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

    def tensor(self, *shape: int | None, integer: bool = False, what: str) -> Array:
        """The only output of this shape, where None is any length. Exporters name and order them as they like."""
        fitting = [
            tensor
            for tensor in self.tensors.values()
            if tensor.ndim == len(shape)
            and (tensor.dtype.kind in "iu") == integer
            and all(wanted in (None, length) for wanted, length in zip(shape, tensor.shape, strict=True))
        ]
        if len(fitting) != 1:
            raise self.mismatch(f"one output [{', '.join(str(length or 'N') for length in shape)}] of {what}")
        return fitting[0]

    def probabilities(self, values: Array) -> Array:
        if values.size and not (values.min() >= -ROUNDING_TOLERANCE and values.max() <= 1 + ROUNDING_TOLERANCE):
            raise self.mismatch(f"scores from 0 to 1 (these go from {values.min():.3g} to {values.max():.3g})")
        return values

    def face_probability(self, pairs: Array) -> Array:
        """Takes pairs of background and face probabilities, and returns the face's."""
        if not np.allclose(self.probabilities(pairs).sum(axis=-1), 1, atol=ROUNDING_TOLERANCE):
            raise self.mismatch("background and face scores that add up to 1")
        return pairs[..., 1]


Decoder = Callable[[Outputs], DecodedBoxes]


def centres_to_xyxy(centres: Array, sides: Array) -> Array:
    return np.hstack([centres - sides / 2, centres + sides / 2])


def clipped_exp(logs: Array) -> Array:
    """The exponential, limited so that it cannot overflow."""
    sides: Array = np.exp(np.minimum(logs, 20))
    return sides


def grid_shape(height: int, width: int, stride: int) -> tuple[int, int]:
    return -(-height // stride), -(-width // stride)
