"""Layouts whose graphs give a finished list of boxes, each with a score and a class number."""

import numpy as np

from inference.detections import LOWEST_SCORE
from inference.layouts.outputs import Array, DecodedBoxes, Outputs

LIMIT_STEP = 50
"""No graph states its limit on boxes, but those in use are multiples of this: 100, 300, 1,000."""


def end_to_end(outputs: Outputs) -> DecodedBoxes:
    """Ultralytics' exports with NMS inside, and those of models that need none, such as YOLO26."""
    rows = outputs.tensor(1, None, 6, what="corners, a score and a class")[0]
    return _read_list(outputs, rows[:, :4], rows[:, 4], rows[:, 5])


def torchvision(outputs: Outputs) -> DecodedBoxes:
    """Faster R-CNN, Mask R-CNN and RetinaNet, which order their outputs differently. Masks are not read."""
    boxes = outputs.tensor(None, 4, what="boxes")
    scores = outputs.tensor(len(boxes), what="scores")
    return _read_list(outputs, boxes, scores, outputs.tensor(len(boxes), integer=True, what="class numbers"))


def _read_list(outputs: Outputs, boxes: Array, scores: Array, numbers: Array) -> DecodedBoxes:
    used = outputs.probabilities(scores) > 0
    if not (known := np.isin(numbers[used], outputs.numbers)).all():
        raise outputs.mismatch(f"the class numbers {outputs.numbers} (one is {numbers[used][~known][0]:g})")
    kept = scores >= LOWEST_SCORE
    by_class = np.zeros((kept.sum(), outputs.classes), np.float32)
    by_class[np.arange(len(by_class)), numbers[kept].astype(np.intp)] = scores[kept]
    full = len(scores) >= 2 * LIMIT_STEP and len(scores) % LIMIT_STEP == 0
    return DecodedBoxes(boxes[kept], by_class, float(scores.min()) if full else 0.0)
