"""Corrects a rate for the detector's measured errors. Standard library only, like `intervals`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, inf, sqrt
from operator import mul, sub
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

    def gradient(self, raw: float, frames_per_sighting: float, rate: float) -> list[float]:
        """How the solution for `raw` moves with each parameter, if the true rate is `rate`."""
        mask_as_mask, mask_as_bare, bare_as_mask, bare_as_bare, _, _ = self.parameters
        (masked, bare, yes, no), rest = self._faces(raw, frames_per_sighting), 1 - rate
        terms = (
            *(-rate * no, rate * yes, -rest * no, rest * yes),
            -(rest * bare_as_bare + rate * mask_as_bare) * frames_per_sighting,
            (rest * bare_as_mask + rate * mask_as_mask) * frames_per_sighting,
        )
        return [term / (masked + bare) for term in terms]

    def margins(self, raw: float, frames_per_sighting: float, solution: float) -> tuple[float, float]:
        """The 95% margins below and above the solution from the calibration's own error, by Fieller's theorem.

        The solution is a ratio, and a margin taken at it alone is too small just when the detector was overrated.
        """
        here, further = (self.gradient(raw, frames_per_sighting, rate) for rate in (solution, solution + 1))
        slope, scale = list(map(sub, further, here)), t_quantile(self.frames - 1) ** 2
        by_here, by_slope = ([_dot(row, each) for row in self.covariance] for each in (here, slope))
        # The ends lie at the distances d that solve a * d * d - 2 * b * d - c = 0.
        a, b, c = 1 - scale * _dot(slope, by_slope), scale * _dot(here, by_slope), scale * _dot(here, by_here)
        if a <= 0:
            return inf, inf
        root = sqrt(max(b * b + a * c, 0))
        return (root - b) / a, (root + b) / a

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

    def margins(self) -> tuple[float, float]:
        if self.calibration and (solution := self.solve()) is not None:
            return self.calibration.margins(self.rate, self.frames_per_sighting, solution)
        return 0, 0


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
    lower, upper = (_together(parts, each) / total for each in zip(*(part.margins() for part in parts), strict=True))
    below, above = hypot(rate - at(raw.low, -1), lower), hypot(at(raw.high, 2) - rate, upper)
    # A solution beyond 0 or 1 is moved to the edge with its margins, so that it does not look certain there.
    inside = min(1.0, max(0.0, rate))
    low, high = max(0.0, inside - below), min(1.0, inside + above)
    possible = rate - below <= 1 and rate + above >= 0
    return Interval(inside, low, high, raw.reliable and possible and is_narrow(inside, low, high))


def _together(parts: Sequence[Part], margins: Sequence[float]) -> float:
    weighted = [(part.borrowed, part.weight * margin) for part, margin in zip(parts, margins, strict=True)]
    return hypot(*(each for borrowed, each in weighted if not borrowed)) + sum(
        each for borrowed, each in weighted if borrowed
    )


def _dot(ones: Sequence[float], others: Sequence[float]) -> float:
    return float(sum(map(mul, ones, others)))
