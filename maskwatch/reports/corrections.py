"""Finds the correction for a model's errors, and applies it. No other module of the reports knows how it works.

NumPy is imported where it is needed, because `maskwatch rates` loads this module and must start quickly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from estimation.correction import Calibration
from estimation.intervals import Interval
from storage import calibrations
from storage.calibrations import StoredCalibration
from storage.database import Connection

if TYPE_CHECKING:
    from estimation.change import RegionSeries
    from maskwatch.reports.adjustment import AdjustedPanel

# The share of the labelled frames' sightings that may change before their calibration no longer holds.
MOST_DRIFT = 0.01
STALE = (
    "No corrected rates: zones, fixtures or a purge have changed what counts in the labelled frames. "
    "Run `maskwatch calibrate` again, with the same labels."
)
OTHER_MODEL = "No corrected rates: only another model was calibrated. Run `maskwatch calibrate`."


@dataclass(frozen=True)
class Correction:
    calibration: Calibration

    def of_row(self, raw: Interval, row: Mapping[str, Any]) -> Interval | None:
        """For a row of `rates`, whose interval is `raw`."""
        return self.calibration.correct(raw, row["frames"] / (row["masked"] + row["unmasked"]))

    def of_trend(self, adjusted: "AdjustedPanel", raw: Sequence[Interval | None]) -> list[Interval | None]:
        """For adjusted rates by period."""
        # One figure for all periods: each period's own would bring the changing set of cameras back into the trend.
        frames_per_sighting = adjusted.panel.frames_per_sighting
        return [each and self.calibration.correct(each, frames_per_sighting) for each in raw]

    def of_series(self, adjusted: "AdjustedPanel", raw: "RegionSeries") -> "RegionSeries | None":
        """For the daily rates of an effect. None where a usable day cannot be corrected."""
        import numpy as np

        frames_per_sighting, calibration = adjusted.panel.frames_per_sighting, self.calibration

        def corrected(parameters: Any, shift: float = 0) -> Any:
            shifted = replace(calibration, parameters=list(parameters))
            return np.array([shifted.solve(rate + shift, frames_per_sighting) for rate in raw.rates], float)

        rates = corrected(calibration.parameters)
        if np.isnan(rates[raw.usable]).any():
            return None
        # The correction's errors are the same on every day, so they must be carried through the difference.
        sizes, directions = np.linalg.eigh(calibration.covariance)
        steps = 1e-3 * np.sqrt(sizes.clip(min=0))[:, None] * directions.T
        errors = np.array([corrected(calibration.parameters + step) - rates for step in steps]) / 1e-3
        gain = (corrected(calibration.parameters, 1e-6) - rates)[raw.usable].mean() / 1e-6
        rates, errors = np.nan_to_num(rates).clip(0, 1), np.nan_to_num(errors)
        return replace(raw, rates=rates, correction_errors=errors, noise_factor=float(gain))


def find_correction(
    connection: Connection, model_id: int, counting: bool, stored: Mapping[int, StoredCalibration]
) -> tuple[Correction | None, str | None]:
    """The model's correction if it still holds, or else a note on why corrected rates have gone."""
    if model_id not in stored:
        return None, OTHER_MODEL if stored and counting else None
    measures = dict(stored[model_id].measures)
    if sample := measures.pop("sample", None):
        now = calibrations.sightings(connection, model_id, sample["capture_ids"])
        if sum(abs(a - b) for a, b in zip(now, sample["sightings"], strict=True)) > MOST_DRIFT * sum(now):
            return None, STALE
    return Correction(Calibration(**measures)), None
