"""Turns labelled photos into webcam-like scenes: mosaics that are shrunk first and then filmed by a poor camera."""

import math
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inference.pictures import PADDING, Pixels
from inference.stages.pyramid import level_for
from maskwatch.research.training.camera import Light, film
from maskwatch.research.training.photos import FACE, IGNORE, PADDING_LABEL, Boxes, Labels, Photo, Pool

SIDE = 256
MAX_HEADS = 96
DISTANT_WIDTHS, NEAR_WIDTHS = (5.5, 19), (17, 160)
"""The ranges of face widths that scenes are built around, in pixels."""
NEAR_SHARE = 0.17
ENLARGED_SHARE = 0.15
"""Of scenes that are filmed small and then enlarged, as the detector enlarges pictures that are smaller than frames."""
TILE_IN_FACES = 8
"""A tile's side in face widths. Smaller tiles show more faces in a scene, but less of the bodies below them."""
SMALLEST_HEAD, SMALLEST_READABLE = 3.6, 4.6
"""Extents in pixels, under which a head is left out of the loss, and under which its class is."""
Point = NDArray[np.float64]
Size = tuple[int, int]


class Scene(NamedTuple):
    pixels: Pixels
    boxes: NDArray[np.float32]
    labels: Labels
    all_heads: bool
    light: Light


@dataclass(frozen=True)
class Scenes:
    portraits: Pool
    """Photos that are cut into small tiles, each around one face."""
    views: Pool
    """Photos that fill a whole scene at about their own size, background and all, as the detector will meet them."""
    view_share: float
    backdrops: Pool | None = None
    """Photos of nobody, which show between tiles that are too small to fill their place."""
    filmed_share: float = 1.0
    """Of scenes that go through a simulated camera."""
    emphasis: tuple[float, float, float] = (4, 5, 4)
    """How often a tile is built around a face of each class, against 1 for a face without one."""

    def scene(self, rng: Generator) -> Scene:
        side = int(SIDE / log_uniform(1.1, 2.4, rng)) if rng.random() < ENLARGED_SHARE else SIDE
        canvas, boxes, labels, all_heads = (self.view if rng.random() < self.view_share else self.mosaic)(side, rng)
        # Heads beyond the limit are painted out, or they would be taught as background.
        for x1, y1, x2, y2 in boxes[MAX_HEADS:].astype(int):
            canvas[y1 : y2 + 1, x1 : x2 + 1] = PADDING
        canvas, light = film(canvas, rng) if rng.random() < self.filmed_share else (canvas, Light.DAY)
        pixels = np.asarray(cv2.resize(canvas, (SIDE, SIDE)), np.uint8)
        padded_boxes, padded_labels = np.zeros((MAX_HEADS, 4), np.float32), np.full(MAX_HEADS, PADDING_LABEL)
        padded_boxes[: len(boxes)], padded_labels[: len(boxes)] = boxes[:MAX_HEADS] * SIDE / side, labels[:MAX_HEADS]
        return Scene(pixels, padded_boxes, padded_labels, all_heads, light)

    def view(self, side: int, rng: Generator) -> tuple[Pixels, Boxes, Labels, bool]:
        photo = self.views.draw(rng)
        scale = log_uniform(0.55, 1.25, rng) if rng.random() < 0.88 else log_uniform(1.2, 3, rng)
        head = self.pick_head(photo, rng) if rng.random() < 0.8 else None
        canvas = plain_canvas(side, rng)
        return canvas, *draw_tile(canvas, photo, head, scale, rng), photo.all_heads

    def mosaic(self, side: int, rng: Generator) -> tuple[Pixels, Boxes, Labels, bool]:
        narrowest, widest = NEAR_WIDTHS if rng.random() < NEAR_SHARE else DISTANT_WIDTHS
        width = log_uniform(narrowest, widest, rng) * (side / SIDE) ** 0.5
        grid = int(np.clip(side / (width * TILE_IN_FACES) + rng.random() + 0.4, 1, 4))
        cuts = [[0, *((np.arange(1, grid) + rng.uniform(-0.15, 0.15, grid - 1)) * side / grid), side] for _ in "xy"]
        canvas, boxes, labels = plain_canvas(side, rng), [], []
        if self.backdrops and rng.random() < 0.85:
            draw_tile(canvas, self.backdrops.draw(rng), None, log_uniform(0.7, 2, rng), rng)
        for (x1, x2), (y1, y2) in product(*(pairwise(map(int, edges)) for edges in cuts)):
            head = self.pick_head(photo := self.portraits.draw(rng), rng)
            scale = 1.0 if head is None else min(width * log_uniform(0.8, 1.25, rng) / (head[2] - head[0]), 2.5)
            own_boxes, own_labels = draw_tile(canvas[y1:y2, x1:x2], photo, head, scale, rng)
            boxes.append(own_boxes + np.array([x1, y1] * 2))
            labels.append(own_labels)
        return canvas, np.vstack(boxes), np.hstack(labels), False

    def pick_head(self, photo: Photo, rng: Generator) -> Point | None:
        steps = np.array([0, 0.5, 3, 1, *self.emphasis])[photo.labels - IGNORE].cumsum()
        return photo.boxes[steps.searchsorted(rng.random() * steps[-1], "right")] if steps.any() else None


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())


