"""Paints masks on bare faces and pastes faces on heads, so that pictures from before 2020 teach both classes."""

import colorsys
from dataclasses import replace

import cv2
import numpy as np

from inference.pictures import Pixels
from inference.stages.pyramid import level_for, pyramid
from maskwatch.labels.boxes import Floats
from maskwatch.research.training.photos import MASK, Photo

COLOURS = (
    *((235, 235, 235), (225, 230, 235), (150, 195, 225), (170, 205, 230), (120, 170, 210)),
    *((25, 25, 28), (35, 35, 40), (20, 22, 30), (150, 200, 185), (110, 110, 115), (60, 130, 115)),
)
CLOTH_SHARE = 0.4
"""Of masks that are a scarf or a bandana: of any colour, perhaps patterned, and hanging lower."""
Landmarks = dict[int, list[float]]
"""For some of a photo's faces: x and y of the eyes, the nose and the mouth's corners."""
TYPICAL_LANDMARKS = np.array([[0.28, 0.4], [0.72, 0.4], [0.5, 0.6], [0.33, 0.77], [0.67, 0.77]])
"""As fractions of a face's box."""
PASTED_REACH = np.array([0.72, 0.72])
"""How far a pasted head reaches from its face's centre, in widths and heights of the face."""


def with_painted_masks(photo: Photo, landmarks: Landmarks, share: float, rng: np.random.Generator) -> Photo:
    """A copy with masks on about `share` of the faces that have landmarks."""
    pixels, labels = photo.levels[0].copy(), photo.labels.copy()
    for index, marks in landmarks.items():
        if rng.random() < share and paint_mask(pixels, photo.boxes[index], np.reshape(marks, (5, 2)), rng):
            labels[index] = MASK
    return replace(photo, levels=pyramid(pixels), labels=labels)


def guess_landmarks(box: Floats, rng: np.random.Generator) -> list[float]:
    """Plausible landmarks for a face that has only a box."""
    fractions = TYPICAL_LANDMARKS + rng.normal(0, (0.08, 0.035)) + rng.normal(0, 0.012, (5, 2))
    return list((box[:2] + fractions * (box[2:] - box[:2])).flatten())


def paste_face(pixels: Pixels, box: Floats, donor: Photo, index: int) -> None:
    """Replaces the face in `box` with one of the donor's, at about the brightness of the head that it covers."""
    source, size = donor.boxes[index], box[2:] - box[:2]
    middle, reach = (box[:2] + box[2:]) / 2, size * PASTED_REACH
    patch, xs, ys = patch_around(pixels, middle, reach)
    shrink = np.sqrt((source[2:] - source[:2]).prod() / size.prod())
    level = level_for(shrink, len(donor.levels))
    places = (np.stack([xs, ys], -1) * shrink + (source[:2] + source[2:]) / 2) / 2**level - 0.5
    face = cv2.remap(donor.levels[level], places.astype(np.float32), None, cv2.INTER_LINEAR)
    cover = np.clip((1 - np.hypot(xs / reach[0], ys / reach[1])) * 4, 0, 1)[..., None]
    # Only the upper halves are compared, so that a mask does not change the brightness.
    upper = cover * (ys < 0)[..., None]
    gain = np.clip(((patch * upper).sum() + 1) / ((face * upper).sum() + 1), 0.4, 1.3) ** 0.7
    patch[:] = np.clip(patch * (1 - cover) + face * gain * cover, 0, 255)


def dye_hair(pixels: Pixels, box: Floats, rng: np.random.Generator) -> None:
    """Lightens the dark pixels in and below a head's box to brown, blond or grey."""
    size = box[2:] - box[:2]
    reach = size * (0.85, rng.uniform(0.75, 1.4))
    middle = (box[:2] + box[2:]) / 2 + (0, reach[1] - 0.85 * size[1])
    patch, xs, ys = patch_around(pixels, middle, reach)
    if not patch.size:  # A few points lie outside their frame.
        return
    level = patch.mean(axis=2)
    cover = np.clip((1 - np.hypot(xs / reach[0], ys / reach[1])) * 4, 0, 1) * np.clip((95 - level) / 40, 0, 1)
    strands = cv2.resize(rng.normal(1, 0.18, (3, 14)), patch.shape[1::-1])
    colour = np.array(colorsys.hsv_to_rgb(rng.uniform(0.05, 0.12), rng.uniform(0.05, 0.6), rng.uniform(80, 200)))
    hair = colour * (strands * (0.55 + level / 90))[..., None]
    patch[:] = np.clip(patch + (hair - patch) * cover[..., None], 0, 255)


def patch_around(pixels: Pixels, middle: Floats, reach: Floats) -> tuple[Pixels, Floats, Floats]:
    """A view of the pixels within `reach` of `middle`, and how far right of it and below it each one lies."""
    left, top = np.maximum(middle - reach, 0).astype(int)
    patch = pixels[top : int(middle[1] + reach[1]) + 1, left : int(middle[0] + reach[0]) + 1]
    xs, ys = np.meshgrid(np.arange(patch.shape[1]) + left + 0.5, np.arange(len(patch)) + top + 0.5)
    return patch, xs - middle[0], ys - middle[1]


def cloth_colour(rng: np.random.Generator) -> Floats:
    """Half are warm colours, from red to khaki, which are the easiest to mistake for skin."""
    hue = rng.uniform(-0.12, 0.15) % 1 if rng.random() < 0.5 else rng.random()
    return np.array(colorsys.hsv_to_rgb(hue, rng.uniform(0.1, 0.95), rng.uniform(40, 240)))


def paint_mask(pixels: Pixels, box: Floats, marks: Floats, rng: np.random.Generator) -> bool:
    """Says whether the face was large enough to paint."""
    width, height = box[2:] - box[:2]
    left, top = max(int(box[0] - width * 0.2), 0), max(int(box[1]), 0)
    patch = pixels[top : int(box[3] + height * 0.4) + 1, left : int(box[2] + width * 0.2) + 1]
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
    is_cloth = rng.random() < CLOTH_SHARE
    upright = np.abs(ys - box[1] - height * 0.53) / (height * rng.uniform(0.48, 0.72 if is_cloth else 0.6))
    oval = (sideways**power + upright**power) ** (1 / power)
    cover = (np.clip(below + 0.5, 0, 1) * np.clip((1 - oval) * width / 2 + 0.5, 0, 1))[..., None]

    light = cv2.GaussianBlur(patch.mean(2, dtype=np.float32), (0, 0), max(width * 0.18, 0.6))
    shade = np.clip(light / rng.uniform(95, 135), 0.2, 1.1) ** 0.8 * (1 - 0.25 * np.clip(oval, 0, 1) ** 3)
    pleats = 1 + rng.uniform(0, 0.07) * np.sin(along / height * rng.uniform(30, 60))
    colour = cloth_colour(rng) if is_cloth else np.array(COLOURS[rng.integers(len(COLOURS))])
    cloth = (colour + rng.normal(0, 7, 3)) * (shade * pleats)[..., None]
    if is_cloth and rng.random() < 0.55:
        cloth += cv2.resize(rng.normal(0, 25, (9, 9, 1)) + rng.normal(0, 20, (9, 9, 3)), patch.shape[1::-1])
    patch[:] = np.clip(patch * (1 - cover) + cloth * cover, 0, 255)
    return True
