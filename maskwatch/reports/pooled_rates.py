"""The rates of regions, or of all cameras together."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estimation.correction import correct_parts
from estimation.trend import pooled_trend
from maskwatch.reports import reliability
from maskwatch.reports.camera_rates import Cells, camera_rows, period_start, rate_cells, raw_interval
from maskwatch.reports.corrected_groups import CorrectedGroups
from maskwatch.reports.query import Group, Period
from maskwatch.reports.rates import CORRECTED
from maskwatch.reports.scope import Scope, interval_cells
from storage import reports_bulk
from storage.database import Database
from storage.reports_bulk import PeriodTotals

SUMS = ("frames", "unsure", "too_small", "too_dark", "people")
ARRAYS = ("masked", "unmasked", "face_width_tenths")
ARRAYS_TO_CORRECT = ("frames", "too_small", "too_dark")


def pooled_rows(database: Database, scope: Scope, by: Period, group: Group) -> Iterator[Cells]:
    selection, groups = scope.selection, CorrectedGroups(scope.corrections) if scope.corrections else None
    arrays = (*ARRAYS, *(ARRAYS_TO_CORRECT if groups else ()))
    rows: dict[str | None, list[Cells]] = defaultdict(list)
    sighted: dict[str | None, set[int]] = defaultdict(set)
    with database.read() as connection:
        for totals in reports_bulk.period_totals(connection, selection, by, arrays, SUMS, group is Group.region):
            row, camera_ids = _row(totals, by)
            if groups:  # The row is corrected once it has its final interval.
                row["parts"], row["objection"] = groups.of_pool(totals, by.end(totals.period))
            rows[totals.region].append(row)
            sighted[totals.region].update(camera_ids[:2].tolist())
        # Sightings from a single camera cannot be clustered by camera, so such a region has that camera's intervals.
        for region in (region for region, cameras in sighted.items() if len(cameras) == 1):
            own = {period_start(row, by): row for row in camera_rows(connection, selection, by, *sighted[region])}
            for row in rows[region]:
                if found := own.get(row[by]):
                    row |= rate_cells(raw_interval(found), row) | {"face_width": found["face_width"]}
    for region in sorted(rows, key=lambda region: (region is None, region)):
        yield from map(_corrected if groups else dict, sorted(rows[region], key=itemgetter(by)))


def _row(totals: PeriodTotals, by: Period) -> tuple[Cells, NDArray[Any]]:
    """The row, and the ids of the cameras that have sightings in it."""
    masked, unmasked, widths = (np.asarray(totals.arrays[name]) for name in ARRAYS)
    sizes = masked + unmasked
    camera_ids = np.asarray(totals.camera_ids)[sizes > 0]
    row: Cells = {"region": totals.region, by.value: totals.period, "cameras": len(camera_ids), **totals.sums}
    row |= {"masked": int(masked.sum()), "unmasked": int(unmasked.sum()), "face_width": _median_width(widths, sizes)}
    (interval,) = pooled_trend(masked[:, None], unmasked[:, None])
    return row | rate_cells(interval, row, reliability.IMPRECISE), camera_ids


def _corrected(row: Cells) -> Cells:
    raw = raw_interval(row)
    found, _ = reliability.judged(raw and correct_parts(raw, row["parts"]), row["objection"])
    return row | interval_cells(CORRECTED, found)


def _median_width(tenths: NDArray[Any], sightings: NDArray[Any]) -> float | None:
    """`estimation.fairness.median_width` on arrays, for up to thousands of cameras a row."""
    order = tenths.argsort()
    seen = (sightings * (tenths >= 0))[order].cumsum()
    return int(tenths[order[seen.searchsorted(seen[-1] / 2)]]) / 10 if seen[-1] else None
