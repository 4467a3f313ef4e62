"""Face detectors whose graphs give offsets from boxes laid on a grid."""

import numpy as np

from inference.detections import LOWEST_SCORE
from inference.layouts.outputs import Array, DecodedBoxes, Outputs, centres_to_xyxy, clipped_exp, grid_shape

Prior = tuple[float, float, float]
"""Its centre's x and y as fractions of the cell, and its side in pixels."""


def _centred(*sides: float) -> list[Prior]:
    return [(0.5, 0.5, side) for side in sides]


def _dense(side: int, across: int) -> list[Prior]:
    return [(x / across, y / across, side) for y in range(across) for x in range(across)]


FACEBOXES = {32: _dense(32, 4) + _dense(64, 2) + _centred(128), 64: _centred(256), 128: _centred(512)}
CENTRE_VARIANCE, SIDE_VARIANCE = 0.1, 0.2
STRIDES = (8, 16, 32)
TINYFACE_STRIDE, TINYFACE_OFFSET = 8, -1


def retinaface(outputs: Outputs) -> DecodedBoxes:
    levels = zip(STRIDES, outputs.manifest.anchors or (), strict=True)
    return _decode_priors({stride: _centred(*sides) for stride, sides in levels}, outputs)


def faceboxes(outputs: Outputs) -> DecodedBoxes:
    return _decode_priors(FACEBOXES, outputs)


def _decode_priors(levels: dict[int, list[Prior]], outputs: Outputs) -> DecodedBoxes:
    """SSD's layout, which RetinaFace and FaceBoxes share. Only the boxes with a high enough score are decoded."""
    grids = {
        stride: (*grid_shape(outputs.height, outputs.width, stride), len(priors)) for stride, priors in levels.items()
    }
    total = sum(down * across * each for down, across, each in grids.values())
    offsets = outputs.tensor(1, total, 4, what="offsets, one a prior")[0]
    scores = outputs.face_probability(outputs.tensor(1, total, 2, what="scores, one a prior")[0])
    start, found = 0, []
    for stride, grid in grids.items():
        level = slice(start, start := start + int(np.prod(grid)))
        chosen = np.flatnonzero(scores[level] >= LOWEST_SCORE)
        y, x, anchor = np.unravel_index(chosen, grid)
        prior, offset = np.array(levels[stride])[anchor], offsets[level][chosen]
        centres = (np.c_[x, y] + prior[:, :2]) * stride + offset[:, :2] * CENTRE_VARIANCE * prior[:, 2:]
        found.append(
            (centres_to_xyxy(centres, prior[:, 2:] * clipped_exp(offset[:, 2:] * SIDE_VARIANCE)), scores[level][chosen])
        )
    return _concatenate(found)


def yunet(outputs: Outputs) -> DecodedBoxes:
    found = []
    for stride in STRIDES:
        down, across = grid_shape(outputs.height, outputs.width, stride)
        shapes = {f"{name}_{stride}": (1, down * across, n) for name, n in (("cls", 1), ("obj", 1), ("bbox", 4))}
        if any(name not in outputs.tensors or outputs.tensors[name].shape != shape for name, shape in shapes.items()):
            raise outputs.mismatch(", ".join(f"{name} {list(shape)}" for name, shape in shapes.items()))
        class_score, objectness, offsets = (outputs.tensors[name][0] for name in shapes)
        scores = np.sqrt(np.clip(outputs.probabilities(class_score) * outputs.probabilities(objectness), 0, 1))[:, 0]
        chosen = np.flatnonzero(scores >= LOWEST_SCORE)
        centres = np.c_[chosen % across, chosen // across] + offsets[chosen, :2]
        found.append((centres_to_xyxy(centres, clipped_exp(offsets[chosen, 2:])) * stride, scores[chosen]))
    return _concatenate(found)


def tinyface(outputs: Outputs) -> DecodedBoxes:
    """A map of logits for each template, then the maps of x, y, width and height."""
    templates = np.array([template[:4] for template in outputs.manifest.templates or ()], np.float32)
    grid = grid_shape(outputs.height, outputs.width, TINYFACE_STRIDE)
    maps = outputs.tensor(1, 5 * len(templates), *grid, what="five maps a template").reshape(5, len(templates), *grid)
    anchor, y, x = np.nonzero(maps[0] >= np.log(LOWEST_SCORE / (1 - LOWEST_SCORE)))
    values, sides = maps[:, anchor, y, x].T, templates[anchor, 2:] - templates[anchor, :2] + 1
    centres = np.c_[x, y] * TINYFACE_STRIDE + TINYFACE_OFFSET + sides * values[:, 1:3]
    return DecodedBoxes(centres_to_xyxy(centres, sides * clipped_exp(values[:, 3:])), 1 / (1 + np.exp(-values[:, :1])))


def _concatenate(levels: list[tuple[Array, Array]]) -> DecodedBoxes:
    boxes, scores = map(np.concatenate, zip(*levels, strict=True))
    return DecodedBoxes(boxes, scores[:, None])
