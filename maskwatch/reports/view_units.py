"""Gives each view of a camera its own unit in the adjusted fit, so that a camera that was turned makes no step."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from datetime import date, datetime

import numpy as np

from estimation.adjustment import Cells
from estimation.fixed_effects import Counts
from maskwatch.reports.panel import Panel
from maskwatch.reports.query import Period
from scheduler.days import hour_of
from storage import totals, view_changes
from storage.database import Connection
from storage.view_changes import ViewChange


def split_by_view(connection: Connection, panel: Panel, cells: Cells) -> tuple[Cells, Counts]:
    """Takes cells with a row for each camera. Returns cells with a row for each view, and each row's camera."""
    changes, camera_ids = defaultdict(list), panel.camera_ids.tolist()
    for change in view_changes.of(connection, camera_ids):
        changes[change.camera_id].append(change)
    if not changes:
        return cells, panel.camera_ids
    zones, steps = totals.timezones(connection, changes), np.arange(len(panel.starts))
    spans = [
        (row, *span)
        for row, camera_id in enumerate(camera_ids)
        for span in _spans(panel, changes.get(camera_id, []), zones.get(camera_id) or "UTC")
    ]
    rows, firsts, ends = np.array(spans, np.intp).T
    own = (steps >= firsts[:, None]) & (steps < ends[:, None])
    ran = np.count_nonzero(cells.effort[rows] * own, axis=1)
    rows, own, ran = rows[ran > 0], own[ran > 0], ran[ran > 0]
    masked, unmasked, effort = (each[rows] * own for each in (cells.masked, cells.unmasked, cells.effort))
    portions = ran / np.bincount(rows, ran)[rows]
    split = Cells(masked, unmasked, effort, cells.offsets[rows], cells.offset_variances[rows], portions)
    return split, panel.camera_ids[rows]


def _spans(panel: Panel, changes: list[ViewChange], zone: str) -> list[tuple[int, int]]:
    """Each view's first step, and the step after its last. A step that may hold two views belongs to neither."""

    def step_of(moment: datetime) -> date:
        hour = hour_of(moment, zone)
        return hour.start.replace(minute=0) if panel.step is Period.hour else hour.day

    bounds = [0]
    for change in changes:
        old, new = step_of(change.old_view_at), step_of(change.new_view_at)
        last_old, first_new = bisect_right(panel.starts, old), bisect_left(panel.starts, new)
        bounds += sorted((last_old, first_new))
    bounds.append(len(panel.starts))
    return list(zip(bounds[::2], bounds[1::2], strict=True))