def plain_canvas(side: int, rng: Generator) -> Pixels:
    colour = np.full(3, PADDING) if rng.random() < 0.4 else rng.uniform(30, 200) + rng.uniform(-25, 25, 3)
    return np.tile(colour.astype(np.uint8), (side, side, 1))


def draw_tile(tile: Pixels, photo: Photo, head: Point | None, scale: float, rng: Generator) -> tuple[Boxes, Labels]:
    """Draws a part of the photo that shows `head`, or any part: scaled, slightly tilted and perhaps flipped."""
    size = tile.shape[1], tile.shape[0]
    middle, extent = np.array(size) / 2, photo.size
    focus = extent * rng.random(2) if head is None else (head[:2] + head[2:]) / 2
    margin = np.minimum(middle / scale, extent / 2)
    focus = np.clip(focus + rng.uniform(-0.6, 0.6, 2) * middle / scale, margin, extent - margin)
    # The jitter keeps a photo that is smaller than its tile from always landing on the same cells of the network.
    spot = middle + rng.uniform(-4, 4, 2)
    level = level_for(0.87 / scale, len(photo.levels))
    angle, stretch = rng.normal(0, 0.25 if rng.random() < 0.12 else 0.07), math.exp(rng.normal(0, 0.06))
    scales = scale * stretch * (1 if rng.random() < 0.5 else -1), scale / stretch
    linear = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]) * scales
    shift, coarse = spot - linear @ focus, linear * 2**level
    matrix = np.column_stack([coarse, shift + coarse.sum(axis=1) / 2 - 0.5])
    tile[:] = cv2.warpAffine(photo.levels[level], matrix, size, tile.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    centres = (photo.boxes[:, :2] + photo.boxes[:, 2:]) / 2 @ linear.T + shift
    halves = (photo.boxes[:, 2:] - photo.boxes[:, :2]) / 2 * np.abs(scales)
    return visible(np.hstack([centres - halves, centres + halves]), photo.labels, size)


def visible(boxes: Boxes, labels: Labels, size: Size) -> tuple[Boxes, Labels]:
    """Drops heads outside the picture, and ignores those that are cut or too small to learn from."""
    cut = np.minimum(np.maximum(boxes, 0), size * 2)
    area = (cut[:, 2] - cut[:, 0]) * (cut[:, 3] - cut[:, 1])
    share = area / ((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]) + 1e-6)
    labels = np.where((share < 0.8) | (area < SMALLEST_READABLE**2), labels.clip(max=FACE), labels)
    labels = np.where((share < 0.55) | (area < SMALLEST_HEAD**2), IGNORE, labels)
    keep = (share > 0.1) & (area > 2.5**2)
    return cut[keep], labels[keep]
