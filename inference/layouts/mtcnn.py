"""MTCNN (Zhang et al., 2016): P-Net proposes over a pyramid, then R-Net and O-Net each judge crops.

Boxes count pixels from 1 and are rounded where facenet-pytorch rounds them, so that its results are repeated.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from inference.errors import InferenceError
from inference.layouts.network import Network
from inference.layouts.outputs import Array, Found
from inference.nms import survivors
from inference.stages import MAX_PROPOSALS

CELL, STRIDE = 12, 2
CROPS = (24, 48)
PYRAMID_STEP = 0.709
LEVEL_IOU, STAGE_IOU = 0.5, 0.7
CROPS_A_RUN = 256


class Cascade:
    """With P-Net alone, it gives the proposals."""

    def __init__(self, networks: Sequence[Network], min_face: int, thresholds: Sequence[float]) -> None:
        first, *later = networks
        if first.height or [(net.height, net.width, net.batched) for net in later] not in (
            [],
            [(side, side, True) for side in CROPS],
        ):
            raise InferenceError(
                "the layout mtcnn needs P-Net, for pictures of any size, alone or followed by R-Net and O-Net,"
                " for any number of 24 and 48 pixel crops"
            )
        self._first, self._later, self._min_face, self._thresholds = first, later, min_face, thresholds
        for network, side in zip(later, CROPS, strict=False):  # a blank picture never reaches them
            _judge(network, np.zeros((2, side, side, 3)))

    def __call__(self, pixels: Array) -> Found:
        sums = cv2.integral(pixels).view(np.uint32)
        boxes, scores = self._propose(sums)
        for network, side, threshold in zip(self._later, CROPS, self._thresholds[1:], strict=False):
            boxes = _squared(boxes)
            spans = np.clip(np.trunc(boxes), (1, 1, 0, 0), (np.inf, np.inf, *pixels.shape[1::-1])).astype(np.intp)
            spans[:, :2] -= 1
            inside = (spans[:, 2:] > spans[:, :2]).all(axis=1)
            boxes, spans = boxes[inside], spans[inside]
            if not len(boxes):
                return Found(boxes, np.empty((0, 1)))
            parts = np.split(spans, range(CROPS_A_RUN, len(spans), CROPS_A_RUN))
            judged = [_judge(network, _averaged(sums, part, side, side)) for part in parts]
            offsets, scores = map(np.concatenate, zip(*judged, strict=True))
            moved = _moved(boxes, offsets, 1)
            kept = np.flatnonzero(scores > threshold)
            if network is self._later[-1]:
                kept = kept[_outermost(moved[kept], scores[kept])]
            else:
                kept = kept[survivors(boxes[kept], scores[kept], STAGE_IOU)]
            boxes, scores = moved[kept], scores[kept]
        return Found(boxes, scores[:, None])

    def _propose(self, sums: Array) -> tuple[Array, Array]:
        height, width = sums.shape[0] - 1, sums.shape[1] - 1
        levels = [np.empty((0, 9), np.float32)]
        for scale in _scales(min(height, width), self._min_face):
            level = _averaged(sums, np.array([[0, 0, width, height]]), int(height * scale + 1), int(width * scale + 1))
            outputs = self._first.run(level)
            offsets = outputs.one(1, 4, None, None, what="offsets")[0]
            scores = outputs.softmax(outputs.one(1, 2, *offsets.shape[1:], what="scores")[0].transpose(1, 2, 0))
            if not np.allclose(scores.shape, (np.array(level.shape[1:3]) - CELL) / STRIDE + 1, rtol=0, atol=1):
                raise outputs.mismatch(f"a score every {STRIDE} pixels")
            y, x = np.nonzero(scores >= self._thresholds[0])
            boxes = np.floor((np.c_[x, y, x, y] * STRIDE + (1, 1, CELL, CELL)).astype(np.float32) / np.float32(scale))
            rows = np.c_[boxes, scores[y, x], offsets[:, y, x].T]
            levels.append(rows[survivors(rows[:, :4], rows[:, 4], LEVEL_IOU)])
        rows = np.concatenate(levels)
        rows = rows[survivors(rows[:, :4], rows[:, 4], STAGE_IOU)][:MAX_PROPOSALS]
        return _moved(rows[:, :4], rows[:, 5:], 0), rows[:, 4]


def _scales(side: int, min_face: int) -> Iterator[float]:
    scale = CELL / min_face
    while side * scale >= CELL:
        yield scale
        scale *= PYRAMID_STEP


def _judge(network: Network, crops: Array) -> tuple[Array, Array]:
    outputs = network.run(crops)
    return outputs.one(len(crops), 4, what="offsets"), outputs.softmax(outputs.one(len(crops), 2, what="scores"))


def _averaged(sums: Array, spans: Array, height: int, width: int) -> Array:
    """Each span of the picture at one size, as PyTorch's area mode gives it, from the picture's running sums."""

    def edges(low: Array, high: Array, count: int) -> tuple[Array, Array]:
        steps = (high - low)[:, None] * np.arange(count + 1)
        return low[:, None] + steps[:, :-1] // count, low[:, None] - (-steps[:, 1:] // count)

    top, bottom = (edge[:, :, None] for edge in edges(spans[:, 1], spans[:, 3], height))
    left, right = (edge[:, None, :] for edge in edges(spans[:, 0], spans[:, 2], width))

    def at(y: Array, x: Array) -> Array:
        taken: Array = np.take(sums.reshape(-1, 3), y * sums.shape[1] + x, axis=0)
        return taken

    totals = at(bottom, right) - at(bottom, left) - at(top, right) + at(top, left)
    means: Array = totals.astype(np.float32) / ((bottom - top) * (right - left)).astype(np.float32)[..., None]
    return means


def _moved(boxes: Array, offsets: Array, extra: int) -> Array:
    moved: Array = boxes + offsets * np.tile(boxes[:, 2:] - boxes[:, :2] + extra, 2)
    return moved


def _squared(boxes: Array) -> Array:
    sides = boxes[:, 2:] - boxes[:, :2]
    longer = sides.max(axis=1, keepdims=True)
    corner = boxes[:, :2] + sides / 2 - longer / 2
    return np.hstack([corner, corner + longer])


def _outermost(boxes: Array, scores: Array) -> list[int]:
    """Suppression by the share of the smaller box that is covered, which also removes a box inside a better one."""
    areas = (boxes[:, 2:] - boxes[:, :2] + 1).prod(axis=1)
    kept, waiting = [], np.argsort(-scores)
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        shared = np.minimum(boxes[best, 2:], boxes[waiting, 2:]) - np.maximum(boxes[best, :2], boxes[waiting, :2]) + 1
        waiting = waiting[shared.clip(0).prod(axis=1) <= STAGE_IOU * np.minimum(areas[best], areas[waiting])]
    return kept
