"""Paints masks on bare faces, so that crowd photos from before the pandemic teach both classes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.pictures import Pixels
from inference.stages.pyramid import pyramid
from maskwatch.research.training.photos import MASK, Photo

COLOURS = (
    *((235, 235, 235), (225, 230, 235), (150, 195, 225), (170, 205, 230), (120, 170, 210)),
    *((25, 25, 28), (35, 35, 40), (20, 22, 30), (150, 200, 185), (110, 110, 115), (60, 130, 115)),
)
PAINTED_SHARE = 0.65
Landmarks = dict[int, list[float]]
"""For some of a photo's faces: x and y of the eyes, the nose and the mouth's corners."""


def painted(photo: Photo, landmarks: Landmarks, rng: np.random.Generator) -> Photo:
    """A copy with masks on some of the faces that have landmarks."""
    pixels, labels = photo.levels[0].copy(), photo.labels.copy()
    for index, marks in landmarks.items():
        if rng.random() < PAINTED_SHARE and paint_mask(pixels, photo.boxes[index], np.reshape(marks, (5, 2)), rng):
            labels[index] = MASK
    return Photo(pyramid(pixels), photo.boxes, labels)


def paint_mask(pixels: Pixels, box: NDArray[np.float64], marks: NDArray[np.float64], rng: np.random.Generator) -> bool:
    """Says whether the face was large enough to paint."""
    width, height = box[2:] - box[:2]
    left, top = max(int(box[0] - width * 0.2), 0), max(int(box[1]), 0)
    patch = pixels[top : int(box[3] + height * 0.2) + 1, left : int(box[2] + width * 0.2) + 1]
    if min(patch.shape[:2]) < 4:
        return False
    ys, xs = np.arange(patch.shape[0])[:, None] + top + 0.5, np.arange(patch.shape[1]) + left + 0.5
    eyes, mouth = marks[:2].mean(0), marks[3:].mean(0)
    down = (mouth - eyes) / (np.linalg.norm(mouth - eyes) + 1e-6)
    bridge = eyes + (marks[2] - eyes) * rng.uniform(0.25, 0.7)
    along = (xs - bridge[0]) * down[0] + (ys - bridge[1]) * down[1]
    across = (xs - bridge[0]) * down[1] - (ys - bridge[1]) * down[0]
    below = along - np.minimum(np.abs(across) * rng.uniform(0.1, 0.45), height * 0.12)
    power = rng.uniform(2.0, 2.8)
    sideways = np.abs(xs - (box[0] + box[2]) / 2) / (width * 0.5)
    upright = np.abs(ys - box[1] - height * 0.53) / (height * rng.uniform(0.48, 0.6))
    oval = (sideways**power + upright**power) ** (1 / power)
    cover = (np.clip(below + 0.5, 0, 1) * np.clip((1 - oval) * width / 2 + 0.5, 0, 1))[..., None]

    light = cv2.GaussianBlur(patch.mean(2, dtype=np.float32), (0, 0), max(width * 0.18, 0.6))
    shade = np.clip(light / rng.uniform(95, 135), 0.2, 1.1) ** 0.8 * (1 - 0.25 * np.clip(oval, 0, 1) ** 3)
    pleats = 1 + rng.uniform(0, 0.07) * np.sin(along / height * rng.uniform(30, 60))
    colour = np.array(COLOURS[rng.integers(len(COLOURS))]) if rng.random() < 0.72 else rng.uniform(10, 230, 3)
    cloth = (colour + rng.normal(0, 7, 3)) * (shade * pleats)[..., None]
    if rng.random() < 0.2:
        cloth += cv2.resize(rng.normal(0, 25, (9, 9, 1)) + rng.normal(0, 20, (9, 9, 3)), patch.shape[1::-1])
    patch[:] = np.clip(patch * (1 - cover) + cloth * cover, 0, 255)
    return True
