"""Corrects a rate for the detector's measured errors. Standard library only, like `intervals`."""

from dataclasses import dataclass
from math import hypot, sqrt

from estimation.intervals import Interval, is_narrow, t_quantile


@dataclass(frozen=True)
class Calibration:
    """What a detector counts, on average, for what is there.

    The parameters are the masked and the bare sightings for each masked face, the same for each bare face, and the same
    for each frame whoever is in it.
    """

    frames: int
    parameters: list[float]
    covariance: list[list[float]]

    def solve(self, raw: float, frames_per_sighting: float) -> float | None:
        """The rate among the faces that were there. It may lie beyond 0 or 1."""
        masked, bare, _, _ = self._faces(raw, frames_per_sighting)
        return masked / (masked + bare) if masked + bare > 0 else None

    def correct(self, raw: Interval, frames_per_sighting: float) -> Interval | None:
        """The rate among the faces that were there, or None where false faces could explain all that was seen.

        The raw interval's ends and the calibration's own error are added in quadrature (Zou and Donner's MOVER).
        """
        mask_as_mask, mask_as_bare, bare_as_mask, bare_as_bare, _, _ = self.parameters

        def end(rate: float, otherwise: float) -> float:
            solved = self.solve(rate, frames_per_sighting)
            return otherwise if solved is None else solved

        masked, bare, yes, no = self._faces(raw.rate, frames_per_sighting)
        if masked + bare <= 0 or yes + no <= 0:
            return None
        rate = masked / (masked + bare)
        gradient = (
            -masked * no,
            masked * yes,
            -bare * no,
            bare * yes,
            -(bare * bare_as_bare + masked * mask_as_bare) * frames_per_sighting,
            (bare * bare_as_mask + masked * mask_as_mask) * frames_per_sighting,
        )
        variance = sum(
            g * sum(map(float.__mul__, row, gradient)) for g, row in zip(gradient, self.covariance, strict=True)
        )
        margin = t_quantile(self.frames - 1) * sqrt(max(variance, 0)) / (masked + bare) ** 2
        below, above = hypot(rate - end(raw.low, -1), margin), hypot(end(raw.high, 2) - rate, margin)
        # A solution beyond 0 or 1 is moved to the edge with its margins, so that it does not look certain there.
        inside = min(1.0, max(0.0, rate))
        low, high = max(0.0, inside - below), min(1.0, inside + above)
        possible = rate - below <= 1 and rate + above >= 0
        return Interval(inside, low, high, raw.reliable and possible and is_narrow(inside, low, high))

    def _faces(self, raw: float, frames_per_sighting: float) -> tuple[float, float, float, float]:
        """The masked and bare faces that were there, up to a factor; then the sightings of each, less false ones."""
        mask_as_mask, mask_as_bare, bare_as_mask, bare_as_bare, false_mask, false_bare = self.parameters
        yes, no = raw - false_mask * frames_per_sighting, 1 - raw - false_bare * frames_per_sighting
        return bare_as_bare * yes - bare_as_mask * no, mask_as_mask * no - mask_as_bare * yes, yes, no
