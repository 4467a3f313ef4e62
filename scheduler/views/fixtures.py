"""Recognises lamps, signs and posters: "faces" that keep their place and their fingerprint.

An earlier sighting is compared with what the present frame shows at that very place, so it does not matter whether
the detector fired there this time, nor how it drew the box. Nothing here writes: the count step stores the result.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import compress
from typing import TypeVar

import numpy as np

from scheduler.views.decisions import is_ignored_at
from scheduler.views.fingerprints import Grey, boxes_of, fingerprints_at, from_bytes, same_place, similarity
from scheduler.views.frames import AnalysedFrame
from scheduler.views.history import History
from storage.database import Database
from storage.fixtures import Fixture, Sighting

ALIKE, IDENTICAL = 0.85, 0.94  # similarities of two fingerprints
SHAKEN_OVERLAP = 0.6  # what is left of a box's overlap with itself when the camera has shaken
ALIKE_FRAMES = 3  # two frames will do if they are identical
LASTING = timedelta(minutes=30)  # nobody waiting at a crossing holds still for this long
MOST_SUSPECTS = 16  # in one frame; the rest get their turn in the next

ReadFrame = Callable[[str], Grey | None]  # a stored frame by its key
Seen = TypeVar("Seen", Sighting, Fixture)


def recognise_fixtures(database: Database, frames: Sequence[AnalysedFrame], read_frame: ReadFrame) -> History:
    """Which faces in these frames, and in their cameras' earlier frames, are fixtures."""
    history, read_frame = History(database, frames), lru_cache(1)(read_frame)
    for frame in frames:
        _match_known_fixtures(frame, history)
    for frame in frames:
        _discover_fixtures(frame, history, read_frame)
    return history


def _match_known_fixtures(frame: AnalysedFrame, history: History) -> None:
    known = history.fixtures_in(frame.scope)
    if present := known and _still_shown(frame, compress(known, _has_face_at(frame, known))):
        for sighting, same in zip(frame.sightings, same_place(frame.boxes[:, None], boxes_of(present)), strict=True):
            if same.any():
                history.assign([sighting], present[same.argmax()])


def _discover_fixtures(frame: AnalysedFrame, history: History, read_frame: ReadFrame) -> None:
    if not (recent := history.recent_sightings(frame)):
        return
    latest = sorted({sighting.captured_at for sighting in recent})[-2:]
    beside_a_face = zip(recent, _has_face_at(frame, recent), strict=True)
    suspects = _still_shown(frame, (seen for seen, near in beside_a_face if near or seen.captured_at in latest))
    for _ in range(MOST_SUSPECTS):
        if not suspects:
            break
        _check_suspect(frame, suspects[0], history, read_frame)
        suspects = list(compress(suspects, ~same_place(boxes_of(suspects), boxes_of(suspects[:1]))))


def _check_suspect(frame: AnalysedFrame, suspect: Sighting, history: History, read_frame: ReadFrame) -> None:
    there = _at_place_of(suspect, history.sightings_overlapping(frame, suspect))
    alike = [(seen, score) for seen, score in zip(there, _similarities(frame, there), strict=True) if score >= ALIKE]
    sightings = [seen for seen, _ in alike]
    if not alike or not (_lasts(frame, alike) or _was_there_before(frame, sightings, history, read_frame)):
        return
    # The same lamp by day and by night is two fixtures.
    fixture = next(iter(_still_shown(frame, _at_place_of(suspect, history.fixtures_in(frame.scope)))), None)
    if fixture is None:
        ignored = is_ignored_at(suspect, frame.scope, history.fixtures_of(frame.scope.camera_id))
        fixture = history.add_fixture(frame, suspect, ignored=ignored)
    history.assign(sightings, fixture)


def _lasts(frame: AnalysedFrame, alike: Sequence[tuple[Sighting, float]]) -> bool:
    times = {frame.at, *(sighting.captured_at for sighting, _ in alike)}
    if len(times) >= ALIKE_FRAMES and max(times) - min(times) >= LASTING:
        return True
    return any(score >= IDENTICAL and abs(frame.at - sighting.captured_at) >= LASTING for sighting, score in alike)


def _was_there_before(frame: AnalysedFrame, alike: Sequence[Sighting], history: History, read_frame: ReadFrame) -> bool:
    """A sign may have hung there for hours before it first passed for a face: an older frame shows whether it did."""
    if len({sighting.capture_id for sighting in alike}) < 2:
        return False
    first = min(alike, key=lambda sighting: sighting.captured_at)
    key = history.frame_before(frame, min(frame.at - LASTING, first.captured_at - timedelta(seconds=1)))
    older = read_frame(key) if key else None
    if older is None or older.shape != frame.grey.shape:
        return False
    return bool(similarity(from_bytes([first.fingerprint]), fingerprints_at(older, boxes_of([first])))[0] >= ALIKE)


def _similarities(frame: AnalysedFrame, earlier: Sequence[Seen]) -> list[float]:
    """How like each earlier sighting or fixture this frame is at its place.

    A face a little to one side allows for camera shake. It never counts as identical, since look-alikes stand near
    each other too.
    """
    if not earlier:
        return []
    boxes, fingerprints = boxes_of(earlier), from_bytes(seen.fingerprint for seen in earlier)
    scores = similarity(fingerprints, fingerprints_at(frame.grey, boxes)).astype(float)
    theirs, ours = np.nonzero(same_place(boxes[:, None], frame.boxes, SHAKEN_OVERLAP))
    shaken = similarity(fingerprints[theirs], frame.fingerprints[ours]).astype(float)
    np.maximum.at(scores, theirs, np.minimum(shaken, ALIKE))
    return list(scores.tolist())


def _still_shown(frame: AnalysedFrame, earlier: Iterable[Seen]) -> list[Seen]:
    listed = list(earlier)
    return [seen for seen, score in zip(listed, _similarities(frame, listed), strict=True) if score >= ALIKE]


def _has_face_at(frame: AnalysedFrame, earlier: Sequence[Seen]) -> Iterable[bool]:
    return np.asarray(same_place(boxes_of(earlier)[:, None], frame.boxes).any(axis=1))


def _at_place_of(sighting: Sighting, others: Sequence[Seen]) -> list[Seen]:
    return list(compress(others, same_place(boxes_of(others), boxes_of([sighting]))))
