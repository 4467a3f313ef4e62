"""Recognises lamps, signs and posters: "faces" that keep their place and their fingerprint.

An earlier sighting is compared with what the present frame shows at that very place, so it does not matter whether
the detector fired there this time, nor how it drew the box. Nothing here writes: the count step stores the result.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from itertools import chain, compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from scheduler.views import panning
from scheduler.views.decisions import is_ignored_at
from scheduler.views.fingerprints import (
    Boxes,
    Fingerprints,
    boxes_of,
    fingerprints_at,
    from_bytes,
    same_place,
    similarity,
)
from scheduler.views.frames import AnalysedFrame
from scheduler.views.history import History, ReadFrame
from scheduler.views.turns import Turns
from storage.database import Connection
from storage.fixtures import Fixture, Sighting
from storage.sighting_array import MICROSECOND, SightingArray, microseconds
from storage.sightings import SAMPLE_SECONDS

ALIKE, IDENTICAL = 0.85, 0.94  # similarities of two fingerprints
SHAKEN_OVERLAP = 0.6  # what is left of a box's overlap with itself when the camera has shaken
ALIKE_FRAMES = 3  # two frames will do if they are identical
LASTING = timedelta(minutes=30)  # nobody waiting at a crossing holds still for this long
MOST_SUSPECTS = 16  # for each frame; the rest get their turn in the next
MOST_MOVED_SUSPECTS, MOST_COMPARED = 3, 8  # fewer, since each comparison may read a frame
STEADY_PAIRS = 4  # after so many pairs of frames without a movement, a batch takes its camera for a fixed one

Seen = TypeVar("Seen", Sighting, Fixture)


def recognise_fixtures(connection: Connection, frames: Sequence[AnalysedFrame], read_frame: ReadFrame) -> History:
    """Which faces in these frames, and in their cameras' earlier frames, are fixtures."""
    turns = Turns()
    history = History(connection, frames, partial(turns.wait_for, read_frame))
    by_camera = defaultdict(list)
    for burst in _bursts(frames):
        by_camera[burst[0].scope.camera_id].append(burst)
    history.read_ahead([burst[-1] for bursts in by_camera.values() for burst in bursts])
    turns.run(partial(_recognise_in_camera, bursts, history) for bursts in by_camera.values())
    return history


def _recognise_in_camera(bursts: Sequence[Sequence[AnalysedFrame]], history: History) -> None:
    for frame in chain.from_iterable(bursts):
        _match_known_fixtures(frame, history)
    for *others, last in bursts:
        for frame in others:
            if _may_pan(frame, history):
                _follow_panning(frame, history.recent_sightings(frame), history)
        recent = history.recent_sightings(last)
        _discover_fixtures(last, recent, MOST_SUSPECTS * (len(others) + 1), history)
        if _may_pan(last, history):
            _follow_panning(last, recent, history)


