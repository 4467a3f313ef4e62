"""Finds the whole of a crowd with a graph that lists only its best 100 or 300 boxes."""

from collections.abc import Callable

import numpy as np

from inference.errors import InferenceError
from inference.layouts.outputs import Array, Found
from inference.rule import LOWEST_SCORE

MOST_RUNS = 62
"""For one picture: 32 parts, and so some 2,000 faces at a limit of 100."""


def uncut(run: Callable[[Array], Found], picture: Array, threshold: float, grey: int) -> Found:
    """While the list is full of boxes that would count, each half of the crowd is shown alone, in its own place.

    So every face keeps its size. A part owns the boxes centred in it, and is shown with a margin to see them whole.
    """
    found, threshold = run(picture), max(threshold, LOWEST_SCORE)
    if found.cut_at < threshold or run(np.full_like(picture, grey)).cut_at >= threshold:  # noise is no crowd
        return found
    waiting, done = _halves(np.array([-np.inf, -np.inf, np.inf, np.inf]), found.boxes), []
    margin = float(np.quantile(found.boxes[:, 2:] - found.boxes[:, :2], 0.95))
    for _ in range(MOST_RUNS):
        part = waiting.pop()
        left, top, right, bottom = np.clip(part + np.repeat([-margin, margin], 2), 0, max(picture.shape)).astype(int)
        shown = np.full_like(picture, grey)
        shown[top:bottom, left:right] = picture[top:bottom, left:right]
        found = run(shown)
        centres = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2
        # A face on the border may be centred outside in both parts' runs, so they overlap; suppression keeps one.
        own = ((centres > part[:2] - margin / 4) & (centres < part[2:] + margin / 4)).all(axis=1)
        if found.cut_at >= threshold and own.any():
            waiting += _halves(part, found.boxes[own])
        else:
            done.append((found.boxes[own], found.scores[own]))
        if not waiting:
            boxes, scores = map(np.concatenate, zip(*done, strict=True))
            return Found(boxes, scores)
    raise InferenceError(f"the graph lists only {len(found.boxes)} boxes, too few for this crowd: export it with more")


def _halves(part: Array, boxes: Array) -> list[Array]:
    """Through the middle of the boxes, across their longer spread."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    axis = int(np.ptp(centres, axis=0).argmax())
    first, second = part.copy(), part.copy()
    first[2 + axis] = second[axis] = np.clip(centres[:, axis].mean(), part[axis], part[2 + axis])
    return [first, second]
