"""Layouts with a row for every cell, whose graphs have already decoded the boxes: YOLO's two."""

from inference.detections import LOWEST_SCORE
from inference.layouts.outputs import Array, DecodedBoxes, Outputs, centres_to_xyxy, grid_shape

STRIDES = (4, 8, 16, 32, 64, 128)


def yolov5(outputs: Outputs) -> DecodedBoxes:
    """YOLOv3 to YOLOv7: centre, size, objectness and a score a class."""
    what = f"a box, objectness and {outputs.classes} classes"
    rows = outputs.tensor(1, None, 5 + outputs.classes, what=what)[0]
    _check_grid(outputs, rows, anchors=range(2, 7))
    rows = rows[rows[:, 4] >= LOWEST_SCORE]
    return DecodedBoxes(centres_to_xyxy(rows[:, :2], rows[:, 2:4]), rows[:, 4:5] * rows[:, 5:])


def ultralytics(outputs: Outputs) -> DecodedBoxes:
    """YOLOv8 and later: a column a cell, with no objectness."""
    columns = outputs.tensor(1, 4 + outputs.classes, None, what=f"a box and {outputs.classes} classes")[0]
    _check_grid(outputs, columns.T, anchors=range(1, 2))
    rows = columns[:, columns[4:].max(axis=0) >= LOWEST_SCORE].T
    return DecodedBoxes(centres_to_xyxy(rows[:, :2], rows[:, 2:4]), rows[:, 4:])


def _check_grid(outputs: Outputs, rows: Array, anchors: range) -> None:
    levels = [
        down * across for down, across in (grid_shape(outputs.height, outputs.width, stride) for stride in STRIDES)
    ]
    totals = {sum(levels[first:last]) for last in range(1, len(levels) + 1) for first in range(last)}
    if not any(len(rows) == total * count for total in totals for count in anchors):
        raise outputs.mismatch("a box for each cell of the picture")
    outputs.probabilities(rows[:, 4:])
    if not rows[:, 0].max() > outputs.width / 2:
        raise outputs.mismatch("boxes in pixels, not in fractions or offsets")
