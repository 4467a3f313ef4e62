"""Non-maximum suppression that ignores class, so that one face is counted once."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.rule import LOWEST_SCORE, Rows, scores


def suppress(rows: Rows, iou: float) -> Rows:
    """Best first, without the rows that overlap a better one by more than `iou`. There is no limit on their number."""
    return rows[survivors(rows[:, :4], scores(rows), iou)]


def survivors(boxes: NDArray[np.float32], ranks: NDArray[np.float32], iou: float) -> NDArray[np.intp]:
    xywh = boxes.astype(np.float64)
    xywh[:, 2:] -= xywh[:, :2]
    return np.asarray(cv2.dnn.NMSBoxes(xywh, ranks, LOWEST_SCORE, iou), np.intp)  # type: ignore[arg-type]
