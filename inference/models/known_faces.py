"""Pictures with bare faces at known places, made from the public-domain portrait that Matplotlib ships."""

from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.pictures import Pixels

FACE = np.array([172, 110, 358, 335])
PLACEMENTS = ((0.45, 0, 0), (0.35, 240, 30), (0.25, 450, 60), (0.25, 20, 300), (0.3, 200, 280), (0.35, 420, 250))
"""Each portrait's scale, left and top."""
WIDTH, HEIGHT = 640, 480


class ReferencePicture(NamedTuple):
    pixels: Pixels
    faces: NDArray[np.float32]

    def match(self, boxes: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """For each face with a box centred on it: the index of the first such box, and its size over the face's."""
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        inside = ((centres > self.faces[:, None, :2]) & (centres < self.faces[:, None, 2:])).all(axis=2)
        faces, indices = np.nonzero(inside & (inside.cumsum(axis=1) == 1))
        found, true = (each[:, 2:] - each[:, :2] for each in (boxes[indices], self.faces[faces]))
        return indices, np.sqrt((found / true).prod(axis=1))


def reference_picture(copies: int = 1) -> ReferencePicture:
    """Six faces of 46 to 84 pixels, shrunk so that `copies` copies of them lie along each side."""
    data = files("matplotlib").joinpath("mpl-data/sample_data/grace_hopper.jpg").read_bytes()
    portrait = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB))
    tile = np.full((HEIGHT // copies, WIDTH // copies, 3), 90, np.uint8)
    faces = []
    for scale, left, top in PLACEMENTS:
        small = cv2.resize(portrait, None, fx=scale / copies, fy=scale / copies, interpolation=cv2.INTER_AREA)
        tile[top // copies :, left // copies :][: small.shape[0], : small.shape[1]] = small
        faces += [
            (FACE * scale + (left + x * WIDTH, top + y * HEIGHT) * 2) / copies for x, y in np.ndindex(copies, copies)
        ]
    return ReferencePicture(np.tile(tile, (copies, copies, 1)), np.array(faces, np.float32))
