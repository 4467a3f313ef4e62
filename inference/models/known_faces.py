"""Pictures with bare faces at known places, made from the public-domain portrait that Matplotlib ships."""

from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.pictures import Pixels

FACE = np.array([172, 110, 358, 335])
SPOTS = ((0.45, 0, 0), (0.35, 240, 30), (0.25, 450, 60), (0.25, 20, 300), (0.3, 200, 280), (0.35, 420, 250))
"""Each portrait's scale, left and top."""
WIDTH, HEIGHT = 640, 480


class Portraits(NamedTuple):
    pixels: Pixels
    faces: NDArray[np.float32]

    def found_by(self, boxes: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """For each face that one is centred on, the first such box, and its size as a multiple of the face's."""
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        inside = ((centres > self.faces[:, None, :2]) & (centres < self.faces[:, None, 2:])).all(axis=2)
        faces, places = np.nonzero(inside & (inside.cumsum(axis=1) == 1))
        own, true = (each[:, 2:] - each[:, :2] for each in (boxes[places], self.faces[faces]))
        return places, np.sqrt((own / true).prod(axis=1))


def portraits(across: int = 1) -> Portraits:
    """Six faces of 46 to 84 pixels, shrunk so that `across` copies of them lie along each side."""
    data = files("matplotlib").joinpath("mpl-data/sample_data/grace_hopper.jpg").read_bytes()
    portrait = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB))
    tile = np.full((HEIGHT // across, WIDTH // across, 3), 90, np.uint8)
    faces = []
    for scale, left, top in SPOTS:
        small = cv2.resize(portrait, None, fx=scale / across, fy=scale / across, interpolation=cv2.INTER_AREA)
        tile[top // across :, left // across :][: small.shape[0], : small.shape[1]] = small
        faces += [
            (FACE * scale + (left + x * WIDTH, top + y * HEIGHT) * 2) / across for x, y in np.ndindex(across, across)
        ]
    return Portraits(np.tile(tile, (across, across, 1)), np.array(faces, np.float32))
