"""Reads totals into arrays of cameras by periods, which is what a trend is fitted to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estimation import time_of_day
from estimation.fixed_effects import Bools, Counts, Floats
from maskwatch.errors import InputError
from maskwatch.reports.query import Period
from scheduler.days import day_start
from storage import reports, reports_bulk, totals
from storage.database import Connection
from storage.reports import Selection
from storage.reports_bulk import PeriodTotals

MAX_PERIODS = 2_500
MAX_CELLS = 20_000_000
ENOUGH_CAMERAS = 30


@dataclass(frozen=True)
class Comparable:
    """The counts that the adjusted trend is fitted to."""

    masked: Counts
    unmasked: Counts
    effort: Counts
    offsets: Floats
    doubtful: Bools
    """For each period: whether it rests on part-days that could not be adjusted."""


@dataclass(frozen=True)
class Panel:
    sighted: list[int]
    """The ids of the cameras that have sightings."""
    periods: list[date]
    frames: list[int]
    masked: Counts
    unmasked: Counts
    comparable: Comparable


def read_panel(connection: Connection, selection: Selection, by: Period) -> Panel | None:
    """Weeks and months are added up from days, since it is days that lose hours."""
    unit = by if by is Period.hour else Period.day
    if by is Period.hour:
        _check_cells(reports.count_camera_days(connection, selection) * time_of_day.HOURS, unit)
    pools, cells = [], 0
    for pool in reports_bulk.period_totals(connection, selection, unit):
        pools.append(pool)
        _check_cells(cells := cells + len(pool.camera_ids), unit)
    if not pools:
        return None
    pools.sort(key=lambda pool: pool.period)
    periods, firsts = np.unique(np.array([by.start(pool.period) for pool in pools]), return_index=True)
    if len(periods) > MAX_PERIODS:
        raise InputError(f"a trend takes up to {MAX_PERIODS:,} {by}s: choose fewer dates or a longer period")
    camera_ids, masked, unmasked, effort = _arrays(pools, unit)
    if by is Period.hour:
        offsets, sound = np.zeros(masked.shape), np.ones(masked.shape, bool)
    else:
        days = np.array([pool.period for pool in pools])
        offsets, sound = _part_days(connection, selection.model_id, camera_ids, days, effort)
    return Panel(
        camera_ids[masked.any(axis=1) | unmasked.any(axis=1)].tolist(),
        periods.tolist(),
        np.add.reduceat([pool.frames for pool in pools], firsts).tolist(),
        _add_up(masked, firsts),
        _add_up(unmasked, firsts),
        _comparable(masked, unmasked, effort, offsets, sound, firsts),
    )


def _check_cells(cells: int, unit: Period) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"a trend takes up to {MAX_CELLS:,} camera-{unit}s: choose fewer dates or cameras")


def _arrays(pools: Sequence[PeriodTotals], unit: Period) -> tuple[Counts, Counts, Counts, Counts]:
    ids = [np.asarray(pool.camera_ids) for pool in pools]
    cameras = np.unique(np.concatenate(ids))
    _check_cells(len(cameras) * len(pools), unit)
    counts = np.zeros((3, len(pools), len(cameras)), np.int32)
    for at, (pool, each) in enumerate(zip(pools, ids, strict=True)):
        counts[:, at, cameras.searchsorted(each)] = pool.masked, pool.unmasked, pool.efforts
    masked, unmasked, effort = np.ascontiguousarray(counts.swapaxes(1, 2))
    return cameras, masked, unmasked, effort


def _part_days(
    connection: Connection, model_id: int, camera_ids: Counts, days: NDArray[Any], effort: Counts
) -> tuple[Floats, Bools]:
    """Each camera-day's offset, and whether with it the day can stand for a usual one."""
    offsets, sound = np.zeros(effort.shape), time_of_day.usual_days(effort)
    wanted = time_of_day.worth_reading(effort, sound, reports_bulk.EFFORT_OF_A_DAY)
    if wanted.any():
        rows, columns = wanted.any(axis=1), wanted.any(axis=0)
        read = np.ix_(rows, columns)
        frames, masked, unmasked = _hours(connection, model_id, camera_ids[rows], days[columns], wanted[read])
        offsets[read], comparable = time_of_day.day_offsets(frames, masked, unmasked, sound[read])
        sound[read] = np.where((masked + unmasked).any(axis=2), comparable, sound[read] | comparable)
    return offsets, sound


def _hours(connection: Connection, model_id: int, camera_ids: Counts, days: NDArray[Any], wanted: Bools) -> Floats:
    """Frames, masked and unmasked, each as cameras by days by hours since local midnight."""

    @cache
    def midnights(zone: str) -> NDArray[np.int64]:
        return np.array([day_start(day, zone).timestamp() // 60 for day in days], np.int64)

    zones, alike = totals.timezones(connection, camera_ids.tolist()), defaultdict(list)
    for camera_id, own_days in zip(camera_ids.tolist(), wanted, strict=True):
        alike[tuple(days[own_days])].append(camera_id)
    # The 25th hour of the day when clocks go back has no hour to be compared with.
    counts = np.zeros((3, *wanted.shape, time_of_day.HOURS + 1))
    for hours in reports_bulk.hourly_totals(connection, model_id, alike):
        starts, own = np.asarray(hours.starts), midnights(zones[hours.camera_id] or "UTC")
        day = own.searchsorted(starts, "right") - 1
        hour = np.clip((starts - own[day]) // 60, 0, time_of_day.HOURS)
        counts[:, camera_ids.searchsorted(hours.camera_id), day, hour] = hours.frames, hours.masked, hours.unmasked
    return counts[..., : time_of_day.HOURS]


def _comparable(
    masked: Counts, unmasked: Counts, effort: Counts, offsets: Floats, sound: Bools, firsts: NDArray[np.intp]
) -> Comparable:
    """Days that are not sound are left out, unless their period would keep too few cameras."""
    sizes = masked + unmasked
    every, left = (np.count_nonzero(_add_up(each, firsts), axis=0) for each in (sizes, sizes * sound))
    doubtful = left < np.minimum(every / 2, ENOUGH_CAMERAS)
    kept = sound | np.repeat(doubtful, np.diff(firsts, append=sizes.shape[1]))
    masked, unmasked, effort = (_add_up(each * kept, firsts) for each in (masked, unmasked, effort))
    if len(firsts) < sizes.shape[1]:
        offsets = _add_up(offsets * sizes, firsts) / np.maximum(masked + unmasked, 1)
    return Comparable(masked, unmasked, effort, offsets, doubtful)


def _add_up(days: NDArray[Any], firsts: NDArray[np.intp]) -> NDArray[Any]:
    """`firsts` are the columns where periods start."""
    return days if len(firsts) == days.shape[1] else np.add.reduceat(days, firsts, axis=1, dtype=days.dtype)
