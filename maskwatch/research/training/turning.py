"""One more output for a trained second stage: how far the eyes, nose and mouth lie to the right of the box's centre."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inference.detections import extents
from inference.rule import Rule
from inference.stages.crops import crop_squares, squares_around
from inference.stages.pyramid import FramePyramid
from maskwatch.research.training.network import CONTEXT, CROP, Verifier, normalise
from maskwatch.research.training.painting import Landmarks, painted
from maskwatch.research.training.photos import Photo

NARROWEST = 20
RIDGE = 0.02
SHARE, LEAN = 0.55, 0.03
"""A close-up's box moves by this share of the turn, and this many extents to the right, as MAFA's boxes do."""


def examples(photos: Iterable[tuple[Photo, Landmarks]]) -> Iterator[tuple[Tensor, Tensor]]:
    """Crops and their turns, in extents: each face once as it is and once with a painted mask, one of them mirrored."""
    rng = np.random.default_rng(0)
    for photo, landmarks in photos:
        marks = {k: points for k, points in landmarks.items() if photo.boxes[k, 2] - photo.boxes[k, 0] > NARROWEST}
        if not marks:
            continue
        boxes, mirrored = photo.boxes[list(marks)].astype(np.float32), rng.random() < 0.5
        turns = np.array(list(marks.values()))[:, ::2].mean(axis=1) - boxes[:, 0:4:2].mean(axis=1)
        for shown, sign in ((photo, 1 - 2 * mirrored), (painted(photo, marks, rng), 2 * mirrored - 1)):
            jitter = np.tile(rng.normal(0, 0.05, (len(boxes), 2)), 2) + rng.normal(0, 0.04, boxes.shape)
            proposed: NDArray[Any] = boxes + jitter * extents(boxes)[:, None]
            squares = squares_around(proposed, CONTEXT)
            crops = crop_squares([FramePyramid(shown.levels[0], None, Rule(min_side=0))] * len(boxes), squares, CROP)
            yield (
                torch.from_numpy(crops[:, :, ::sign].copy()),
                torch.from_numpy(sign * turns / squares.sides[:, 0] * CONTEXT),
            )


@torch.no_grad()
def fit_turn(verifier: Verifier, photos: Iterable[tuple[Photo, Landmarks]]) -> nn.Conv2d:
    """By ridge regression on the trunk's features, so that the other outputs stay as they are."""
    pairs = [(verifier.features(normalise(crops)), turns) for crops, turns in examples(photos)]
    maps, turns = (torch.cat(part).double() for part in zip(*pairs, strict=True))
    mean = maps.flatten(1).mean(0)
    features = maps.flatten(1) - mean
    gram = features.T @ features
    weight = SHARE * torch.linalg.solve(gram + RIDGE * gram.diag().mean() * torch.eye(len(gram)), features.T @ turns)
    layer = nn.Conv2d(maps.shape[1], 1, maps.shape[2])
    layer.load_state_dict({"weight": weight.view_as(layer.weight), "bias": (LEAN - mean @ weight)[None]})
    return layer
