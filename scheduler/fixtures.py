"""Recognises lamps, signs and posters: "faces" that keep their place and their look.

An earlier sighting is compared with what the present frame shows at that very place, so it does not matter whether
the detector fired there this time, nor how it drew the box.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from inference.faces import Face
from scheduler.looks import Box, Grey, likeness, look_at, same_place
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
    looks: list[bytes] = field(init=False)

    def __post_init__(self) -> None:
        self.looks = [look_at(self.grey, face.box) for face in self.faces]

    def shows(self, earlier: Record) -> float:
        """How like an earlier sighting or fixture this frame is.

        A face a little aside allows for camera shake, but is never identical: look-alikes stand near each other too.
        """
        box = earlier[:4]
        nearby = (look for face, look in zip(self.faces, self.looks, strict=True) if same_place(face.box, box, SHAKE))
        aside = max((likeness(earlier.look, look) for look in nearby), default=0.0)
        return max(likeness(earlier.look, look_at(self.grey, box)), min(aside, ALIKE))

    def has_face_at(self, box: Box) -> bool:
        return any(same_place(face.box, box) for face in self.faces)


def known_fixtures(frame: Frame, known: Sequence[Record]) -> list[int | None]:
    """For each of the frame's faces, the fixture that it is."""
    present = [f for f in known if frame.has_face_at(f[:4]) and frame.shows(f) >= ALIKE]
    return [next((f.id for f in present if same_place(face.box, f[:4])), None) for face in frame.faces]


def discover(connection: Connection, frame: Frame, recall: Recall) -> list[datetime]:
    """Find new fixtures with this frame's help. Returns the times of the sightings that no longer count."""
    recent = [
        s for s in fixtures.recent_sightings(connection, frame.view, frame.at) if s.capture_id != frame.capture_id
    ]
    latest = sorted({sighting.captured_at for sighting in recent})[-2:]
    tried: list[Box] = []
    changed = []
    for sighting in recent:
        box = sighting[:4]
        worth_a_look = sighting.captured_at in latest or frame.has_face_at(box)
        if worth_a_look and not any(same_place(box, other) for other in tried) and frame.shows(sighting) >= ALIKE:
            tried.append(box)
            changed += _investigate(connection, frame, sighting, recall)
            if len(tried) == MOST_SUSPECTS:
                break
    return changed


def _investigate(connection: Connection, frame: Frame, suspect: Record, recall: Recall) -> list[datetime]:
    box = suspect[:4]
    there = (s for s in fixtures.sightings_at(connection, frame.view, frame.at, box) if same_place(s[:4], box))
    alike = [(sighting, score) for sighting in there if (score := frame.shows(sighting)) >= ALIKE]
    if not alike or not (_lasts(frame, alike) or _was_there_before(connection, frame, alike, recall)):
        return []
    # The same lamp by day and by night is two fixtures; a user's decision to count a place holds for both.
    known = fixtures.of_views(connection, [frame.view], [frame.at])[frame.view]
    others = [fixture for fixture in known if same_place(fixture[:4], box)]
    fixture_id = next((f.id for f in others if frame.shows(f) >= ALIKE), None) or fixtures.add(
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
    return likeness(first.look, look_at(older, first[:4])) >= ALIKE
