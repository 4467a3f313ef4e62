"""A picture with bare faces at known places, made from the public-domain portrait that Matplotlib ships."""

from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np

from inference.detector import Detector
from inference.pictures import Analysis, Picture

FACE = np.array([172, 110, 358, 335])
SPOTS = ((0.45, 0, 0), (0.35, 240, 30), (0.25, 450, 60), (0.25, 20, 300), (0.3, 200, 280), (0.35, 420, 250))
"""Each portrait's scale, left and top."""
SIZE = (480, 640, 3)


class Trial(NamedTuple):
    faces: int
    found: int
    masked: int
    false: int


def try_on_portraits(detector: Detector) -> Trial:
    """A face is found by a counted box that is centred on it, and within a factor of two of its width."""
    data = files("matplotlib").joinpath("mpl-data/sample_data/grace_hopper.jpg").read_bytes()
    portrait = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
    canvas = np.full(SIZE, 90, np.uint8)
    for scale, left, top in SPOTS:
        small = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas[top : top + small.shape[0], left : left + small.shape[1]] = small
    (analysis,) = detector.analyse([Picture(cv2.imencode(".png", canvas)[1].tobytes())])
    assert isinstance(analysis, Analysis)
    labels = {}
    for face in reversed(analysis.faces):
        x1, y1, x2, y2 = face.box
        for spot in SPOTS:
            left, top, right, bottom = FACE * spot[0] + spot[1:] * 2
            if left < (x1 + x2) / 2 < right and top < (y1 + y2) / 2 < bottom and 0.5 < (x2 - x1) / (right - left) < 2:
                labels[spot] = face.label
    return Trial(len(SPOTS), len(labels), list(labels.values()).count("mask"), len(analysis.faces) - len(labels))
