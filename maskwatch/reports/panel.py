"""Reads totals into arrays of cameras by days, or by hours, which is what the adjusted reports are fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Self

import numpy as np

from estimation.fixed_effects import Bools, Counts
from estimation.time_of_day import HOURS
from maskwatch.errors import InputError
from maskwatch.reports.query import Period
from storage import reports, reports_bulk
from storage.database import Connection
from storage.reports import Selection
from storage.reports_bulk import PeriodTotals

MAX_STEPS = {Period.hour: 2_500, Period.day: 5_000}
MAX_CELLS = 20_000_000
COUNTS = ("frames", "effort", "masked", "unmasked", "too_small", "too_dark")


@dataclass(frozen=True)
class Panel:
    """The counts are cameras by steps, with zeros where a camera has no analysed frame."""

    step: Period
    """An hour or a day."""
    starts: list[date]
    """Of the steps in which any camera has an analysed frame, in order."""
    camera_ids: Counts
    """In order."""
    frames: Counts
    effort: Counts
    masked: Counts
    unmasked: Counts
    too_small: Counts
    too_dark: Counts
    people: Counts | None = None
    """Only if asked for. It is -1 where the model counts no people."""

    def of_cameras(self, rows: Bools) -> Self:
        """These cameras, and the steps in which they ran."""
        ran = self.frames[rows].any(axis=0)
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        counts = {name: values[rows][:, ran] for name, values in arrays.items() if getattr(values, "ndim", 0) == 2}
        starts = [self.starts[at] for at in np.flatnonzero(ran)]
        return replace(self, starts=starts, camera_ids=self.camera_ids[rows], **counts)

    @property
    def frames_per_sighting(self) -> float:
        return float(self.frames.sum() / max(self.masked.sum() + self.unmasked.sum(), 1))


def read_panel(
    connection: Connection, selection: Selection, step: Period = Period.day, *, people: bool = False
) -> Panel | None:
    """None if no frame was analysed."""
    if step is Period.hour:
        _check_cells(reports.count_camera_days(connection, selection) * HOURS, step)
    steps, cells = [], 0
    for totals in reports_bulk.period_totals(connection, selection, step, (*COUNTS, "people") if people else COUNTS):
        steps.append(totals)
        _check_cells(cells := cells + len(totals.camera_ids), step)
    if len(steps) > MAX_STEPS[step]:
        raise InputError(f"a trend takes up to {MAX_STEPS[step]:,} {step}s: choose fewer dates")
    return _as_panel(sorted(steps, key=lambda totals: totals.period), step) if steps else None


def _as_panel(steps: Sequence[PeriodTotals], step: Period) -> Panel:
    ids = [np.asarray(totals.camera_ids) for totals in steps]
    camera_ids = np.unique(np.concatenate(ids))
    _check_cells(len(camera_ids) * len(steps), step)
    counts = np.zeros((len(steps[0].arrays), len(steps), len(camera_ids)), np.int32)
    for at, (totals, own_ids) in enumerate(zip(steps, ids, strict=True)):
        counts[:, at, camera_ids.searchsorted(own_ids)] = list(totals.arrays.values())
    return Panel(step, [totals.period for totals in steps], camera_ids, *np.ascontiguousarray(counts.swapaxes(1, 2)))


def _check_cells(cells: int, step: Period) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"a trend takes up to {MAX_CELLS:,} camera-{step}s: choose fewer dates or cameras")
