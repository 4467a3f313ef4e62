"""Makes training photos of surveillance frames, whose labels are only one point for each head.

A model that finds faces says which heads show one, and how large heads are at each height in the frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment
from scipy.stats import siegelslopes

from inference.detections import Detections
from inference.detector import Detector
from inference.pictures import Pixels
from inference.stages.pyramid import pyramid
from maskwatch.labels.boxes import Floats
from maskwatch.research.training.painting import dye_hair, guess_landmarks, paste_face, with_painted_masks
from maskwatch.research.training.photos import AWAY, FACE, HEAD, MASK, NO_MASK, Boxes, Photo

FACE_SCORE, AWAY_SCORE = 0.48, 0.36
"""A head shows its face from the first face score, and faces away under the second. Between them it is unknown."""
CLEAR_SCORE = 0.68
LARGEST_RATIO = 1.8
"""Of a face's extent to that of other faces at its height in the frame."""
SMALLEST_AWAY = 8.5
"""Under this extent in pixels, a face that was not found may simply be too small to find."""
SMALLEST_PLANTED = 6.5
SMALLEST_HEAD = 4.5
FACES_FOR_PERSPECTIVE = 8
FACE_SHAPE = np.array([0.9, 1.11])
"""A typical face's width and height, in extents."""
PASTED_SHARE = 0.5
DYED_SHARE = 0.25
"""Of heads that face away. Nearly all in these frames have black hair, and fair hair must not pass for skin."""


@dataclass(frozen=True)
class MarkedFrame:
    """A frame's head points, and for each the face that a model found there. Without one, the score is 0."""

    pixels: Pixels
    points: Floats
    boxes: Boxes
    scores: Floats
    mask_probabilities: Floats

    @classmethod
    def match(cls, pixels: Pixels, points: Floats, found: Detections) -> "MarkedFrame":
        """Gives each point at most one of the faces: a near and likely one."""
        boxes, scores, masked = found.xyxy.astype(float), found.head_score, found.class_probabilities[:, MASK]
        offsets = points[:, None] - (boxes[:, :2] + boxes[:, 2:]) / 2
        distances = np.linalg.norm(offsets, axis=2) / (0.9 * extents(boxes) + 1.5)
        gains = np.where(distances < 1, scores * (1.5 - distances), 0)
        heads, faces = linear_sum_assignment(gains, maximize=True)
        near = gains[heads, faces] > 0
        own = np.zeros((len(points), 6))
        own[heads[near]] = np.column_stack([boxes, scores, masked])[faces[near]]
        return cls(pixels, points, own[:, :4], own[:, 4], own[:, 5])

    def sizes(self) -> Floats:
        """The height in the frame and the extent of each clear face."""
        return np.column_stack([self.points[:, 1], extents(self.boxes)])[self.scores >= 0.4]


def extents(boxes: Boxes) -> Floats:
    return np.asarray(np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1)))


def perspective(sizes: Floats) -> Floats:
    """The slope and intercept of a head's extent against its height in the frame."""
    return np.array(siegelslopes(sizes[:, 1], sizes[:, 0]))


def label_heads(frames: Sequence[MarkedFrame], nobody_masked: bool) -> list[Photo]:
    """A photo for each frame of one data set. Frames with few faces take the whole set's perspective."""
    usual, photos = perspective(np.vstack([frame.sizes() for frame in frames])[:2000]), []
    for frame in frames:
        own = frame.sizes()
        line = perspective(own) if len(own) >= FACES_FOR_PERSPECTIVE and np.ptp(own[:, 0]) > 100 else usual
        expected = np.maximum(np.polyval(line, frame.points[:, 1]), SMALLEST_HEAD)
        half = expected[:, None] * FACE_SHAPE / 2
        # The model takes some whole bodies seen from above for faces. Their size gives them away.
        ratio = extents(frame.boxes) / expected
        scores = frame.scores * (ratio < LARGEST_RATIO)
        fits = (scores >= FACE_SCORE) | ((scores >= AWAY_SCORE) & (ratio > 1 / LARGEST_RATIO))
        boxes = np.where(fits[:, None], frame.boxes, np.hstack([frame.points - half, frame.points + half]))
        # A doubtful "mask" is usually the back or top of a head, all the more where it is large.
        least_mask_score = np.interp(extents(boxes), (10, 22), (0.55 if nobody_masked else 0.42, CLEAR_SCORE))
        away = scores < np.where(frame.mask_probabilities > 0.5, least_mask_score, AWAY_SCORE)
        labels = np.where(away & (expected >= SMALLEST_AWAY), AWAY, HEAD)
        labels[(scores >= FACE_SCORE) & (frame.mask_probabilities < (0.5 if nobody_masked else 0.15))] = NO_MASK
        labels[(scores >= CLEAR_SCORE) & (frame.mask_probabilities > 0.9)] = MASK
        photos.append(Photo(pyramid(frame.pixels), boxes, labels, all_heads=True))
    return photos


def with_unlabelled_heads(photo: Photo, detector: Detector) -> Photo:
    """Adds the heads without a readable face that a model finds, which labels of faces would teach as background."""
    faces = detector.rule.faces(detector.detect(photo.levels[0]), None)
    heads = [face for face in faces if face.counted_as in ("away", "unsure")]
    boxes = np.array([head.box for head in heads]).reshape(-1, 4)
    labels = np.array([AWAY if head.counted_as == "away" else HEAD for head in heads], np.int64)
    overlaps = (boxes[:, None, :2] < photo.boxes[:, 2:]) & (boxes[:, None, 2:] > photo.boxes[:, :2])
    new = ~(overlaps[..., 0] & overlaps[..., 1]).any(axis=1)
    return replace(photo, boxes=np.vstack([photo.boxes, boxes[new]]), labels=np.hstack([photo.labels, labels[new]]))


class Donors:
    """Real masked and bare faces to paste."""

    def __init__(self, photos: Sequence[Photo], smallest: float = 20) -> None:
        faces = [(photo, index) for photo in photos for index in np.flatnonzero(extents(photo.boxes) >= smallest)]
        self._faces = [[face for face in faces if face[0].labels[face[1]] == label] for label in (MASK, NO_MASK)]

    def draw(self, label: int, rng: Generator) -> tuple[Photo, int]:
        photo, index = self._faces[label][rng.integers(len(self._faces[label]))]
        return photo, int(index)


def plant_masks(photo: Photo, donors: Donors, rng: Generator, pasted_share: float = PASTED_SHARE) -> Photo:
    """A copy in which half of the bare faces are masked, so that a surveillance picture says nothing of the class.

    Some masks are painted. The others come with a pasted face, and as many bare faces are pasted, so that the marks
    of pasting say nothing of the class either.
    """
    pixels, labels, landmarks = photo.levels[0].copy(), photo.labels.copy(), {}
    for box in photo.boxes[(labels == AWAY) & (rng.random(len(labels)) < DYED_SHARE)]:
        dye_hair(pixels, box, rng)
    for index in np.flatnonzero(labels == NO_MASK).tolist():
        if extents(photo.boxes[[index]]) < SMALLEST_PLANTED:
            labels[index] = FACE
        elif rng.random() < pasted_share:
            labels[index] = rng.integers(2)
            paste_face(pixels, photo.boxes[index], *donors.draw(labels[index], rng))
        else:
            landmarks[index] = guess_landmarks(photo.boxes[index], rng)
    return with_painted_masks(replace(photo, levels=[pixels], labels=labels), landmarks, 0.5, rng)
