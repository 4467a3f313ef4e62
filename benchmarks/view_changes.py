"""How small a turn or zoom is taken for a change of view: python -m benchmarks.view_changes FOLDER...

Each picture in the folders stands for a camera, which sees its middle two thirds. A day's frames are that part under
changing light, noise and compression, and the next day's are the same after the turn or zoom.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from scheduler.views.changes import show_different_views
from scheduler.views.scenes import scene_of
from tests.scheduler.views.test_fixtures import weathered

FRAMES_A_DAY = 6
CHANGES = [
    (0, 1),
    *((turn, 1) for turn in (0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2)),
    *((0, z) for z in (1.1, 1.2, 1.3, 1.5, 2)),
]


def day_of_scenes(picture: np.ndarray, turn: float, zoom: float, first_seed: int) -> list[bytes]:
    """`turn` is a share of the frame's width."""
    height, width = picture.shape
    size = (round(width * 2 / 3 / zoom), round(height * 2 / 3 / zoom))
    view = cv2.getRectSubPix(picture, size, (width / 2 + turn * size[0], height / 2))
    view = cv2.resize(view, (512, 320), interpolation=cv2.INTER_AREA).astype(np.float32)
    frames = (np.frombuffer(weathered(view, first_seed + number), np.uint8) for number in range(FRAMES_A_DAY))
    return list(filter(None, (scene_of(cv2.imdecode(frame, cv2.IMREAD_GRAYSCALE)) for frame in frames)))


def main(folders: list[str]) -> None:
    pictures = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for each in folders for file in Path(each).rglob("*.jpg")]
    cameras = [(picture, before) for picture in pictures if (before := day_of_scenes(picture, 0, 1, 0))]
    print(f"{len(cameras)} of {len(pictures)} pictures show enough detail")
    for turn, zoom in CHANGES:
        found = [
            show_different_views(before, day_of_scenes(each, turn, zoom, FRAMES_A_DAY)) for each, before in cameras
        ]
        print(f"turn {turn:4.0%}, zoom {zoom:.1f}: found for {np.mean(found):.0%}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
