"""The pooled and the camera-adjusted trend, one series a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from estimation.errors import EstimationError
from estimation.trend import MAX_CELLS, Counts, adjusted_trend, check_size, pooled_trend
from maskwatch.reports.query import Period, Query
from maskwatch.reports.rates import CORRECTED, own_intervals
from maskwatch.reports.scope import Report, Scope, interval_cells, interval_columns, scopes
from storage import reports
from storage.database import Database
from storage.reports import Pool

POOLED, ADJUSTED = interval_columns("pooled"), interval_columns("adjusted")


def trend(database: Database, query: Query, *, every_model: bool = True) -> Report:
    """The counting model's rows come first. They are a list, and may be read again."""
    with database.read() as connection:
        chosen = scopes(connection, query)[: None if every_model else 1]
    columns = (query.by.value, "model", "cameras", "frames", "masked", "unmasked", *POOLED, *ADJUSTED)
    if any(scope.calibration for scope in chosen):
        columns = (*columns, *CORRECTED)
    return Report(columns, [row for scope in chosen for row in _series(database, scope, query.by)])


def unlinked(report: Report) -> str | None:
    """Why some periods with sightings have no adjusted rate, if any has none."""
    count = sum(row["adjusted_rate"] is None and row["pooled_rate"] is not None for row in report.rows)
    if not count:
        return None
    return (
        f"No adjusted rate for {count} {report.columns[0]}{'s' * (count > 1)} whose cameras never ran alongside the "
        "others: a change of cameras cannot be told from a change of behaviour there."
    )


def _series(database: Database, scope: Scope, by: Period) -> Iterator[dict[str, Any]]:
    pools: list[Pool] = []
    with database.read() as connection:
        if by is Period.hour and reports.count_days(connection, scope.selection) * 24 > MAX_CELLS:
            raise EstimationError(f"a trend takes up to {MAX_CELLS:,} camera-hours: choose fewer dates or cameras")
        own = own_intervals(connection, scope.selection, by)
        for pool in reports.pools(connection, scope.selection, by):
            pools.append(pool)
            check_size(len(pool.camera_ids), len(pools))
    if not pools:
        return
    pools.sort(key=lambda pool: pool.period)
    masked, unmasked = _panel(pools)
    if own is None:
        effort = np.array([pool.frames / len(pool.camera_ids) for pool in pools])
        pooled, adjusted = pooled_trend(masked, unmasked), adjusted_trend(masked, unmasked, effort)
    else:
        pooled = adjusted = [own.get(pool.period) for pool in pools]
    cameras = np.count_nonzero(masked + unmasked, axis=0).tolist()
    yes, no = masked.sum(axis=0).tolist(), unmasked.sum(axis=0).tolist()
    # One figure for all periods: each period's own would bring the changing set of cameras back into the trend.
    frames_per_sighting = sum(pool.frames for pool in pools) / max(sum(yes) + sum(no), 1)
    for at, (pool, raw) in enumerate(zip(pools, adjusted, strict=True)):
        corrected = scope.calibration.correct(raw, frames_per_sighting) if raw and scope.calibration else None
        yield (
            {by.value: pool.period, "model": scope.model, "cameras": cameras[at], "frames": pool.frames}
            | {"masked": yes[at], "unmasked": no[at]}
            | interval_cells(POOLED, pooled[at])
            | interval_cells(ADJUSTED, raw)
            | interval_cells(CORRECTED, corrected)
        )


def _panel(pools: list[Pool]) -> tuple[Counts, Counts]:
    """Masked and unmasked sightings, as cameras by periods."""
    ids = [np.asarray(pool.camera_ids) for pool in pools]
    cameras = np.unique(np.concatenate(ids))
    check_size(len(cameras), len(pools))
    counts = np.zeros((2, len(pools), len(cameras)), np.int32)
    for at, (pool, each) in enumerate(zip(pools, ids, strict=True)):
        counts[:, at, cameras.searchsorted(each)] = pool.masked, pool.unmasked
    return counts[0].T, counts[1].T