def _bursts(frames: Sequence[AnalysedFrame]) -> Iterable[list[AnalysedFrame]]:
    """Groups a camera's frames that are only seconds apart. New fixtures are looked for once in each group."""
    bursts = defaultdict(list)
    for frame in frames:
        bursts[frame.scope, frame.at.timestamp() // SAMPLE_SECONDS].append(frame)
    return bursts.values()


def _match_known_fixtures(frame: AnalysedFrame, history: History) -> None:
    known = history.fixtures_in(frame.scope)
    if present := known and still_shown(frame, compress(known, _has_face_at(frame, boxes_of(known)))):
        same = same_place(frame.boxes[:, None], boxes_of(present))
        for row in np.flatnonzero(same.any(axis=1)).tolist():
            history.assign([frame.sightings[row]], present[same[row].argmax()])


def _discover_fixtures(frame: AnalysedFrame, recent: SightingArray, most: int, history: History) -> None:
    if not recent:
        return
    times = recent.times
    worth_a_look = recent[_has_face_at(frame, recent.boxes) | (times >= np.unique(times)[-2:][0])]
    suspects = worth_a_look[_similarities(frame, worth_a_look.boxes, worth_a_look.fingerprints) >= ALIKE]
    for _ in range(most):
        if not suspects:
            break
        _check_suspect(frame, suspects.sighting(0), history)
        suspects = suspects[~same_place(suspects.boxes, suspects.boxes[:1])]


def _check_suspect(frame: AnalysedFrame, suspect: Sighting, history: History) -> None:
    """A sample of the history decides, since most suspects are people who wait. Only a fixture is traced in full."""
    sample = history.sightings_overlapping(frame, suspect, sampled=True)
    there = _at_place_of(suspect, sample if suspect in sample else [suspect, *sample])
    alike = _alike(frame, there)
    if not alike or not (_lasts(frame, alike) or _was_there_before(frame, [seen for seen, _ in alike], history)):
        return
    sightings = still_shown(frame, _at_place_of(suspect, history.sightings_overlapping(frame, suspect)))
    # The same lamp by day and by night is two fixtures.
    fixture = next(iter(still_shown(frame, _at_place_of(suspect, history.fixtures_in(frame.scope)))), None)
    history.assign(sightings, fixture or _new_fixture(frame, suspect, history))


def _new_fixture(frame: AnalysedFrame, seen: Sighting, history: History) -> Fixture:
    ignored = is_ignored_at(seen, frame.scope, history.fixtures_of(frame.scope.camera_id))
    return history.add_fixture(frame, seen, ignored=ignored)


def _may_pan(frame: AnalysedFrame, history: History) -> bool:
    movements = history.movements[frame.scope]
    return len(movements) < STEADY_PAIRS or any(movements)


def _follow_panning(frame: AnalysedFrame, recent: SightingArray, history: History) -> None:
    """Finds fixtures that are at another place in each frame, because the camera has moved."""
    if not (faces := [face for face in frame.sightings if face.counted_as and face not in history.assigned]):
        return
    known, recent = list(history.fixtures_in(frame.scope)), history.without_assigned(frame.scope, recent)
    is_known = np.arange(len(known) + len(recent)) < len(known)
    long_ago = is_known.copy()
    long_ago[len(known) :] = abs(microseconds(frame.at) - recent.times) >= LASTING // MICROSECOND
    if not long_ago.any():
        return
    fingerprints = np.vstack([from_bytes(fixture.fingerprint for fixture in known), recent.fingerprints])
    scores = panning.look_alikes(faces, np.vstack([boxes_of(known), recent.boxes]), fingerprints)
    promise = (scores * long_ago).max(axis=1)
    for row in np.argsort(-promise)[:MOST_MOVED_SUSPECTS]:
        if promise[row]:
            # Known fixtures come first, then sightings from long ago, then the rest; each by similarity.
            ranked = np.argsort(-(scores[row] + long_ago + is_known))
            columns = ranked[scores[row, ranked] > 0][:MOST_COMPARED].tolist()
            look_alikes = [known[c] if is_known[c] else recent.sighting(c - len(known)) for c in columns]
            _check_moved_suspect(frame, faces[row], look_alikes, history)
            if not any(history.movements[frame.scope]):
                break


def _check_moved_suspect(
    frame: AnalysedFrame, face: Sighting, look_alikes: Sequence[Fixture | Sighting], history: History
) -> None:
    fixture, alike = None, []
    for other in look_alikes:
        seen = history.latest_sighting(other) if isinstance(other, Fixture) else other
        if seen is None or seen.capture_id == frame.capture_id or (older := history.picture_of(seen, frame)) is None:
            continue
        comparison = panning.compare(frame, face, older, seen)
        history.movements[frame.scope].append(comparison.camera_moved)
        if not any(history.movements[frame.scope]):
            return  # so a fixed camera costs one read a frame at most
        if comparison.similarity >= ALIKE and isinstance(other, Fixture):
            fixture = fixture or other
        elif comparison.similarity >= ALIKE and seen not in history.assigned:
            alike.append((seen, comparison.similarity))
    if fixture or _lasts(frame, alike):
        history.assign([face, *(seen for seen, _ in alike)], fixture or _new_fixture(frame, face, history))


def _lasts(frame: AnalysedFrame, alike: Sequence[tuple[Sighting, float]]) -> bool:
    times = {frame.at, *(sighting.captured_at for sighting, _ in alike)}
    if len(times) >= ALIKE_FRAMES and max(times) - min(times) >= LASTING:
        return True
    return any(score >= IDENTICAL and abs(frame.at - sighting.captured_at) >= LASTING for sighting, score in alike)


def _was_there_before(frame: AnalysedFrame, alike: Sequence[Sighting], history: History) -> bool:
    """A sign may have hung there for hours before it first passed for a face: an older frame shows whether it did."""
    if len({sighting.capture_id for sighting in alike}) < 2:
        return False
    first = min(alike, key=lambda sighting: sighting.captured_at)
    older = history.picture_before(frame, min(frame.at - LASTING, first.captured_at - timedelta(seconds=1)))
    if older is None:
        return False
    return bool(similarity(from_bytes([first.fingerprint]), fingerprints_at(older, boxes_of([first])))[0] >= ALIKE)


def _similarities(frame: AnalysedFrame, boxes: Boxes, fingerprints: Fingerprints) -> NDArray[np.float64]:
    """How like each earlier sighting or fixture this frame is at its place.

    A face a little to one side allows for camera shake. It never counts as identical, since look-alikes stand near
    each other too.
    """
    scores = similarity(fingerprints, fingerprints_at(frame.grey, boxes)).astype(np.float64)
    theirs, ours = np.nonzero(same_place(boxes[:, None], frame.boxes, SHAKEN_OVERLAP))
    shaken = similarity(fingerprints[theirs], frame.fingerprints[ours]).astype(np.float64)
    np.maximum.at(scores, theirs, np.minimum(shaken, ALIKE))
    return scores


def _alike(frame: AnalysedFrame, earlier: Sequence[Seen]) -> list[tuple[Seen, float]]:
    """Those whose place looks the same in this frame, each with its similarity."""
    if not earlier:
        return []
    scores = _similarities(frame, boxes_of(earlier), from_bytes(seen.fingerprint for seen in earlier))
    return [(seen, score) for seen, score in zip(earlier, scores.tolist(), strict=True) if score >= ALIKE]


def still_shown(frame: AnalysedFrame, earlier: Iterable[Seen]) -> list[Seen]:
    return [seen for seen, _ in _alike(frame, list(earlier))]


def _has_face_at(frame: AnalysedFrame, boxes: Boxes) -> NDArray[np.bool_]:
    return np.asarray(same_place(frame.boxes[:, None], boxes).any(axis=0))


def _at_place_of(sighting: Sighting, others: Sequence[Seen]) -> list[Seen]:
    return list(compress(others, same_place(boxes_of(others), boxes_of([sighting]))))
