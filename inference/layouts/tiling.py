"""Finds the whole of a crowd with a graph that lists only its best 100 or 300 boxes."""

from collections.abc import Callable

import numpy as np

from inference.detections import LOWEST_SCORE
from inference.errors import InferenceError
from inference.layouts.outputs import Array, DecodedBoxes

MAX_RUNS = 62
"""The limit for one picture. It allows 32 tiles, and so some 2,000 faces from a graph that lists 100."""


def detect_in_tiles(run: Callable[[Array], DecodedBoxes], picture: Array, threshold: float, grey: int) -> DecodedBoxes:
    """Splits the picture into ever smaller tiles, until no tile fills the graph's list with boxes that would count.

    A tile is shown in place, with the rest of the picture grey, so that every face keeps its size. It keeps the boxes
    that are centred in it, and is shown with a margin so that those faces are whole.
    """
    found, threshold = run(picture), max(threshold, LOWEST_SCORE)
    # A graph that fills its list on a blank picture too gives noise, which tiles would only multiply.
    if found.cutoff_score < threshold or run(np.full_like(picture, grey)).cutoff_score >= threshold:
        return found
    waiting, done = _halves(np.array([-np.inf, -np.inf, np.inf, np.inf]), found.boxes), []
    margin = float(np.quantile(found.boxes[:, 2:] - found.boxes[:, :2], 0.95))
    for _ in range(MAX_RUNS):
        tile = waiting.pop()
        left, top, right, bottom = np.clip(tile + np.repeat([-margin, margin], 2), 0, max(picture.shape)).astype(int)
        shown = np.full_like(picture, grey)
        shown[top:bottom, left:right] = picture[top:bottom, left:right]
        found = run(shown)
        centres = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2
        # A face on the border may be centred outside in both parts' runs, so they overlap; suppression keeps one.
        inside = ((centres > tile[:2] - margin / 4) & (centres < tile[2:] + margin / 4)).all(axis=1)
        if found.cutoff_score >= threshold and inside.any():
            waiting += _halves(tile, found.boxes[inside])
        else:
            done.append((found.boxes[inside], found.scores[inside]))
        if not waiting:
            boxes, scores = map(np.concatenate, zip(*done, strict=True))
            return DecodedBoxes(boxes, scores)
    raise InferenceError(f"the graph lists only {len(found.boxes)} boxes, too few for this crowd: export it with more")


def _halves(tile: Array, boxes: Array) -> list[Array]:
    """Splits a tile at the mean of the boxes' centres, along the axis on which they spread further."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    axis = int(np.ptp(centres, axis=0).argmax())
    first, second = tile.copy(), tile.copy()
    first[2 + axis] = second[axis] = np.clip(centres[:, axis].mean(), tile[axis], tile[2 + axis])
    return [first, second]
