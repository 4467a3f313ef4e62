"""Pictures with faces at known places, made from the public-domain portrait that Matplotlib ships."""

import functools
from pathlib import Path

import cv2
import matplotlib
import numpy as np

FACE = np.array([172, 110, 358, 335])
HEAD = np.array([70, 0, 460, 500])


@functools.cache
def portrait():
    file = Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg")
    return cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)[HEAD[1] : HEAD[3], HEAD[0] : HEAD[2]]


def crowd(size, face_width, count):
    """Rows of `count` heads on a plain ground, and their faces' boxes."""
    scale = face_width / (FACE[2] - FACE[0])
    head = cv2.resize(portrait(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = head.shape[:2]
    spots = [(x, y) for y in range(3, size[1] - height, height + 3) for x in range(3, size[0] - width, width + 3)]
    assert len(spots) >= count
    canvas, chosen = np.full((size[1], size[0], 3), 90, np.uint8), spots[:: len(spots) // count][:count]
    for x, y in chosen:
        canvas[y : y + height, x : x + width] = head
    return canvas, (FACE - np.tile(HEAD[:2], 2)) * scale + np.tile(chosen, 2)


def jpeg(pixels):
    return cv2.imencode(".jpg", pixels[..., ::-1])[1].tobytes()


def iou(a, b):
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)
