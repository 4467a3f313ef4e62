"""Non-maximum suppression that ignores class, so that one face is counted once."""

import cv2
import numpy as np

from inference.rule import LOWEST_SCORE, Rows, scores


def suppress(rows: Rows, iou: float) -> Rows:
    """Best first, without the rows that overlap a better one by more than `iou`. There is no limit on their number."""
    xywh = rows[:, :4].astype(np.float64)
    xywh[:, 2:] -= xywh[:, :2]
    return rows[np.asarray(cv2.dnn.NMSBoxes(xywh, scores(rows), LOWEST_SCORE, iou), np.intp)]  # type: ignore[arg-type]
