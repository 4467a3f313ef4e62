"""A case is a folder: an export, its manifest, a picture, and what the export's own library finds in that picture."""

import json
from pathlib import Path

import cv2
import numpy as np
import torch

from tests.inference.scenes import portrait

CLASSES = ["mask", "no_mask", "unsure"]
BOXES = 80
"""Seeded networks are compared on this many of their best boxes."""


def crowd(width=1000, height=620):
    """RGB. Dozens of heads, all different so that no two scores tie, in a shape that no graph takes as it is."""
    random = np.random.default_rng(0)
    canvas = cv2.resize(random.integers(60, 200, (9, 14, 3), np.uint8), (width, height))
    for top in range(4, height - 115, 120):
        for left in range(4, width - 90, 98):
            scale = random.uniform(0.15, 0.225)
            head = cv2.resize(portrait(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            head = (head[:, :: random.choice([1, -1])] * random.uniform(0.75, 1)).astype(np.uint8)
            canvas[top : top + head.shape[0], left : left + head.shape[1]] = head
    return canvas


def tensor(pixels):
    return torch.from_numpy(pixels.copy()).permute(2, 0, 1)[None].float()


def enliven(network, batch):
    """Measures batch normalisation on the picture. Without it, a seeded network says the same in every cell."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.fill_(0.25)  # nearly linear, so that depth does not blow rounding errors up
            layer.train()
    with torch.no_grad():
        network(batch)
    return network.eval()


def save(folder: Path, manifest, pixels, found, lowest=None):
    """`found` holds x1, y1, x2, y2, score and class name. Both sides are compared down to `lowest`."""
    found = sorted(([*map(float, row[:5]), row[5]] for row in found), key=lambda row: -row[4])
    lowest = lowest or found[:BOXES][-1][4]
    (folder / "model.yaml").write_text(json.dumps(manifest))
    (folder / "expected.json").write_text(json.dumps({"lowest": lowest, "found": found}))
    cv2.imwrite(str(folder / "picture.png"), pixels[..., ::-1])
    print(f"{folder.name}: {sum(row[4] >= lowest for row in found)} boxes from {found[0][4]:.3f} to {lowest:.3f}")
