"""Draws heads at random, from the cameras and strata where an answer narrows the intervals most."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from estimation.allocation import next_camera, next_strata
from estimation.checks import Population, Stratum, stratum_of
from estimation.validation import findings
from scheduler.corrections.calendars import Calendars
from scheduler.corrections.evidence import Evidence, gather, population_of, zones_of
from scheduler.study import Study
from storage import heads, reviews
from storage.database import Connection
from storage.heads import ListedHead

# Heads are drawn this many at a time and shuffled, so that their order does not give away what the model made of them.
BATCH = 10
# Of a large stratum, only a random part of this size is kept in memory.
MOST_KEPT = 2_000


@dataclass
class _Urn:
    """One camera's heads that have not been drawn yet. Each stratum's are in random order."""

    sample_id: int
    population: Population
    left: dict[Stratum, list[ListedHead]]
    drawn: Counter[Stratum]


class Drawer:
    def __init__(self, study: Study, model_id: int, camera_ids: Collection[int], rng: random.Random) -> None:
        self._study, self._model_id, self._rng = study, model_id, rng
        self._urns: dict[int, _Urn] = {}
        with study.database.read() as connection:
            found = heads.camera_faces(connection, model_id, camera_ids)
        # A camera without one sighting may still have faces that the model left uncounted.
        self._weights = {camera: faces.sightings + 1.0 for camera, faces in found.items()}
        self._unfit: set[int] = set()

    def draw(self) -> bool:
        """Stores the next batch. Returns False if no camera has a head left."""
        while self._weights:
            # More answers cannot help an unfit camera, so it gets them only when no other camera is left.
            fit = {camera: weight for camera, weight in self._weights.items() if camera not in self._unfit}
            with self._study.database.read() as connection:
                camera = next_camera(fit or self._weights, reviews.count_drawn(connection, self._model_id))
                checks = gather(connection, self._model_id, [camera]).get(camera, Evidence())
            if fit and checks.samples and findings(checks.samples).unfit:
                self._unfit.add(camera)
            elif self._draw_from(camera, checks):
                return True
            else:
                del self._weights[camera]
        return False

    def _draw_from(self, camera: int, checks: Evidence) -> bool:
        if not (urn := self._urns.get(camera) or self._fill_urn(camera)):
            return False
        self._urns[camera] = urn
        answered = (head for sample in checks.current_samples for head in sample.heads)
        available = {stratum: len(left) for stratum, left in urn.left.items()}
        strata = next_strata(urn.population, answered, urn.drawn, available, BATCH)
        batch = [(stratum.value, urn.left[stratum].pop()) for stratum in strata.elements()]
        self._rng.shuffle(batch)
        with self._study.database.write() as connection:
            reviews.add_heads(connection, urn.sample_id, batch)
        urn.drawn += strata
        return bool(batch)

    def _fill_urn(self, camera: int) -> _Urn | None:
        with self._study.database.read() as connection:
            pool = heads.pool(
                connection, self._model_id, camera, Calendars(connection, [camera]).excluded_times(camera)
            )
            earlier = reviews.drawn(connection, self._model_id, camera)
        left, taken = defaultdict(list), {(head.capture_id, head.x1, head.y1) for head in earlier}
        for head in pool.heads:
            if (head.capture_id, head.x1, head.y1) not in taken:
                left[stratum_of(head.counted_as, head.label)].append(head)
        if not left:
            return None
        population, now = population_of(pool), self._study.now()
        with self._study.database.write() as connection:
            sample_id = self._sample_of(connection, camera, population, now)
        shuffled = {stratum: self._rng.sample(own, min(len(own), MOST_KEPT)) for stratum, own in left.items()}
        drawn = Counter(Stratum(head.stratum) for head in earlier if head.sample_id == sample_id)
        return _Urn(sample_id, population, shuffled, drawn)

    def _sample_of(self, connection: Connection, camera: int, population: Population, now: datetime) -> int:
        """An earlier review's sample goes on if it was drawn from the same heads."""
        columns = {"frames": population.frames, "heads": population.heads, "zones": zones_of(connection, camera)}
        for each in reviews.samples(connection, [camera]):
            if (each.model_id, each.frames, each.heads, each.zones) == (self._model_id, *columns.values()):
                return each.id
        return reviews.add_sample(connection, camera, self._model_id, columns, now)
