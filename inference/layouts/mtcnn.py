"""MTCNN (Zhang et al., 2016): P-Net proposes over a pyramid, then R-Net and O-Net each judge crops.

Boxes count pixels from 1 and are rounded where facenet-pytorch rounds them, so that its results are repeated.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from inference.detections import nms_indices
from inference.errors import InferenceError
from inference.layouts.network import Network
from inference.layouts.outputs import Array, DecodedBoxes
from inference.stages.proposer import MAX_PROPOSALS

CELL, STRIDE = 12, 2
CROPS = (24, 48)
PYRAMID_STEP = 0.709
LEVEL_IOU, STAGE_IOU = 0.5, 0.7
CROPS_PER_BATCH = 256


class Cascade:
    """All three networks, or P-Net alone, whose proposals are then the result."""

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
        for network, side in zip(later, CROPS, strict=False):  # The detector's trial run never reaches them.
            _score_crops(network, np.zeros((2, side, side, 3)))

    def __call__(self, pixels: Array) -> DecodedBoxes:
        integral = cv2.integral(pixels).view(np.uint32)
        boxes, scores = self._propose(integral)
        for network, side, threshold in zip(self._later, CROPS, self._thresholds[1:], strict=False):
            boxes = _make_square(boxes)
            spans = np.clip(np.trunc(boxes), (1, 1, 0, 0), (np.inf, np.inf, *pixels.shape[1::-1])).astype(np.intp)
            spans[:, :2] -= 1
            inside = (spans[:, 2:] > spans[:, :2]).all(axis=1)
            boxes, spans = boxes[inside], spans[inside]
            if not len(boxes):
                return DecodedBoxes(boxes, np.empty((0, 1)))
            parts = np.split(spans, range(CROPS_PER_BATCH, len(spans), CROPS_PER_BATCH))
            scored = [_score_crops(network, _resize_by_area(integral, part, side, side)) for part in parts]
            offsets, scores = map(np.concatenate, zip(*scored, strict=True))
            moved = _apply_offsets(boxes, offsets, 1)
            kept = np.flatnonzero(scores > threshold)
            if network is self._later[-1]:
                kept = kept[_nms_by_smaller_area(moved[kept], scores[kept])]
            else:
                kept = kept[nms_indices(boxes[kept], scores[kept], STAGE_IOU)]
            boxes, scores = moved[kept], scores[kept]
        return DecodedBoxes(boxes, scores[:, None])

    def _propose(self, integral: Array) -> tuple[Array, Array]:
        height, width = integral.shape[0] - 1, integral.shape[1] - 1
        levels: list[tuple[Array, ...]] = [tuple(np.empty(shape, np.float32) for shape in ((0, 4), (0,), (0, 4)))]
        for scale in _scales(min(height, width), self._min_face):
            level = _resize_by_area(
                integral, np.array([[0, 0, width, height]]), int(height * scale + 1), int(width * scale + 1)
            )
            outputs = self._first.run(level)
            offsets = outputs.tensor(1, 4, None, None, what="offsets")[0]
            scores = outputs.face_probability(
                outputs.tensor(1, 2, *offsets.shape[1:], what="scores")[0].transpose(1, 2, 0)
            )
            if not np.allclose(scores.shape, (np.array(level.shape[1:3]) - CELL) / STRIDE + 1, rtol=0, atol=1):
                raise outputs.mismatch(f"a score every {STRIDE} pixels")
            y, x = np.nonzero(scores >= self._thresholds[0])
            boxes = np.floor((np.c_[x, y, x, y] * STRIDE + (1, 1, CELL, CELL)).astype(np.float32) / np.float32(scale))
            kept = nms_indices(boxes, scores[y, x], LEVEL_IOU)
            levels.append((boxes[kept], scores[y, x][kept], offsets[:, y, x].T[kept]))
        boxes, scores, offsets = map(np.concatenate, zip(*levels, strict=True))
        kept = nms_indices(boxes, scores, STAGE_IOU)[:MAX_PROPOSALS]
        return _apply_offsets(boxes[kept], offsets[kept], 0), scores[kept]


def _scales(side: int, min_face: int) -> Iterator[float]:
    scale = CELL / min_face
    while side * scale >= CELL:
        yield scale
        scale *= PYRAMID_STEP


def _score_crops(network: Network, crops: Array) -> tuple[Array, Array]:
    outputs = network.run(crops)
    return outputs.tensor(len(crops), 4, what="offsets"), outputs.face_probability(
        outputs.tensor(len(crops), 2, what="scores")
    )


def _resize_by_area(integral: Array, spans: Array, height: int, width: int) -> Array:
    """Each span of the picture at one size, as PyTorch's area mode gives it, from the picture's running sums."""

    def edges(low: Array, high: Array, count: int) -> tuple[Array, Array]:
        steps = (high - low)[:, None] * np.arange(count + 1)
        return low[:, None] + steps[:, :-1] // count, low[:, None] - (-steps[:, 1:] // count)

    top, bottom = (edge[:, :, None] for edge in edges(spans[:, 1], spans[:, 3], height))
    left, right = (edge[:, None, :] for edge in edges(spans[:, 0], spans[:, 2], width))

    def at(y: Array, x: Array) -> Array:
        taken: Array = np.take(integral.reshape(-1, 3), y * integral.shape[1] + x, axis=0)
        return taken

    totals = at(bottom, right) - at(bottom, left) - at(top, right) + at(top, left)
    means: Array = totals.astype(np.float32) / ((bottom - top) * (right - left)).astype(np.float32)[..., None]
    return means


def _apply_offsets(boxes: Array, offsets: Array, extra: int) -> Array:
    moved: Array = boxes + offsets * np.tile(boxes[:, 2:] - boxes[:, :2] + extra, 2)
    return moved


def _make_square(boxes: Array) -> Array:
    sides = boxes[:, 2:] - boxes[:, :2]
    longer = sides.max(axis=1, keepdims=True)
    corner = boxes[:, :2] + sides / 2 - longer / 2
    return np.hstack([corner, corner + longer])


def _nms_by_smaller_area(boxes: Array, scores: Array) -> list[int]:
    """Suppression by the share of the smaller box that is covered, which also removes a box inside a better one."""
    areas = (boxes[:, 2:] - boxes[:, :2] + 1).prod(axis=1)
    kept, waiting = [], np.argsort(-scores)
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        shared = np.minimum(boxes[best, 2:], boxes[waiting, 2:]) - np.maximum(boxes[best, :2], boxes[waiting, :2]) + 1
        waiting = waiting[shared.clip(0).prod(axis=1) <= STAGE_IOU * np.minimum(areas[best], areas[waiting])]
    return kept
