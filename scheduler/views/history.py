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
from storage import fixtures
from storage.database import Connection
from storage.fixtures import Fixture, Scope, Sighting

RECENT_SIGHTINGS = 300
ReadFrame = Callable[[str], Grey | None]  # a stored frame by its key


class History:
    def __init__(self, connection: Connection, frames: Sequence[AnalysedFrame], read_frame: ReadFrame) -> None:
        self.new_fixtures: list[Fixture] = []  # with negative ids until they are stored
        self.assigned: dict[Sighting, Fixture] = {}
        self.movements: dict[Scope, list[bool]] = defaultdict(list)  # for each pair of frames that was compared
        self._connection, self._frames, self._read_frame = connection, frames, lru_cache(4)(read_frame)
        self._captures = {frame.capture_id: frame for frame in frames}
        self._batch: dict[Scope, list[AnalysedFrame]] = defaultdict(list)
        for frame in sorted(frames, key=lambda frame: frame.at):
            self._batch[frame.scope].append(frame)
        self.stored_fixtures = self._read_fixtures(self._connection)
        self._by_camera: dict[int, list[Fixture]] = defaultdict(list)
        self._by_scope: dict[Scope, list[Fixture]] = defaultdict(list)
        for fixture in self.stored_fixtures:
            self._index(fixture)
        self._batch_sightings: dict[Scope, tuple[list[Sighting], Boxes]] = {}

    def is_current(self, connection: Connection) -> bool:
        """False if another worker or a user has added, deleted or overruled a fixture since this was read."""
        then, now = self.stored_fixtures, self._read_fixtures(connection)
        return {(f.id, f.ignored) for f in then} == {(f.id, f.ignored) for f in now}

    def fixtures_of(self, camera_id: int) -> list[Fixture]:
        return self._by_camera[camera_id]

    def fixtures_in(self, scope: Scope) -> list[Fixture]:
        return self._by_scope[scope]

    def recent_sightings(self, frame: AnalysedFrame) -> list[Sighting]:
        """Those of other frames that belong to no fixture, newest first."""
        others = [other for other in self._batch[frame.scope] if other is not frame]
        earlier = [other for other in others if other.at <= frame.at]
        near = others[: len(earlier) + fixtures.NEXT_FRAMES]
        in_batch = chain.from_iterable(other.sightings for other in reversed(near))
        recent = list(islice((seen for seen in in_batch if seen not in self.assigned), RECENT_SIGHTINGS))
        if len(recent) < RECENT_SIGHTINGS or not earlier:
            recent += self._stored(fixtures.recent_sightings(self._connection, frame.scope, frame.at, RECENT_SIGHTINGS))
        return sorted(recent, key=lambda sighting: sighting.captured_at, reverse=True)[:RECENT_SIGHTINGS]

    def sightings_overlapping(self, frame: AnalysedFrame, place: Sighting, *, sampled: bool = False) -> list[Sighting]:
        """Those that belong to no fixture, this frame's included. `sampled` thins out the stored frames."""
        box = (place.x1, place.y1, place.x2, place.y2)
        stored = fixtures.sightings_overlapping(self._connection, frame.scope, frame.at, box, sampled=sampled)
        return self._stored(stored) + self._unassigned(self._in_batch_at(frame.scope, place))

    def latest_sighting(self, fixture: Fixture) -> Sighting | None:
        if own := next((seen for seen in reversed(self.assigned) if self.assigned[seen].id == fixture.id), None):
            return own
        return fixtures.latest_sighting(self._connection, fixture)

    def picture_before(self, frame: AnalysedFrame, at: datetime) -> Grey | None:
        """The camera's last picture up to that time."""
        key = fixtures.frame_before(self._connection, frame.scope.camera_id, at)
        return self._picture(key, frame)

    def picture_of(self, sighting: Sighting, frame: AnalysedFrame) -> Grey | None:
        if sighting.capture_id in self._captures:
            return self._captures[sighting.capture_id].grey
        key = fixtures.frame_key(self._connection, sighting.capture_id)
        return self._picture(key, frame)

    def add_fixture(self, frame: AnalysedFrame, seen: Sighting, *, ignored: bool) -> Fixture:
        number, box = -1 - len(self.new_fixtures), (seen.x1, seen.y1, seen.x2, seen.y2)
        fixture = Fixture(number, *frame.scope, *box, seen.fingerprint, 0, frame.at, frame.at, ignored)
        self.new_fixtures.append(fixture)
        self._index(fixture)
        return fixture

    def assign(self, sightings: Iterable[Sighting], fixture: Fixture) -> None:
        self.assigned.update(dict.fromkeys(sightings, fixture))

    def _index(self, fixture: Fixture) -> None:
        self._by_camera[fixture.camera_id].append(fixture)
        self._by_scope[fixture.scope].append(fixture)

    def _in_batch_at(self, scope: Scope, place: Sighting) -> list[Sighting]:
        if scope not in self._batch_sightings:
            frames = self._batch[scope]
            sightings = [seen for frame in frames for seen in frame.sightings]
            self._batch_sightings[scope] = sightings, np.vstack([frame.boxes for frame in frames])
        sightings, boxes = self._batch_sightings[scope]
        return [sightings[row] for row in np.flatnonzero(same_place(boxes, boxes_of([place])))]

    def _picture(self, key: str | None, like: AnalysedFrame) -> Grey | None:
        grey = self._read_frame(key) if key else None
        return grey if grey is not None and grey.shape == like.grey.shape else None

    def _read_fixtures(self, connection: Connection) -> list[Fixture]:
        cameras = {scope.camera_id for scope in self._batch}
        return fixtures.current(connection, cameras, [frame.at for frame in self._frames]) if cameras else []

    def _stored(self, sightings: Iterable[Sighting]) -> list[Sighting]:
        """A frame that is analysed again has old sightings in the database, which the batch replaces."""
        return self._unassigned(sighting for sighting in sightings if sighting.capture_id not in self._captures)

    def _unassigned(self, sightings: Iterable[Sighting]) -> list[Sighting]:
        return [sighting for sighting in sightings if sighting not in self.assigned]
