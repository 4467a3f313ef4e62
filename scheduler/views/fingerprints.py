"""Fingerprints of places in a frame, in a form that survives changes of light and compression.

A fingerprint is 12 by 12 values of local contrast. It is only ever compared with the same place of the same camera.
"""

from collections.abc import Iterable
from functools import cache
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from inference.runtime.buffer_pool import Allocate, allocate_new

Grey = NDArray[np.uint8]
Boxes = NDArray[np.float64]  # x1, y1, x2, y2 a row
Fingerprints = NDArray[np.int8]  # one a row

SIDE = 12
MARGIN = 0.1  # more would let a shared background make two faces alike
SAME_PLACE = 0.3  # intersection over union
# On this scale a change of gain becomes an offset. The 20 damps the noise of dark pixels.
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 20)


class HasBox(Protocol):
    @property
    def x1(self) -> float: ...
    @property
    def y1(self) -> float: ...
    @property
    def x2(self) -> float: ...
    @property
    def y2(self) -> float: ...


def grey_of(rgb: NDArray[np.uint8], allocate: Allocate = allocate_new) -> Grey:
    grey = allocate(*rgb.shape[:2])
    cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, grey)
    return grey


def boxes_of(things: Iterable[HasBox]) -> Boxes:
    return np.array([(thing.x1, thing.y1, thing.x2, thing.y2) for thing in things], np.float64).reshape(-1, 4)


def from_bytes(stored: Iterable[bytes]) -> Fingerprints:
    return np.frombuffer(b"".join(stored), np.int8).reshape(-1, SIDE * SIDE)


def fingerprints_at(grey: Grey, boxes: Boxes) -> Fingerprints:
    sides = boxes[:, 2:] - boxes[:, :2]
    margins = np.maximum(MARGIN * sides, (SIDE - sides) / 2)
    edges = np.hstack([np.maximum(boxes[:, :2] - margins, 0), boxes[:, 2:] + margins + 1]).astype(int)
    patches = np.empty((len(boxes), SIDE, SIDE), np.uint8)
    for patch, (x1, y1, x2, y2) in zip(patches, edges.tolist(), strict=True):
        cv2.resize(grey[y1:y2, x1:x2], (SIDE, SIDE), patch, interpolation=cv2.INTER_AREA)
    light = LOG_LEVELS[patches]
    contrast = (light - _blur() @ light @ _blur().T).reshape(-1, SIDE * SIDE)
    return np.asarray(contrast * (127 / np.abs(contrast).max(axis=1, keepdims=True, initial=0.01)), np.int8)


def similarity(first: Fingerprints, second: Fingerprints) -> NDArray[np.float32]:
    """Row by row: 1 for the same fingerprint, around 0 for unrelated ones."""
    a, b = first.astype(np.float32), second.astype(np.float32)
    return np.asarray((a * b).sum(axis=1) / np.sqrt(np.maximum((a * a).sum(axis=1) * (b * b).sum(axis=1), 1)))


def same_place(first: ArrayLike, second: ArrayLike, overlap: float = SAME_PLACE) -> NDArray[np.bool_]:
    """For boxes along the last axis; the other axes broadcast."""
    a, b = np.asarray(first), np.asarray(second)
    ax1, ay1, ax2, ay2, bx1, by1, bx2, by2 = (boxes[..., corner] for boxes in (a, b) for corner in range(4))
    across, down = np.minimum(ax2, bx2) - np.maximum(ax1, bx1), np.minimum(ay2, by2) - np.maximum(ay1, by1)
    both = (ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1)
    return np.asarray((across > 0) & (down > 0) & (across * down >= overlap * (both - across * down)))


@cache
def _blur() -> NDArray[np.float32]:
    """A Gaussian blur of a fingerprint's columns as a matrix, so that many are blurred in one step."""
    kernel = cv2.getGaussianKernel(13, 1.5, cv2.CV_32F)
    return np.asarray(cv2.filter2D(np.eye(SIDE, dtype=np.float32), -1, kernel), np.float32)
