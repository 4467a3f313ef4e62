"""Reads hourly totals into arrays by each camera's local clock."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import compress
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from estimation.fixed_effects import Bools, Counts, Floats, Indices
from estimation.time_of_day import HOURS
from scheduler.days import HOUR, day_length, day_start
from storage import reports_bulk, totals
from storage.database import Connection

LONGEST_DAY = 26  # hours: a few zones move their clocks by two


class ClockHours(NamedTuple):
    """Cameras by days by the 24 hours of the clock. The hour that repeats when clocks go back holds both."""

    frames: Floats
    masked: Floats
    unmasked: Floats
    too_small: Floats
    too_dark: Floats
    people: Floats
    """Below 0 where the model counts no people."""


def read_hours(
    connection: Connection, model_id: int, camera_ids: Counts, days: Sequence[date], wanted: Bools
) -> ClockHours:
    """`camera_ids` and `days` are in order. Only the camera-days that `wanted` marks are read; the others hold 0."""

    @cache
    def calendar(zone: str) -> tuple[Indices, Indices]:
        midnights = np.array([day_start(day, zone).timestamp() // 60 for day in days], np.intp)
        return midnights, np.array([_clock_hours(day, zone) for day in days])

    zones, cameras_by_days = totals.timezones(connection, camera_ids.tolist()), defaultdict(list)
    for camera_id, own_days in zip(camera_ids.tolist(), wanted.tolist(), strict=True):
        cameras_by_days[tuple(compress(days, own_days))].append(camera_id)
    counts = np.zeros((len(ClockHours._fields), len(camera_ids), len(days) * HOURS))
    for found in reports_bulk.hourly_totals(connection, model_id, cameras_by_days, ClockHours._fields):
        starts, (midnights, clock) = np.asarray(found.starts), calendar(zones[found.camera_id] or "UTC")
        day = midnights.searchsorted(starts, "right") - 1
        slots = day * HOURS + clock[day, np.clip((starts - midnights[day]) // 60, 0, LONGEST_DAY - 1)]
        for own, name in zip(counts[:, camera_ids.searchsorted(found.camera_id)], ClockHours._fields, strict=True):
            own[:] = np.bincount(slots % len(own), found.arrays[name], len(own))
    return ClockHours(*counts.reshape(-1, *wanted.shape, HOURS))


def _clock_hours(day: date, zone: str) -> list[int]:
    """What the clock shows 0, 1, 2... hours after the day's start."""
    if day_length(day, zone) == HOURS * HOUR:
        return [min(hours, HOURS - 1) for hours in range(LONGEST_DAY)]
    return [(day_start(day, zone) + hours * HOUR).astimezone(ZoneInfo(zone)).hour for hours in range(LONGEST_DAY)]
