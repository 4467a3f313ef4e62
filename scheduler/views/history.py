"""The sightings and fixtures of some cameras, as they will be once a batch of frames has been counted.

Fixtures are recognised before the transaction that counts the batch, so that no lock is held during image work. The
batch's own sightings, and what is learnt from them, are kept here in memory and joined with what the database holds.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from scheduler.views.fingerprints import Boxes, Grey, boxes_of, same_place
from scheduler.views.frames import AnalysedFrame
from storage import fixtures, sightings
from storage.database import Connection
from storage.fixtures import Fixture, Scope, Sighting
from storage.sighting_array import SightingArray
from storage.sightings import NEXT_FRAMES, RECENT_SIGHTINGS

ReadFrame = Callable[[str], Grey | None]  # a stored frame by its key


class History:
    def __init__(self, connection: Connection, frames: Sequence[AnalysedFrame], read_frame: ReadFrame) -> None:
        self.new_fixtures: list[Fixture] = []  # with negative ids until they are stored
        self.assigned: dict[Sighting, Fixture] = {}
        self.movements: dict[Scope, list[bool]] = defaultdict(list)  # for each pair of frames that was compared
        self._connection, self._times = connection, [frame.at for frame in frames]
        self._readers: dict[int, ReadFrame] = defaultdict(lambda: lru_cache(4)(read_frame))  # by camera
        self._captures = {frame.capture_id: frame for frame in frames}
        self._batch: dict[Scope, list[AnalysedFrame]] = defaultdict(list)
        for frame in sorted(frames, key=lambda frame: frame.at):
            self._batch[frame.scope].append(frame)
        self._camera_ids = {scope.camera_id for scope in self._batch}
        self.stored_fixtures = fixtures.current(connection, self._camera_ids, self._times)
        self._by_camera: dict[int, list[Fixture]] = defaultdict(list)
        self._by_scope: dict[Scope, list[Fixture]] = defaultdict(list)
        for fixture in self.stored_fixtures:
            self._index(fixture)
        self._batch_sightings: dict[Scope, tuple[list[Sighting], Boxes]] = {}
        self._stored_recent: dict[int, SightingArray] = {}  # by capture
        self._assigned_keys: dict[Scope, set[tuple[int, int]]] = defaultdict(set)

    def is_current(self, connection: Connection) -> bool:
        """False if another worker or a user has added, deleted or overruled a fixture since this was read."""
        now = fixtures.current_verdicts(connection, self._camera_ids, self._times)
        return now == {fixture.id: fixture.ignored for fixture in self.stored_fixtures}

    def fixtures_of(self, camera_id: int) -> list[Fixture]:
        return self._by_camera[camera_id]

    def fixtures_in(self, scope: Scope) -> list[Fixture]:
        return self._by_scope[scope]

    def read_ahead(self, frames: Sequence[AnalysedFrame]) -> None:
        """Reads in one query the stored sightings that `recent_sightings` is sure to need for these frames."""
        needy = []
        for frame in frames:
            earlier = (other for other in self._batch[frame.scope] if other.at < frame.at)
            if sum(len(other.sightings) for other in earlier) < RECENT_SIGHTINGS:
                needy.append(frame)
        self._read_recent(needy)

    def recent_sightings(self, frame: AnalysedFrame) -> SightingArray:
        """Those of other frames that belong to no fixture, newest first."""
        others = [other for other in self._batch[frame.scope] if other is not frame]
        earlier = [other for other in others if other.at <= frame.at]
        near = others[: len(earlier) + NEXT_FRAMES]
        in_batch = chain.from_iterable(other.sightings for other in reversed(near))
        recent = SightingArray.of(islice((seen for seen in in_batch if seen not in self.assigned), RECENT_SIGHTINGS))
        if len(recent) < RECENT_SIGHTINGS or not earlier:
            if frame.capture_id not in self._stored_recent:
                self._read_recent([frame])
            stored = self._stored_recent.pop(frame.capture_id)
            recent += self.without_assigned(frame.scope, stored[~stored.in_captures(self._captures)])
        return recent[np.argsort(-recent.times, kind="stable")[:RECENT_SIGHTINGS]]

    def without_assigned(self, scope: Scope, found: SightingArray) -> SightingArray:
        return found[~found.among(keys)] if (keys := self._assigned_keys[scope]) else found

    def sightings_overlapping(self, frame: AnalysedFrame, place: Sighting, *, sampled: bool = False) -> list[Sighting]:
        """Those that belong to no fixture, this frame's included. `sampled` thins out the stored frames."""
        box = (place.x1, place.y1, place.x2, place.y2)
        stored = sightings.overlapping(self._connection, frame.scope, frame.at, box, sampled=sampled)
        return self._stored(stored) + self._unassigned(self._in_batch_at(frame.scope, place))

    def latest_sighting(self, fixture: Fixture) -> Sighting | None:
        if own := next((seen for seen in reversed(self.assigned) if self.assigned[seen].id == fixture.id), None):
            return own
        return sightings.latest(self._connection, fixture)

    def picture_before(self, frame: AnalysedFrame, at: datetime) -> Grey | None:
        """The camera's last picture up to that time."""
        key = sightings.frame_before(self._connection, frame.scope.camera_id, at)
        return self._picture(key, frame)

    def picture_of(self, sighting: Sighting, frame: AnalysedFrame) -> Grey | None:
        if sighting.capture_id in self._captures:
            return self._captures[sighting.capture_id].grey
        key = sightings.frame_key(self._connection, sighting.capture_id)
        return self._picture(key, frame)

    def add_fixture(self, frame: AnalysedFrame, seen: Sighting, *, ignored: bool) -> Fixture:
        number, box = -1 - len(self.new_fixtures), (seen.x1, seen.y1, seen.x2, seen.y2)
        fixture = Fixture(number, *frame.scope, *box, seen.fingerprint, 0, frame.at, frame.at, ignored)
        self.new_fixtures.append(fixture)
        self._index(fixture)
        return fixture

    def assign(self, found: Iterable[Sighting], fixture: Fixture) -> None:
        for seen in found:
            self.assigned[seen] = fixture
            self._assigned_keys[fixture.scope].add((seen.capture_id, seen.number))

    def _read_recent(self, frames: Sequence[AnalysedFrame]) -> None:
        found = sightings.recent(self._connection, [(frame.scope, frame.at) for frame in frames])
        self._stored_recent.update(zip((frame.capture_id for frame in frames), found, strict=True))

    def _index(self, fixture: Fixture) -> None:
        self._by_camera[fixture.camera_id].append(fixture)
        self._by_scope[fixture.scope].append(fixture)

    def _in_batch_at(self, scope: Scope, place: Sighting) -> list[Sighting]:
        if scope not in self._batch_sightings:
            frames = self._batch[scope]
            listed = [seen for frame in frames for seen in frame.sightings]
            self._batch_sightings[scope] = listed, np.vstack([frame.boxes for frame in frames])
        listed, boxes = self._batch_sightings[scope]
        return [listed[row] for row in np.flatnonzero(same_place(boxes, boxes_of([place])))]

    def _picture(self, key: str | None, like: AnalysedFrame) -> Grey | None:
        grey = self._readers[like.scope.camera_id](key) if key else None
        return grey if grey is not None and grey.shape == like.grey.shape else None

    def _stored(self, found: Iterable[Sighting]) -> list[Sighting]:
        """A frame that is analysed again has old sightings in the database, which the batch replaces."""
        return self._unassigned(seen for seen in found if seen.capture_id not in self._captures)

    def _unassigned(self, found: Iterable[Sighting]) -> list[Sighting]:
        return [seen for seen in found if seen not in self.assigned]
