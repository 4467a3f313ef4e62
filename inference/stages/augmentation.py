"""Test-time augmentation: any model also sees each frame mirrored and smaller, as YOLOv5's does."""

from collections.abc import Callable

import cv2
import numpy as np

from inference.detections import Detections, Floats
from inference.pictures import PADDING
from inference.rule.stages import SearchRule
from inference.stages.pyramid import FramePyramid

AUGMENTATIONS = ((0.83, True), (0.67, False))
"""Scale, and whether mirrored. Packed models rely on these, so they must never change."""


class AugmentedCopy:
    """The smaller picture is padded to the frame's size, or a model that resizes its input would undo the scale."""

    def __init__(self, frame: FramePyramid, scale: float, mirrored: bool, rule: SearchRule) -> None:
        self._size, self._mirrored = np.array([frame.width, frame.height]), mirrored
        width, height = inner = np.maximum(np.round(self._size * scale), 1).astype(int).tolist()
        self._scale = np.tile(inner / self._size, 2)
        canvas = np.full_like(frame.pixels, PADDING)
        smaller = cv2.resize(frame.pixels, inner)
        canvas[:height, :width] = cv2.flip(smaller, 1) if mirrored else smaller
        x1, y1, x2, y2 = self._mirror(np.array([frame.region or (0, 0, 1, 1)], float), 1)[0] * self._scale
        self.frame = FramePyramid(canvas, (x1, y1, x2, y2), rule)

    def _mirror(self, xyxy: Floats, width: int) -> Floats:
        if self._mirrored:
            xyxy[:, [0, 2]] = width - xyxy[:, [2, 0]]
        return xyxy

    def restore(self, detections: Detections) -> Detections:
        """Brings this copy's detections back to the original frame."""
        xyxy = np.minimum(detections.xyxy / self._scale, np.tile(self._size, 2)).astype(np.float32)
        return detections.with_boxes(self._mirror(xyxy, self._size[0]))


def detect_augmented(
    detect: Callable[[list[FramePyramid]], list[Detections]], frames: list[FramePyramid], rule: SearchRule
) -> list[Detections]:
    """`detect` answers in each frame's own pixels. A face that was found in several copies keeps its best box."""
    found = [detect(frames)]
    for scale, mirrored in AUGMENTATIONS:
        copies = [AugmentedCopy(frame, scale, mirrored, rule) for frame in frames]
        found.append(list(map(AugmentedCopy.restore, copies, detect([copy.frame for copy in copies]))))
    return [Detections.concatenate(parts).with_nms(rule.nms_iou) for parts in zip(*found, strict=True)]
