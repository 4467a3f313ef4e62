"""The pooled and the camera-adjusted trend, one series a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from estimation.trend import Counts, adjusted_trend, check_size, pooled_trend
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
    present = np.zeros(max(each.max() for each in ids) + 1, bool)
    for each in ids:
        present[each] = True
    position = np.cumsum(present) - 1
    check_size(int(position[-1]) + 1, len(pools))
    counts = np.zeros((2, len(pools), position[-1] + 1), np.int32)
    for at, (pool, each) in enumerate(zip(pools, ids, strict=True)):
        counts[:, at, position[each]] = pool.masked, pool.unmasked
    return counts[0].T, counts[1].T
