"""Test-time augmentation: any model also sees each frame mirrored and smaller, as YOLOv5's does."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from inference.faces import Box
from inference.frame import Frame
from inference.nms import suppress
from inference.pictures import PADDING, Pixels
from inference.rule import Rows, Rule

VARIANTS = ((0.83, True), (0.67, False))
"""Scale, and whether mirrored. Packed models rely on these, so they must never change."""


class Variant:
    """The smaller picture keeps the frame's size by padding, or a model that resizes its input would undo the scale."""

    def __init__(self, pixels: Pixels, region: Box | None, scale: float, mirrored: bool, rule: Rule) -> None:
        self._size, self._mirrored = np.array(pixels.shape[1::-1]), mirrored
        width, height = inner = np.maximum(np.round(self._size * scale), 1).astype(int).tolist()
        self._scale = np.tile(inner / self._size, 2)
        canvas = np.full_like(pixels, PADDING)
        smaller = cv2.resize(pixels, inner)
        canvas[:height, :width] = cv2.flip(smaller, 1) if mirrored else smaller
        x1, y1, x2, y2 = self._mirror(np.array([region or (0, 0, 1, 1)], float), 1)[0] * self._scale
        self.frame = Frame(canvas, (x1, y1, x2, y2), rule)

    def _mirror(self, boxes: Rows, width: int) -> Rows:
        if self._mirrored:
            boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
        return boxes

    def restore(self, rows: Rows) -> Rows:
        rows[:, :4] = np.minimum(rows[:, :4] / self._scale, np.tile(self._size, 2))
        return self._mirror(rows, self._size[0])


def find_augmented(find: Callable[[list[Frame]], list[Rows]], frames: Sequence[Frame], rule: Rule) -> list[Rows]:
    """`find` gives finished rows. A face that several variants found keeps its best box."""
    found = [find(list(frames))]
    for scale, mirrored in VARIANTS:
        variants = [Variant(frame.pixels, frame.region, scale, mirrored, rule) for frame in frames]
        found.append(list(map(Variant.restore, variants, find([variant.frame for variant in variants]))))
    return [suppress(np.concatenate(parts), rule.nms_iou) for parts in zip(*found, strict=True)]
