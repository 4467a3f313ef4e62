"""A frame between its detection and its count."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from inference.faces import Box, Face
from scheduler.views.fingerprints import Boxes, Fingerprints, Grey, fingerprints_at
from storage.fixtures import Scope, Sighting


@dataclass
class AnalysedFrame:
    capture_id: int
    at: datetime
    scope: Scope
    grey: Grey
    faces: Sequence[Face]
    light: str | None = None
    searched: Box | None = None  # the part that was searched, where zones spared the rest
    boxes: Boxes = field(init=False)
    fingerprints: Fingerprints = field(init=False)
    sightings: list[Sighting] = field(init=False)

    def __post_init__(self) -> None:
        self.boxes = np.array([face.box for face in self.faces], np.float64).reshape(-1, 4)
        self.fingerprints = fingerprints_at(self.grey, self.boxes)
        self.sightings = [
            Sighting(*face.box, fingerprint.tobytes(), self.capture_id, number, face.counted_as, self.at)
            for number, (face, fingerprint) in enumerate(zip(self.faces, self.fingerprints, strict=True))
        ]
