"""Corrects a rate for the detector's measured errors. Standard library only, like `intervals`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from typing import NamedTuple

from estimation.intervals import Interval, is_narrow, t_quantile


@dataclass(frozen=True)
class Calibration:
    """What a detector counts, on average, for what is there.

    The parameters are the masked and the bare sightings for each masked face, the same for each bare face, and the same
    for each frame whoever is in it.
    """

    frames: int
    """How many frames or single heads were checked."""
    parameters: list[float]
    covariance: list[list[float]]

    def solve(self, raw: float, frames_per_sighting: float) -> float | None:
        """The rate among the faces that were there, which may lie beyond 0 or 1.

        None where false faces could explain all that was seen.
        """
        masked, bare, yes, no = self._faces(raw, frames_per_sighting)
        return masked / (masked + bare) if masked + bare > 0 and yes + no > 0 else None

    def gradient(self, raw: float, frames_per_sighting: float) -> list[float]:
        """How a solution moves with each parameter."""
        mask_as_mask, mask_as_bare, bare_as_mask, bare_as_bare, _, _ = self.parameters
        masked, bare, yes, no = self._faces(raw, frames_per_sighting)
        terms = (
            *(-masked * no, masked * yes, -bare * no, bare * yes),
            -(bare * bare_as_bare + masked * mask_as_bare) * frames_per_sighting,
            (bare * bare_as_mask + masked * mask_as_mask) * frames_per_sighting,
        )
        return [term / (masked + bare) ** 2 for term in terms]

    def margin(self, raw: float, frames_per_sighting: float) -> float:
        """The 95% margin of a solution from the calibration's own error."""
        gradient = self.gradient(raw, frames_per_sighting)
        rows = zip(gradient, self.covariance, strict=True)
        variance = sum(term * sum(map(float.__mul__, row, gradient)) for term, row in rows)
        return t_quantile(self.frames - 1) * sqrt(max(variance, 0))

    def correct(self, raw: Interval, frames_per_sighting: float) -> Interval | None:
        return correct_parts(raw, [Part(self, 1, raw.rate, frames_per_sighting)])

    def _faces(self, raw: float, frames_per_sighting: float) -> tuple[float, float, float, float]:
        """The masked and bare faces that were there, up to a factor; then the sightings of each, less false ones."""
        mask_as_mask, mask_as_bare, bare_as_mask, bare_as_bare, false_mask, false_bare = self.parameters
        yes, no = raw - false_mask * frames_per_sighting, 1 - raw - false_bare * frames_per_sighting
        return bare_as_bare * yes - bare_as_mask * no, mask_as_mask * no - mask_as_bare * yes, yes, no


class Part(NamedTuple):
    """The cameras in a rate that share one calibration, or that have none and stay as they were counted."""

    calibration: Calibration | None
    weight: float
    rate: float
    frames_per_sighting: float
    borrowed: bool = False
    """Borrowed calibrations rest on other cameras' answers, so their errors are taken to go the same way as those."""

    def solve(self, shift: float = 0) -> float | None:
        raw = self.rate + shift
        return self.calibration.solve(raw, self.frames_per_sighting) if self.calibration else raw

    def margin(self) -> float:
        return self.calibration.margin(self.rate, self.frames_per_sighting) if self.calibration else 0


def correct_parts(raw: Interval, parts: Sequence[Part]) -> Interval | None:
    """Corrects each part of the rate `raw` by itself, and keeps their weights. None if no part can be corrected.

    The raw interval's ends and the calibrations' own errors are added in quadrature (Zou and Donner's MOVER).
    """
    parts = [part for part in parts if part.weight and part.solve() is not None]
    if not any(part.calibration for part in parts):
        return None
    total = sum(part.weight for part in parts)

    def at(end: float, otherwise: float) -> float:
        solved = ((part.weight, part.solve(end - raw.rate)) for part in parts)
        return sum(weight * (otherwise if rate is None else rate) for weight, rate in solved) / total

    rate = at(raw.rate, 0)
    margins = [(part.borrowed, part.weight * part.margin() / total) for part in parts]
    margin = hypot(*(each for borrowed, each in margins if not borrowed))
    margin += sum(each for borrowed, each in margins if borrowed)
    below, above = hypot(rate - at(raw.low, -1), margin), hypot(at(raw.high, 2) - rate, margin)
    # A solution beyond 0 or 1 is moved to the edge with its margins, so that it does not look certain there.
    inside = min(1.0, max(0.0, rate))
    low, high = max(0.0, inside - below), min(1.0, inside + above)
    possible = rate - below <= 1 and rate + above >= 0
    return Interval(inside, low, high, raw.reliable and possible and is_narrow(inside, low, high))
