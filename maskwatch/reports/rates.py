"""Mask rates by hour, day, week or month, for each camera, each region or all together."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from maskwatch.reports.camera_rates import RATE, Cells, camera_series, local_time, raw_interval
from maskwatch.reports.corrections import Corrections
from maskwatch.reports.query import Group, Period, Query
from maskwatch.reports.scope import Report, interval_cells, interval_columns, main_scope
from scheduler.corrections.applying import correct_rate, covering
from storage import reports
from storage.database import Database
from storage.reports import Selection
from storage.schema import COUNTS

__all__ = ["CONDITIONS", "CORRECTED", "RATE", "rates"]

CORRECTED = interval_columns("corrected")
CONDITIONS = ("people", "face_width", "why_unreliable")
# Cameras are read a few at a time, so that an export takes flat memory and holds no connection while its reader waits.
CAMERAS_A_READ = {Period.hour: 2, Period.day: 20, Period.week: 20, Period.month: 20}


def rates(database: Database, query: Query, group: Group = Group.camera) -> Report:
    """A mistake in the query is raised here; the rows are read as they are asked for."""
    with database.read() as connection:
        scope = main_scope(connection, query)
    columns = _columns(query.by, group)
    if scope is None:
        return Report((*columns, *CONDITIONS), [])
    if group is Group.camera:
        rows = _by_camera(database, scope.selection, query.by)
        rows = _corrected(rows, scope.corrections, query.by) if scope.corrections else rows
    else:
        from maskwatch.reports.pooled_rates import pooled_rows  # It loads NumPy, which one camera's rates do without.

        rows = pooled_rows(database, scope, query.by, group)
    return Report((*columns, *(CORRECTED if scope.corrections else ()), *CONDITIONS), rows, scope.notes)


def _columns(by: Period, group: Group) -> tuple[str, ...]:
    if group is not Group.camera:
        return (*(("region",) if group is Group.region else ()), by.value, "cameras", *COUNTS, *RATE)
    if by is Period.hour:
        return ("camera", "hour", "local_time", *COUNTS, *RATE, "region")
    return ("camera", by.value, *COUNTS, *RATE, "frames_expected", "coverage", "region")


def _by_camera(database: Database, selection: Selection, by: Period) -> Iterator[Cells]:
    with database.read() as connection:
        cameras = reports.selected_cameras(connection, selection)
    for start in range(0, len(cameras), CAMERAS_A_READ[by]):
        some = cameras[start : start + CAMERAS_A_READ[by]]
        with database.read() as connection:
            series = camera_series(connection, replace(selection, camera_ids=tuple(c.id for c in some), regions=()), by)
        for camera in some:
            for row in series.get(camera.id, ()):
                row["camera_id"], row["camera"], row["region"] = camera.id, camera.name, camera.region
                if by is Period.hour:
                    row["local_time"] = local_time(row["hour"], camera.timezone)
                yield row


def _corrected(rows: Iterable[Cells], corrections: Corrections, by: Period) -> Iterator[Cells]:
    for row in rows:
        correction = covering(corrections.get(row["camera_id"], ()), row[by], by.end(row[by]))
        yield row | interval_cells(CORRECTED, correct_rate(correction, raw_interval(row), row))
