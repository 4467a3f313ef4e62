"""Recognises lamps, signs and posters: "faces" that keep their place and their look.

An earlier sighting is compared with what the present frame shows at that very place, so it does not matter whether
the detector fired there this time, nor how it drew the box.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import compress

import numpy as np

from inference.faces import Face
from scheduler.views.fingerprints import Boxes, Grey, Looks, boxes_of, from_bytes, likeness, looks_at, same_place
from storage import fixtures
from storage.database import Connection, Record
from storage.fixtures import View

ALIKE, IDENTICAL = 0.85, 0.94
SHAKE = 0.6  # the overlap that a shaken camera leaves
FRAMES = 3  # that must be alike; two will do if they are identical
LASTING = timedelta(minutes=30)  # nobody waiting at a crossing holds still for this long
MOST_SUSPECTS = 16  # a frame; the rest get their turn in the next

Recall = Callable[[str], Grey | None]  # a stored frame by its key


@dataclass
class Frame:
    capture_id: int
    at: datetime
    view: View
    grey: Grey
    faces: Sequence[Face]
    boxes: Boxes = field(init=False)
    looks: Looks = field(init=False)

    def __post_init__(self) -> None:
        self.boxes = boxes_of(face.box for face in self.faces)
        self.looks = looks_at(self.grey, self.boxes)

    def shows(self, earlier: Sequence[Record]) -> list[float]:
        """How like each earlier sighting or fixture this frame is.

        A face a little aside allows for camera shake, but is never identical: look-alikes stand near each other too.
        """
        if not earlier:
            return []
        boxes, looks = boxes_of(earlier), from_bytes(row[4] for row in earlier)
        scores = likeness(looks, looks_at(self.grey, boxes)).astype(float)
        theirs, ours = np.nonzero(same_place(boxes[:, None], self.boxes, SHAKE))
        np.maximum.at(scores, theirs, np.minimum(likeness(looks[theirs], self.looks[ours]).astype(float), ALIKE))
        return list(scores.tolist())

    def still_showing(self, earlier: Iterable[Record]) -> list[Record]:
        rows = list(earlier)
        return [row for row, score in zip(rows, self.shows(rows), strict=True) if score >= ALIKE]

    def has_face_at(self, earlier: Sequence[Record]) -> Iterable[bool]:
        return np.asarray(same_place(boxes_of(earlier)[:, None], self.boxes).any(axis=1))


def known_fixtures(frame: Frame, known: Sequence[Record]) -> list[int | None]:
    """For each of the frame's faces, the fixture that it is."""
    if not (present := known and frame.still_showing(compress(known, frame.has_face_at(known)))):
        return [None] * len(frame.faces)
    same = same_place(frame.boxes[:, None], boxes_of(present))
    return [present[places.argmax()].id if places.any() else None for places in same]


def discover(connection: Connection, frame: Frame, recall: Recall) -> list[datetime]:
    """Find new fixtures with this frame's help. Returns the times of the sightings that no longer count."""
    if not (recent := fixtures.recent_sightings(connection, frame.view, frame.at, but=frame.capture_id)):
        return []
    latest = sorted({sighting.captured_at for sighting in recent})[-2:]
    beside_a_face = zip(recent, frame.has_face_at(recent), strict=True)
    suspects = frame.still_showing(
        sighting for sighting, near in beside_a_face if near or sighting.captured_at in latest
    )
    changed = []
    for _ in range(MOST_SUSPECTS):
        if not suspects:
            break
        changed += _investigate(connection, frame, suspects[0], recall)
        suspects = list(compress(suspects, ~same_place(boxes_of(suspects), suspects[0][:4])))
    return changed


def _at(box: Sequence[float], rows: Sequence[Record]) -> list[Record]:
    return list(compress(rows, same_place(boxes_of(rows), box)))


def _investigate(connection: Connection, frame: Frame, suspect: Record, recall: Recall) -> list[datetime]:
    box = suspect[:4]
    there = _at(box, fixtures.sightings_at(connection, frame.view, frame.at, box))
    alike = [(sighting, score) for sighting, score in zip(there, frame.shows(there), strict=True) if score >= ALIKE]
    if not alike or not (_lasts(frame, alike) or _was_there_before(connection, frame, alike, recall)):
        return []
    # The same lamp by day and by night is two fixtures; a user's decision to count a place holds for both.
    others = _at(box, fixtures.of_views(connection, [frame.view], [frame.at])[frame.view])
    fixture_id = next((fixture.id for fixture in frame.still_showing(others)), None) or fixtures.add(
        connection, frame.view, box, suspect.look, frame.at, ignored=all(f.ignored for f in others)
    )
    sightings = [sighting for sighting, _ in alike]
    fixtures.mark(connection, frame.view.model_id, fixture_id, sightings)
    fixtures.note_sightings(connection, [(fixture_id, s.captured_at, bool(s.counted_as)) for s in sightings])
    return [sighting.captured_at for sighting in sightings if sighting.counted_as]


def _lasts(frame: Frame, alike: Sequence[tuple[Record, float]]) -> bool:
    times = {frame.at, *(sighting.captured_at for sighting, _ in alike)}
    if len(times) >= FRAMES and max(times) - min(times) >= LASTING:
        return True
    return any(score >= IDENTICAL and abs(frame.at - sighting.captured_at) >= LASTING for sighting, score in alike)


def _was_there_before(
    connection: Connection, frame: Frame, alike: Sequence[tuple[Record, float]], recall: Recall
) -> bool:
    """A sign may have hung there for hours before it first passed for a face: an older frame shows whether it did."""
    if len({sighting.capture_id for sighting, _ in alike}) < 2:
        return False
    first = min((sighting for sighting, _ in alike), key=lambda sighting: sighting.captured_at)
    key = fixtures.frame_before(
        connection, frame.view, min(frame.at - LASTING, first.captured_at - timedelta(seconds=1))
    )
    older = recall(key) if key else None
    if older is None or older.shape != frame.grey.shape:
        return False
    return bool(likeness(from_bytes([first.look]), looks_at(older, boxes_of([first])))[0] >= ALIKE)
