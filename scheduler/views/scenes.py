"""A fingerprint of a whole frame that stays the same through changes of light, weather and traffic.

It is the direction of the edges in each cell of a coarse grid. It ignores which side of an edge is the brighter, so a
wall against the sky looks alike by day and by night.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from scheduler.views.fingerprints import LOG_LEVELS, Grey
from scheduler.views.frames import AnalysedFrame
from storage import view_changes
from storage.database import Connection
from storage.view_changes import Scene

GRID = (16, 10)
CELL = 8  # pixels a side, after shrinking
WEAK_EDGE = 0.12  # an edge much stronger than this weighs no more, so that lamps and captions cannot dominate
NOISE = 0.04  # an edge under this may be the sensor's or the encoder's
LEAST_DETAIL = 0.15  # the share of pixels on an edge under which a frame shows too little, as in fog or darkness


def new_scenes(connection: Connection, frames: Sequence[AnalysedFrame]) -> list[Scene]:
    """The scenes of those frames whose camera has none yet for that half hour."""
    slots = [(frame.scope.camera_id, view_changes.slot_of(frame.at)) for frame in frames]
    taken, scenes = view_changes.taken_slots(connection, slots), []
    for frame, slot in zip(frames, slots, strict=True):
        if slot not in taken and (fingerprint := scene_of(frame.grey)):
            taken.add(slot)
            scenes.append(Scene(frame.scope.camera_id, frame.at, fingerprint))
    return scenes


def scene_of(grey: Grey) -> bytes | None:
    """None where the frame shows too little to tell its view."""
    size = (GRID[0] * CELL, GRID[1] * CELL)
    # Shrinking in two steps is several times as fast, and still averages 16 pixels for each.
    sampled = cv2.resize(grey, (size[0] * 4, size[1] * 4), interpolation=cv2.INTER_NEAREST)
    levels = LOG_LEVELS[np.asarray(cv2.resize(sampled, size, interpolation=cv2.INTER_AREA), np.uint8)]
    across, down = (cv2.Sobel(levels, cv2.CV_32F, *axis, scale=0.25) for axis in ((1, 0), (0, 1)))
    energy = across * across + down * down
    if np.mean(energy > NOISE**2) < LEAST_DETAIL:
        return None
    doubled_angle = np.dstack([across * across - down * down, 2 * across * down]) / (energy + WEAK_EDGE**2)[..., None]
    cells = np.asarray(cv2.resize(doubled_angle, GRID, interpolation=cv2.INTER_AREA), np.float32)
    # Most streets have a horizon, and a turn leaves it where it was. Only what differs along a row tells views apart.
    cells -= cells.mean(axis=1, keepdims=True)
    return np.asarray(cells * (127 / np.abs(cells).max(initial=1e-3)), np.int8).tobytes()


def unit_vectors(scenes: Iterable[bytes]) -> NDArray[np.float32]:
    """One row a scene. The product of two rows is 1 for the same picture, and around 0 for unrelated views."""
    rows = np.frombuffer(b"".join(scenes), np.int8).reshape(-1, GRID[0] * GRID[1] * 2).astype(np.float32)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1))
