"""Decides which checks correct which camera: its own if they are enough, or else those made in like conditions."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import cache, partial

from estimation.calibration import calibrate
from estimation.checks import Sample
from estimation.conditions import Conditions, widths_match
from estimation.errors import EstimationError
from estimation.validation import findings
from scheduler.corrections.calendars import Calendars
from scheduler.corrections.evidence import Evidence, gather, has_drifted
from scheduler.corrections.stretches import Stretch, conditions_of, stretches
from storage import calibrations
from storage.calibrations import StoredCalibration
from storage.corrections import Basis, CameraCorrection
from storage.database import Connection

Choice = tuple[Basis, str | None]
"""A basis, and the calibration as JSON."""
ReadConditions = Callable[[Stretch], Conditions | None]


def assign(connection: Connection, model_id: int) -> dict[int, list[CameraCorrection]]:
    """By camera, in order of time. A camera that no labels or answers bear on is left out."""
    evidence, old = gather(connection, model_id), calibrations.by_model(connection).get(model_id)
    if not (evidence or old):
        return {}
    every, conditions = list(stretches(connection, model_id)), cache(partial(conditions_of, connection, model_id))
    checked = {each: evidence[each.camera_id].only(each.covers) for each in every if each.camera_id in evidence}
    own, lenders = {each: _from_own(checks) for each, checks in checked.items()}, _Lenders(conditions)
    for each, checks in checked.items():
        if (basis := choice[0] if (choice := own[each]) else None) is not Basis.unfit:
            lenders.add(conditions(each), checks.current_samples if basis is Basis.own else checks.samples)
    if elsewhere := evidence.get(None):
        lenders.add(elsewhere.conditions, elsewhere.samples)
    from_old, found = old and _OldCalibration(connection, old, every, conditions), defaultdict(list)
    for each in every:
        choice = own.get(each) or lenders.choice(each) or (from_old.choice(each) if from_old else None)
        if choice or (each in checked and checked[each].has_stale_labels):
            days = each.first_day, each.last_day
            found[each.camera_id].append(CameraCorrection(each.camera_id, *days, *(choice or (Basis.stale, None))))
    return found


class _Lenders:
    """Pools the checks of all cameras and pictures that match a camera, including its own few."""

    def __init__(self, read_conditions: ReadConditions) -> None:
        self._read_conditions = read_conditions
        self._conditions: list[Conditions] = []
        self._samples: list[Sequence[Sample]] = []
        self._fits: dict[tuple[int, ...], str | None] = {}

    def add(self, conditions: Conditions | None, samples: Sequence[Sample]) -> None:
        if conditions and samples:
            self._conditions.append(conditions)
            self._samples.append(samples)

    def choice(self, stretch: Stretch) -> Choice | None:
        matching = _matches(stretch, self._conditions, self._read_conditions)
        if matching not in self._fits:
            self._fits[matching] = _fit(sample for at in matching for sample in self._samples[at])
        return (Basis.matching, calibration) if (calibration := self._fits[matching]) else None


class _OldCalibration:
    """Up to 0.2.0, only the result was kept: one calibration from all the labelled frames together."""

    def __init__(
        self, connection: Connection, stored: StoredCalibration, every: Sequence[Stretch], conditions: ReadConditions
    ) -> None:
        measures = dict(stored.measures)
        sample = measures.pop("sample", None)
        self._read_conditions, self._calibration = conditions, json.dumps(measures)
        self._is_stale = has_drifted(connection, stored.model_id, sample)
        frames = calibrations.frames_by_id(connection, sample["capture_ids"]) if sample else []
        calendars = Calendars(connection, {frame.camera_id for frame in frames})
        days = defaultdict(list)
        for frame in frames:
            days[frame.camera_id].append(calendars.day(frame.camera_id, frame.captured_at))
        self._sources = {each for each in every if any(map(each.covers, days.get(each.camera_id, ())))}
        self._conditions = list(filter(None, map(conditions, self._sources)))

    def choice(self, stretch: Stretch) -> Choice | None:
        if not self._sources:
            basis = Basis.unknown
        elif self._sources == {stretch}:
            basis = Basis.own
        elif stretch in self._sources or self._matches_every_source(stretch):
            basis = Basis.matching
        else:
            return None
        return (Basis.stale, None) if self._is_stale else (basis, self._calibration)

    def _matches_every_source(self, stretch: Stretch) -> bool:
        return 0 < len(_matches(stretch, self._conditions, self._read_conditions)) == len(self._conditions)


def _matches(stretch: Stretch, others: Sequence[Conditions], read_conditions: ReadConditions) -> tuple[int, ...]:
    """The indices of the conditions that match. Light takes a query, so it is read only where a width matches."""
    width = stretch.face_width
    own = read_conditions(stretch) if width and any(widths_match(width, each.face_width) for each in others) else None
    return tuple(at for at, other in enumerate(others) if own and own.match(other))


def _from_own(checks: Evidence) -> Choice | None:
    if checks.samples and findings(checks.samples).unfit:
        return Basis.unfit, None
    if calibration := _fit(checks.current_samples):
        return Basis.own, calibration
    return (Basis.earlier, calibration) if checks.earlier and (calibration := _fit(checks.samples)) else None


def _fit(samples: Iterable[Sample]) -> str | None:
    try:
        return json.dumps(asdict(calibrate(list(samples))))
    except EstimationError:
        return None
