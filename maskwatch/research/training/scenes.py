"""Turns labelled photos into webcam-like scenes: mosaics of small, blurred, compressed faces."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inference.pictures import PADDING, Pixels
from inference.stages.pyramid import level_for
from maskwatch.research.training.camera import degrade, starve
from maskwatch.research.training.photos import EMPTY, IGNORE, UNKNOWN, Boxes, Labels, Photo, Pool

SIDE = 384
MAX_FACES = 128
TRIES = 2
Point = NDArray[np.float64]
Size = tuple[int, int]
Scene = tuple[Pixels, NDArray[np.float32], Labels]


@dataclass(frozen=True)
class Scenes:
    tiles: Pool
    heads: Pool
    """Pasted small, so that portraits, which hold most of the real masks, also teach distant faces."""
    native_share: float
    """Of tiles that show any part of a photo at about its own size, as the detector will meet it."""
    degraded_share: float = 1.0
    emphasis: tuple[float, float, float] = (2, 2, 4)
    """How often a tile or a head is built around a face of each class, against 1 for a face without one."""
    starved_share: float = 0.0
    """Of the degraded scenes, those from a camera short of light or of bits."""

    def scene(self, rng: Generator) -> Scene:
        """Some are made small and then enlarged, as the detector enlarges small pictures."""
        side = SIDE if rng.random() < 0.62 else int(SIDE / log_uniform(1.15, 2.6, rng))
        canvas = np.empty((side, side, 3), np.uint8)
        grid = int(rng.integers(1, 3)) + (side > SIDE * 0.7 and rng.random() < 0.7)
        cuts = [[0, *((np.arange(1, grid) + rng.uniform(-0.25, 0.25, grid - 1)) * side / grid), side] for _ in "xy"]
        boxes, labels = np.empty((0, 4)), np.empty(0, np.int64)
        for (x1, x2), (y1, y2) in product(*(pairwise(map(int, edges)) for edges in cuts)):
            canvas[y1:y2, x1:x2], found, kinds = self.tile((x2 - x1, y2 - y1), SIDE / side, rng)
            boxes, labels = np.vstack([boxes, found + np.array([x1, y1] * 2)]), np.hstack([labels, kinds])
        for _ in range(rng.integers(0, 7)):
            face = self.pick_face(photo := self.heads.draw(rng), rng)
            if face is not None and (pasted := paste(canvas, boxes, photo, face, rng)):
                boxes, labels = np.vstack([boxes, pasted[0]]), np.hstack([labels, pasted[1]])
        for x1, y1, x2, y2 in boxes[MAX_FACES:].astype(int):  # or they would be taught as background
            canvas[y1 : y2 + 1, x1 : x2 + 1] = PADDING
        if (roll := rng.random()) < self.degraded_share:
            canvas = (starve if roll < self.degraded_share * self.starved_share else degrade)(canvas, rng)
        pixels = np.asarray(cv2.resize(canvas, (SIDE, SIDE)), np.uint8)
        padded_boxes, padded_labels = np.zeros((MAX_FACES, 4), np.float32), np.full(MAX_FACES, EMPTY)
        padded_boxes[: len(boxes)], padded_labels[: len(boxes)] = boxes[:MAX_FACES] * SIDE / side, labels[:MAX_FACES]
        return pixels, padded_boxes, padded_labels

    def pick_face(self, photo: Photo, rng: Generator) -> Point | None:
        steps = np.array([0, 1, *self.emphasis])[photo.labels - IGNORE].cumsum()
        return photo.boxes[steps.searchsorted(rng.random() * steps[-1], "right")] if steps.any() else None

    def tile(self, size: Size, zoom: float, rng: Generator) -> tuple[Pixels, Boxes, Labels]:
        native = rng.random() < self.native_share
        width = log_uniform(6, 36, rng) if rng.random() < 0.85 else log_uniform(30, 220 / zoom, rng)
        for _ in range(TRIES):  # a portrait cannot fill a tile with its face that small
            photo = self.tiles.draw(rng)
            face, extent = self.pick_face(photo, rng), photo.size
            smallest = 0.65 * min(size) / extent.min()
            if native or face is None or smallest * (face[2] - face[0]) < 1.5 * width:
                break
        scale, focus = log_uniform(0.6, 1.6, rng), extent * rng.random(2)
        if face is not None and (not native or rng.random() < 0.5):
            focus = (face[:2] + face[2:]) / 2
            scale = scale if native else max(min(width / (face[2] - face[0]), 3.0), smallest)
        middle = np.array(size) / 2
        margin = np.minimum(middle / scale, extent / 2)
        focus = np.clip(focus + rng.uniform(-0.6, 0.6, 2) * middle / scale, margin, extent - margin)
        return warp(photo, scale, focus, middle, size, rng)


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())


def paste(canvas: Pixels, taken: Boxes, photo: Photo, face: Point, rng: Generator) -> tuple[Boxes, Labels] | None:
    """Blends one shrunken head and shoulders, or a faceless decoy, into a free spot."""
    width = log_uniform(6.5, 30, rng)
    size = int(width * rng.uniform(2.6, 4.0)), int(width * rng.uniform(3.2, 4.6))
    x, y = (int(rng.integers(0, len(canvas) - side)) for side in size)
    if ((taken[:, :2] < (x + size[0], y + size[1])) & (taken[:, 2:] > (x, y))).all(axis=1).any():
        return None
    focus = photo.size * rng.uniform(0.1, 0.9, 2) if rng.random() < 0.25 else (face[:2] + face[2:]) / 2
    scale = min(width / (face[2] - face[0]), 1.5)
    pixels, boxes, labels = warp(photo, scale, focus, np.multiply(size, (0.5, 0.42)), size, rng)
    across, down = (np.minimum((np.arange(n) * (n - 1 - np.arange(n))) / (0.14 * n * n), 1) for n in size)
    alpha = np.outer(down, across).astype(np.float32)
    spot = canvas[y : y + size[1], x : x + size[0]]
    spot[:] = cv2.blendLinear(pixels, spot, alpha, 1 - alpha)
    faded = np.abs((boxes[:, :2] + boxes[:, 2:]) / 2 / size - 0.5).max(axis=1) > 0.34
    return boxes + np.array([x, y] * 2), np.where(faded, IGNORE, labels)


def warp(
    photo: Photo, scale: float, focus: Point, spot: Point, size: Size, rng: Generator
) -> tuple[Pixels, Boxes, Labels]:
    """Scales, tilts and flips a photo so that `focus` lands on `spot` of a picture of `size`."""
    level = level_for(1 / scale, len(photo.levels))
    angle, stretch = rng.normal(0, 0.25 if rng.random() < 0.12 else 0.07), math.exp(rng.normal(0, 0.06))
    scales = scale * stretch * (1 if rng.random() < 0.5 else -1), scale / stretch
    linear = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]) * scales
    shift, coarse = spot - linear @ focus, linear * 2**level
    matrix = np.column_stack([coarse, shift + coarse.sum(axis=1) / 2 - 0.5])
    border = [float(PADDING)] * 3 if rng.random() < 0.4 else rng.uniform(30, 200, 3).tolist()
    pixels = cv2.warpAffine(photo.levels[level], matrix, size, borderValue=border)
    centres = (photo.boxes[:, :2] + photo.boxes[:, 2:]) / 2 @ linear.T + shift
    halves = (photo.boxes[:, 2:] - photo.boxes[:, :2]) / 2 * np.abs(scales)
    return np.asarray(pixels, np.uint8), *visible(np.hstack([centres - halves, centres + halves]), photo.labels, size)


def visible(boxes: Boxes, labels: Labels, size: Size) -> tuple[Boxes, Labels]:
    """Drops faces outside the picture, and ignores those that are cut or too small to learn from."""
    cut = np.minimum(np.maximum(boxes, 0), size * 2)
    area = (cut[:, 2] - cut[:, 0]) * (cut[:, 3] - cut[:, 1])
    share = area / ((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]) + 1e-6)
    labels = np.where(
        (share < 0.55) | (area < 4.5**2), IGNORE, np.where(area < 5.5**2, labels.clip(max=UNKNOWN), labels)
    )
    keep = (share > 0.1) & (area > 2.5**2)
    return cut[keep], labels[keep]
