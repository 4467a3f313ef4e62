"""Applies a camera's stored correction to its own rates. It loads no NumPy, so `maskwatch rates` starts quickly."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import Any

from estimation.correction import Calibration
from estimation.fairness import was_precise, why_unreliable
from estimation.intervals import Interval
from storage.corrections import Basis, CameraCorrection, CorrectedCells


@lru_cache(1024)
def parse_calibration(text: str) -> Calibration:
    return Calibration(**json.loads(text))


def correct_rate(correction: CameraCorrection | None, raw: Interval | None, row: Mapping[str, Any]) -> Interval | None:
    """`raw` is `reliable` if it is precise enough. `row` has the counts and conditions of its period."""
    if not (correction and correction.calibration and raw):
        return None
    sightings = row["masked"] + row["unmasked"]
    found = parse_calibration(correction.calibration).correct(raw, row["frames"] / sightings)
    if found and found.reliable and correction.basis != Basis.own:
        unfair = why_unreliable(sightings, row["too_small"], row["too_dark"], precise=True)
        return replace(found, reliable=not unfair and correction.basis != Basis.unknown)
    return found


def covering(own: Iterable[CameraCorrection], first: date, last: date) -> CameraCorrection | None:
    """The one of a camera's corrections that holds for a whole period, if any. An hour is taken on its day in UTC."""
    days = first.toordinal(), last.toordinal()
    return next((c for c in own if c.first_day.toordinal() <= days[0] and days[1] <= c.last_day.toordinal()), None)


def corrected_cells(own: Iterable[CameraCorrection], day: Mapping[str, Any]) -> CorrectedCells:
    """The corrected columns for a row of the daily totals."""
    correction = covering(own, day["day"], day["day"])
    found = None
    if correction and day["rate_low"] is not None:
        ends = day["masked"] / (day["masked"] + day["unmasked"]), day["rate_low"], day["rate_high"]
        found = correct_rate(correction, Interval(*ends, was_precise(day["why_unreliable"], *ends)), day)
    return CorrectedCells(
        corrected_rate=found.rate if found else None,
        corrected_low=found.low if found else None,
        corrected_high=found.high if found else None,
        corrected_reliable=bool(found and found.reliable) if correction and correction.calibration else None,
    )
