"""Prepares a panel for the fit that adjusts for cameras and for lost hours. Trends, effects and profiles share it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estimation import time_of_day
from estimation.adjustment import AdjustedRates, Cells, watched_shares
from estimation.fixed_effects import TINY, Bools, Counts, Floats
from maskwatch.reports import reliability
from maskwatch.reports.hours import read_hours
from maskwatch.reports.panel import Panel
from maskwatch.reports.query import Period
from maskwatch.reports.view_units import split_by_view
from storage.database import Database
from storage.reports_bulk import EFFORT_OF_A_DAY

# A day on which this many cameras can be compared does without the others.
ENOUGH_CAMERAS = 30
# A period is not reliable unless its steps' mean `weights` reaches this: half of its days, or a quarter of one day.
LEAST_WEIGHT = 0.5


@dataclass(frozen=True)
class AdjustedPanel:
    """Arrays of one dimension have an entry for each of the panel's steps, unless they say otherwise."""

    panel: Panel
    cells: Cells
    """Units by steps. A unit has its own level in the fit."""
    unit_camera_ids: Counts
    """The camera of each unit."""
    unusual_hours: Bools
    """The days that rest on hours which no other days tie to the usual ones."""
    watched: Floats
    """The share of their usual time for which the cameras that ran were watched."""

    @cached_property
    def fitted(self) -> AdjustedRates:
        """Only for cells that `has_sightings`."""
        return AdjustedRates(self.cells)

    @property
    def has_sightings(self) -> bool:
        return bool(self.cells.masked.any() or self.cells.unmasked.any())

    @property
    def weights(self) -> Floats:
        """How far a step can stand for a whole one: in full from half of its usual time on."""
        return np.minimum(2 * self.watched, 1) * ~self.unusual_hours

    @property
    def usable(self) -> Bools:
        """The steps whose adjusted rate can be set beside the others'."""
        return self.fitted.linked & (self.weights >= LEAST_WEIGHT)


def adjust(database: Database, model_id: int, panel: Panel, most_cameras: int | None = None) -> AdjustedPanel:
    """`most_cameras` limits the cameras whose hours are read, for a caller that adjusts many panels."""
    sizes = panel.masked + panel.unmasked
    if panel.step is Period.hour:
        days = time_of_day.DayOffsets(np.zeros(sizes.shape), np.zeros(sizes.shape), np.ones(sizes.shape, bool))
    else:
        days = _day_offsets(database, model_id, panel, most_cameras)
    # A camera's day that cannot be compared is left out, unless the day would keep too few cameras.
    every, left = np.count_nonzero(sizes, axis=0), np.count_nonzero(sizes * days.comparable, axis=0)
    unusual_hours = left < np.minimum(every / 2, ENOUGH_CAMERAS)
    kept = days.comparable | unusual_hours
    cells = Cells(panel.masked * kept, panel.unmasked * kept, panel.effort * kept, days.offsets, days.variances)
    volumes, shares = sizes.sum(axis=1) / np.count_nonzero(panel.effort, axis=1) + TINY, watched_shares(panel.effort)
    watched = (volumes @ (shares * kept)) / np.maximum(volumes @ (cells.effort > 0), TINY)
    with database.read() as connection:
        cells, unit_camera_ids = split_by_view(connection, panel, cells)
    return AdjustedPanel(panel, cells, unit_camera_ids, unusual_hours, watched)


def _day_offsets(database: Database, model_id: int, panel: Panel, most_cameras: int | None) -> time_of_day.DayOffsets:
    """A day whose hours are not read has no offset, and is comparable if it has the usual number of frames."""
    comparable, (offsets, variances) = time_of_day.usual_days(panel.effort), np.zeros((2, *panel.effort.shape))
    wanted = time_of_day.days_to_read(panel.effort, comparable, EFFORT_OF_A_DAY, most_cameras)
    if wanted.any():
        rows, columns = wanted.any(axis=1), wanted.any(axis=0)
        read, days = np.ix_(rows, columns), [panel.starts[at] for at in np.flatnonzero(columns)]
        with database.read() as connection:
            hours = read_hours(connection, model_id, panel.camera_ids[rows], days, wanted[read])
        found = time_of_day.day_offsets(hours.frames, hours.masked, hours.unmasked, comparable[read])
        sighted = (hours.masked + hours.unmasked).any(axis=2)
        offsets[read], variances[read] = found.offsets, found.variances * sighted
        comparable[read] = np.where(sighted, found.comparable, comparable[read] | found.comparable)
    return time_of_day.DayOffsets(offsets, variances, comparable)


def unfair_columns(sightings: NDArray[Any], too_small: NDArray[Any], too_dark: NDArray[Any]) -> list[str | None]:
    """For each column, why its adjusted rate is outside the model's fair range. The arrays have one row a camera.

    Every camera weighs in every adjusted rate, so one with no sightings in a column counts as it does in the others.
    """
    if not (too_small.any() or too_dark.any()):
        return [None] * sightings.shape[1]
    seen, totals = sightings > 0, np.maximum(sightings.sum(axis=1), 1)
    volumes, divisors = totals / np.maximum(seen.sum(axis=1), 1) * seen.any(axis=1), np.maximum(sightings, 1)
    small, dark = (
        volumes @ np.where(seen, each / divisors, (each.sum(axis=1) / totals)[:, None]) / volumes.sum()
        for each in (too_small, too_dark)
    )
    return [reliability.unfair(1, *shares) for shares in zip(small.tolist(), dark.tolist(), strict=True)]
