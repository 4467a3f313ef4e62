"""Gathers the labels and answers about each camera, as they bear on one model's counts today."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, Self

from estimation.checks import Answer, CheckedHead, Population, Sample, Stratum, stratum_of
from estimation.conditions import Conditions
from scheduler.corrections.calendars import Calendars
from storage import calibrations, models, reviews, zones
from storage.calibrations import LabelledSample, SampledCapture
from storage.database import Connection
from storage.heads import Pool
from storage.reviews import Overlap, ReviewSample

# The share of the labelled frames' sightings that may change before their labels no longer hold.
MOST_DRIFT = 0.01
# Models draw boxes of different sizes around one head.
SAME_HEAD = 0.3


class DatedSample(NamedTuple):
    sample: Sample
    days: Sequence[date | None]
    """The local day of each unit. It is not known for a picture from outside the study."""


@dataclass
class Evidence:
    current: list[DatedSample] = field(default_factory=list)
    earlier: list[DatedSample] = field(default_factory=list)
    """Answers drawn for another model or within smaller zones. Some of today's heads had no chance to be among them."""
    has_stale_labels: bool = False
    conditions: Conditions | None = None
    """Of the labelled pictures."""

    @property
    def current_samples(self) -> list[Sample]:
        return [each.sample for each in self.current]

    @property
    def samples(self) -> list[Sample]:
        return [each.sample for each in self.current + self.earlier]

    def only(self, keep: Callable[[date], bool]) -> Self:
        """The checks of these days. The others keep their weight in the draw, but play no part in any rate."""

        def within(samples: Iterable[DatedSample]) -> Iterator[DatedSample]:
            for sample, days in samples:
                if any(kept := [day is None or keep(day) for day in days]):
                    pairs = zip(sample.units, kept, strict=True)
                    units = [unit if ok else [head._replace(answer=None) for head in unit] for unit, ok in pairs]
                    yield DatedSample(replace(sample, units=units), days)

        return replace(self, current=list(within(self.current)), earlier=list(within(self.earlier)))


def gather(connection: Connection, model_id: int, camera_ids: Collection[int] = ()) -> dict[int | None, Evidence]:
    """By camera, for these or for all, without excluded days. Labelled pictures from elsewhere are under None."""
    found: dict[int | None, Evidence] = defaultdict(Evidence)
    answered = _answered_heads(connection, model_id, camera_ids)
    drawn = [each for each in reviews.samples(connection, camera_ids) if each.id in answered]
    labelled = [
        each for each in calibrations.labelled(connection, model_id) if not camera_ids or each.camera_id in camera_ids
    ]
    calendars = Calendars(connection, {each.camera_id for each in drawn} | {each.camera_id or 0 for each in labelled})
    lists_heads = {model.id: model.counts_people for model in models.every(connection)}
    for stored in drawn:
        times, units = zip(*answered[stored.id], strict=True)
        population = Population(stored.frames, {Stratum(name): size for name, size in stored.heads.items()})
        own, days = found[stored.camera_id], [calendars.day(stored.camera_id, at) for at in times]
        is_current = stored.model_id == model_id and _covers(stored, zones_of(connection, stored.camera_id))
        sample = Sample(units, False, population, lists_heads[stored.model_id])
        (own.current if is_current else own.earlier).append(DatedSample(sample, days))
    for each in labelled:
        if has_drifted(connection, model_id, each.measures["sample"]):
            found[each.camera_id].has_stale_labels = True
        else:
            _add_labelled(found[each.camera_id], each, calendars)
    return {
        camera: own.only(partial(calendars.is_included, camera)) if camera else own for camera, own in found.items()
    }


def population_of(pool: Pool) -> Population:
    return Population(pool.frames, Counter(stratum_of(head.counted_as, head.label) for head in pool.heads))


def zones_of(connection: Connection, camera_id: int) -> list[list[Any]]:
    return [[zone.kind, zone.x1, zone.y1, zone.x2, zone.y2] for zone in zones.of(connection, [camera_id])]


def measures_of(
    connection: Connection,
    model_id: int,
    sample: Sample,
    origins: Sequence[SampledCapture | None],
    conditions: Conditions | None,
) -> dict[str, Any]:
    """Labelled frames as they are stored. `origins` has the study's own frame for each, if it is one."""
    population = sample.population and {"frames": sample.population.frames, "heads": sample.population.heads}
    capture_ids = [origin.id for origin in origins if origin]
    return {
        "frames": sample.units,
        "times": [origin and origin.captured_at.isoformat() for origin in origins],
        "population": population,
        "conditions": conditions and asdict(conditions),
        "sample": {"capture_ids": capture_ids, "sightings": calibrations.sightings(connection, model_id, capture_ids)},
    }


def has_drifted(connection: Connection, model_id: int, sample: Mapping[str, list[int]] | None) -> bool:
    """Whether zones, fixtures or a purge have changed what counts in labelled frames since they were measured."""
    if not sample:
        return False
    now = calibrations.sightings(connection, model_id, sample["capture_ids"])
    return sum(abs(a - b) for a, b in zip(now, sample["sightings"], strict=True)) > MOST_DRIFT * sum(now)


def _add_labelled(own: Evidence, labelled: LabelledSample, calendars: Calendars) -> None:
    measures = labelled.measures
    frames = [[CheckedHead(*head) for head in frame] for frame in measures["frames"]]
    days = [at and calendars.day(labelled.camera_id or 0, datetime.fromisoformat(at)) for at in measures["times"]]
    population = measures["population"] and Population(**measures["population"])
    own.current.append(DatedSample(Sample(frames, True, population), days))
    own.conditions = measures["conditions"] and Conditions(**measures["conditions"])


def _answered_heads(
    connection: Connection, model_id: int, camera_ids: Collection[int]
) -> dict[int, list[tuple[datetime, list[CheckedHead]]]]:
    """By sample, each answered head's time and answers."""
    # The heads are read first, since an answer may be given or undone between the two queries.
    overlaps, answers = reviews.overlaps(connection, model_id, camera_ids), defaultdict(list)
    for given in reviews.answers(connection, camera_ids):
        answers[given.head_id].append(Answer(given.answer))
    units = defaultdict(list)
    for head_id, rows in groupby(overlaps, attrgetter("id")):
        if head_id in answers:
            closest = max(rows, key=lambda row: row.iou or 0)
            units[closest.sample_id].append((closest.captured_at, _checked(closest, answers[head_id])))
    return units


def _checked(head: Overlap, answers: Collection[Answer]) -> list[CheckedHead]:
    is_listed = (head.iou or 0) >= SAME_HEAD
    counted_as, left_out = (head.counted_as, head.exclusion) if is_listed else (None, head.outside_zones)
    return [CheckedHead(Stratum(head.stratum), counted_as, None if left_out else a, 1 / len(answers)) for a in answers]


def _covers(sample: ReviewSample, zones_now: Iterable[list[Any]]) -> bool:
    """Whether all that counts today was within the zones that the sample was drawn in."""
    then, now = ({tuple(zone) for zone in each} for each in (sample.zones, zones_now))
    counted_then, counted_now = ({zone for zone in each if zone[0] == "count"} for each in (then, now))
    return then - counted_then <= now and (not counted_then or set() < counted_now <= counted_then)
