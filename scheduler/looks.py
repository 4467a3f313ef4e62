"""How a place in a frame looks, in a form that survives changes of light and compression.

A look is 12 by 12 values of local contrast. It is only ever compared with the same place of the same camera.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
Box = Sequence[float]

SIDE = 12
MARGIN = 0.1  # more would let a shared background make two faces alike
SAME_PLACE = 0.3  # intersection over union
_LOG = np.log(np.arange(256, dtype=np.float32) + 20)  # a change of gain becomes an offset; the 20 damps dark noise


def grey_of(rgb: NDArray[np.uint8]) -> Grey:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)


def look_at(grey: Grey, box: Box) -> bytes:
    x1, y1, x2, y2 = box
    dx, dy = (max(MARGIN * side, (SIDE - side) / 2) for side in (x2 - x1, y2 - y1))
    patch = grey[max(int(y1 - dy), 0) : int(y2 + dy) + 1, max(int(x1 - dx), 0) : int(x2 + dx) + 1]
    light = _LOG[np.asarray(cv2.resize(patch, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)]
    contrast = light - cv2.GaussianBlur(light, (0, 0), 1.5)
    return bytes((contrast * (127 / max(float(np.abs(contrast).max()), 0.01))).astype(np.int8).tobytes())


def likeness(first: bytes, second: bytes) -> float:
    """1 for the same look, around 0 for unrelated ones."""
    a, b = (np.frombuffer(look, np.int8).astype(np.float32) for look in (first, second))
    return float(a @ b) / math.sqrt(max(float(a @ a) * float(b @ b), 1.0))


def same_place(a: Box, b: Box, overlap: float = SAME_PLACE) -> bool:
    if a[0] >= b[2] or b[0] >= a[2] or a[1] >= b[3] or b[1] >= a[3]:
        return False
    shared = (min(a[2], b[2]) - max(a[0], b[0])) * (min(a[3], b[3]) - max(a[1], b[1]))
    return shared >= overlap * ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)
