"""Follows a poster before a camera that pans, where it keeps its place in the scene and not in the frame.

Two faces that look alike are one thing if the scene around them has moved by as much as they have.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from scheduler.views.fingerprints import (
    LOG_LEVELS,
    Boxes,
    Fingerprints,
    Grey,
    boxes_of,
    fingerprints_at,
    from_bytes,
    same_place,
    similarity,
)
from scheduler.views.frames import AnalysedFrame
from storage.fixtures import Sighting

LOOK_ALIKE = 0.7  # low, since a detector draws its box a little differently in each frame
MOST_GROWTH = 1.4  # of a box's width
SCENE_MATCH = 0.4  # the correlation of two frames' detail from which they show the same place
SURROUNDINGS = 0.25  # how far around a face the scene is compared, as a share of the frame's width
COARSE_SIDE = 160  # pixels; the surroundings are shrunk to about this, which allows for a change of perspective


@dataclass(frozen=True)
class Comparison:
    camera_moved: bool
    similarity: float = 0.0  # of the earlier sighting to this frame at the same place in the scene


def look_alikes(faces: Sequence[Sighting], boxes: Boxes, fingerprints: Fingerprints) -> NDArray[np.float32]:
    """Faces by earlier things: their similarity where they are alike and at different places, and otherwise 0."""
    ours, theirs = from_bytes(face.fingerprint for face in faces).astype(np.float32), fingerprints.astype(np.float32)
    # A matrix product would wake BLAS's threads, whose waiting costs far more than this small sum.
    products = np.einsum("ik,jk->ij", ours, theirs)
    lengths = (np.sqrt(np.einsum("ik,ik->i", own, own)) for own in (ours, theirs))
    scores: NDArray[np.float32] = products / np.maximum(np.outer(*lengths), 1)
    scores[scores < LOOK_ALIKE] = 0
    rows, columns = np.nonzero(scores)
    if len(rows):
        here, there = boxes_of(faces)[rows], boxes[columns]
        growth = np.maximum(here[:, 2] - here[:, 0], 1) / np.maximum(there[:, 2] - there[:, 0], 1)
        scores[rows, columns] *= (np.maximum(growth, 1 / growth) <= MOST_GROWTH) & ~same_place(here, there, 0.8)
    return scores


def compare(frame: AnalysedFrame, face: Sighting, older: Grey, earlier: Sighting) -> Comparison:
    """`older` is the picture in which `earlier` was seen."""
    shift = _exact_shift(frame.grey, face, older, earlier)
    unmoved = _scene_match(frame.grey, older, earlier, (0, 0))
    if shift is None or (moved := _scene_match(frame.grey, older, earlier, shift)) < SCENE_MATCH or moved <= unmoved:
        return Comparison(camera_moved=unmoved < SCENE_MATCH)
    shown = fingerprints_at(frame.grey, boxes_of([earlier]) + np.tile(shift, 2))
    return Comparison(True, float(similarity(from_bytes([earlier.fingerprint]), shown)[0]))


def _exact_shift(grey: Grey, face: Sighting, older: Grey, earlier: Sighting) -> tuple[int, int] | None:
    """How far the earlier face has moved, to the pixel. None where it would reach over the frame's edge."""
    x1, y1, x2, y2 = (max(round(side), 0) for side in (earlier.x1, earlier.y1, earlier.x2, earlier.y2))
    patch = older[y1:y2, x1:x2]
    reach = max(3, patch.shape[1] // 3)
    left = max(round((face.x1 + face.x2 - patch.shape[1]) / 2) - reach, 0)
    top = max(round((face.y1 + face.y2 - patch.shape[0]) / 2) - reach, 0)
    searched = grey[top : top + patch.shape[0] + 2 * reach, left : left + patch.shape[1] + 2 * reach]
    if not patch.size or searched.shape[0] < patch.shape[0] or searched.shape[1] < patch.shape[1]:
        return None
    x, y = cv2.minMaxLoc(cv2.matchTemplate(searched, patch, cv2.TM_CCOEFF_NORMED))[3]
    return left + x - x1, top + y - y1


def _scene_match(grey: Grey, older: Grey, earlier: Sighting, shift: tuple[int, int]) -> float:
    """The correlation of the detail around the earlier face with this frame's detail, that far away."""
    (height, width), (dx, dy), reach = grey.shape, shift, SURROUNDINGS * grey.shape[1]
    left, right = max(round(earlier.x1 - reach), 0, -dx), min(round(earlier.x2 + reach), width, width - dx)
    top, bottom = max(round(earlier.y1 - reach), 0, -dy), min(round(earlier.y2 + reach), height, height - dy)
    scale = min(COARSE_SIDE / (2 * reach), 1)
    size = (round((right - left) * scale), round((bottom - top) * scale))
    if min(size) < COARSE_SIDE // 8:
        return 0.0
    then, now = older[top:bottom, left:right], grey[top + dy : bottom + dy, left + dx : right + dx]
    return float(cv2.matchTemplate(_detail(then, size), _detail(now, size), cv2.TM_CCOEFF_NORMED)[0, 0])


def _detail(grey: Grey, size: tuple[int, int]) -> NDArray[np.float32]:
    """Clipped, so that a few strong edges, such as those of the face itself, cannot decide."""
    levels = LOG_LEVELS[np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)]
    return np.asarray(np.clip(levels - cv2.GaussianBlur(levels, (0, 0), 2), -0.05, 0.05), np.float32)
