"""The pooled and the adjusted trend: one series for each model, or for each region, camera or tag."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from estimation import time_of_day
from maskwatch.errors import InputError
from maskwatch.reports import reliability
from maskwatch.reports.adjustment import ENOUGH_CAMERAS, adjust
from maskwatch.reports.panel import Panel, read_panel
from maskwatch.reports.query import Period, Query, TrendGroup
from maskwatch.reports.rates import CORRECTED
from maskwatch.reports.scope import Report, Scope, figure_title, scopes
from maskwatch.reports.threads import on_one_blas_thread
from maskwatch.reports.trend_rows import ADJUSTED, POOLED, trend_rows
from maskwatch.tables.writing import counted
from storage import reports
from storage.cameras import split_tags
from storage.database import Database
from storage.reports import SelectedCamera, Selection

MAX_GROUPS, MAX_ROWS = 1_000, 200_000
COUNT_COLUMNS = ("cameras", "frames", "masked", "unmasked")
FLAG_COLUMNS = ("partial", "why_unreliable")
NOTES = {
    reliability.UNLINKED: "No adjusted rate for {} whose cameras never ran alongside the others: "
    "a change of cameras cannot be told from a change of behaviour there.",
    reliability.UNUSUAL_HOURS: "The adjusted rate is not reliable for {} watched at other hours "
    "than usual, with no days to show how those hours differ.",
}


@dataclass(frozen=True, kw_only=True)
class TrendReport(Report):
    """Its rows are a list, and may be read again."""

    by: Period
    group: TrendGroup | None
    title: str


@on_one_blas_thread
def trend(
    database: Database, query: Query, group: TrendGroup | None = None, *, every_model: bool = True
) -> TrendReport:
    """The counting model's rows come first. With a group, they are the only ones unless the query names a model."""
    with database.read() as connection:
        chosen = scopes(connection, query)[: None if every_model and not group else 1]
        title = figure_title(connection, f"Mask use by {query.by}: {query.subject}")
    columns = (
        *([group.value] if group else []),
        *(query.by.value, "model", *COUNT_COLUMNS, *POOLED, *ADJUSTED),
        *(CORRECTED if any(scope.corrections for scope in chosen) else ()),
        *FLAG_COLUMNS,
    )
    rows = [row for scope in chosen for row in _model_rows(database, query, group, scope)]
    notes = [*dict.fromkeys(note for scope in chosen for note in scope.notes), *_notes(rows, query.by)]
    return TrendReport(columns, rows, notes, by=query.by, group=group, title=title)


def _model_rows(database: Database, query: Query, group: TrendGroup | None, scope: Scope) -> Iterator[dict[str, Any]]:
    with database.read() as connection:
        groups = _groups(reports.selected_cameras(connection, scope.selection), group, query.tags) if group else {}
        step = Period.hour if query.by is Period.hour else Period.day
        panel = read_panel(connection, _whole_periods(scope.selection, query.by), step)
    if panel is None:
        return
    if group is None:
        yield from trend_rows(database, scope, adjust(database, scope.selection.model_id, panel), query.by)
        return
    most_cameras = _share_of_hours(panel, len(groups), query.by)

    def group_rows(name: str | None) -> list[dict[str, Any]]:
        if not (members := np.isin(panel.camera_ids, groups[name])).any():
            return []
        adjusted = adjust(database, scope.selection.model_id, panel.of_cameras(members), most_cameras)
        return [{group.value: name} | row for row in trend_rows(database, scope, adjusted, query.by)]

    # One group is fitted while the database reads another's hours.
    with ThreadPoolExecutor(2) as pool:
        for rows in pool.map(group_rows, sorted(groups, key=lambda name: (name is None, name))):
            yield from rows


def _whole_periods(selection: Selection, by: Period) -> Selection:
    """The fit takes in the rest of a week or month that the dates cut, so that the cut does not move other periods."""
    first, last = selection.first, selection.last
    return replace(selection, first=first and by.start(first), last=last and by.end(last))


def _groups(cameras: Sequence[SelectedCamera], group: TrendGroup, tags: Sequence[str]) -> dict[str | None, list[int]]:
    """Each group's camera ids. A camera is in each of its tags' groups, and with no region or tag, in that of None."""
    members: dict[str | None, list[int]] = defaultdict(list)
    for camera in cameras:
        names: Sequence[str | None] = [camera.name if group is TrendGroup.camera else camera.region]
        if group is TrendGroup.tag:
            names = [tag for tag in split_tags(camera.tags) if tag in tags or not tags]
        for name in names or [None]:
            members[name].append(camera.id)
    if len(members) > MAX_GROUPS:
        raise InputError(f"a trend takes up to {MAX_GROUPS:,} {group}s: choose some with --region, --tag or --camera")
    return members


def _share_of_hours(panel: Panel, groups: int, by: Period) -> int | None:
    """In a large study, for how many cameras of each group the hours are read."""
    if groups * len({by.start(start) for start in panel.starts}) > MAX_ROWS:
        raise InputError(f"a trend takes up to {MAX_ROWS:,} rows: choose fewer dates or cameras, or a longer period")
    is_large = panel.effort.size > time_of_day.MOST_CAMERA_DAYS
    return max(time_of_day.MOST_CAMERAS // groups, ENOUGH_CAMERAS) if is_large else None


def _notes(rows: Sequence[dict[str, Any]], by: Period) -> Iterator[str]:
    for why, text in NOTES.items():
        if periods := {row[by] for row in rows if row["why_unreliable"] == why}:
            yield text.format(counted(len(periods), by))
