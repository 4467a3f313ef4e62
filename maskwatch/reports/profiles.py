"""Rates by the hour of the local day, or by the day of the week, adjusted for cameras."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import Any

import numpy as np

from estimation.adjustment import AdjustedRates, Cells
from estimation.fixed_effects import Counts, Floats, blocks
from estimation.intervals import Interval, widened
from estimation.profiles import WEEK, per_frame, weekday_rates
from estimation.time_of_day import HOURS, usual_days
from estimation.trend import period_intervals
from maskwatch.reports import reliability
from maskwatch.reports.adjustment import adjust, unfair_columns
from maskwatch.reports.hours import ClockHours, read_hours
from maskwatch.reports.panel import read_panel
from maskwatch.reports.query import Period, ProfileBy, Query
from maskwatch.reports.rates import RATE
from maskwatch.reports.scope import Report, figure_title, interval_cells, main_scope
from maskwatch.reports.threads import on_one_blas_thread
from storage import reports
from storage.database import Database
from storage.reports import Selection

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
COLUMNS = (
    "cameras",
    "frames",
    "masked",
    "unmasked",
    *RATE,
    "sightings_per_frame",
    "people_per_frame",
    "why_unreliable",
)
# A year of 10,000 cameras has 88 million hourly totals. Past this size, a profile by hour reads a random sample.
MOST_CAMERA_DAYS = 30_000
# Up to this size each day has its own level, since one camera's single week would leave no spread to measure.
FEW_CAMERA_DAYS = 14
LEAST_WEEKS = 3
SAMPLED = (
    "The study is large, so this profile and its counts come from a random {:.1%} of the cameras' weeks. "
    "The intervals allow for that. Fewer dates or cameras are read in full."
)


@dataclass(frozen=True, kw_only=True)
class ProfileReport(Report):
    """Its rows are a list, with one for each hour or weekday that has an analysed frame."""

    by: ProfileBy
    title: str


@dataclass(frozen=True)
class _Profile:
    """The lists and the arrays' columns have one entry for each hour or weekday."""

    camera_ids: Counts
    """The camera of each row of the counts."""
    counts: ClockHours
    rates: Sequence[Interval | None]
    objections: Sequence[str | None]
    crowd: ClockHours
    """The counts from which the numbers a frame are taken."""
    notes: Sequence[str] = ()


@on_one_blas_thread
def profile(database: Database, query: Query, by: ProfileBy = ProfileBy.hour) -> ProfileReport:
    """The query's own period is not used."""
    with database.read() as connection:
        scope = main_scope(connection, query)
        title = figure_title(connection, f"Mask use by {'local hour' if by is ProfileBy.hour else by}: {query.subject}")
    read, names = (_by_hour, range(HOURS)) if by is ProfileBy.hour else (_by_weekday, WEEKDAYS)
    found = scope and read(database, scope.selection)
    rows = list(_rows(found, by, names)) if found else []
    return ProfileReport((by.value, *COLUMNS), rows, found.notes if found else (), by=by, title=title)


def _rows(found: _Profile, by: ProfileBy, names: Sequence[int | str]) -> Iterator[dict[str, Any]]:
    counts, crowd = found.counts, found.crowd
    unfair = unfair_columns(counts.masked + counts.unmasked, counts.too_small, counts.too_dark)
    sightings = per_frame(crowd.masked + crowd.unmasked, crowd.frames)
    people = per_frame(crowd.people.clip(min=0), crowd.frames * (crowd.people >= 0))
    for at in np.flatnonzero(counts.frames.any(axis=0)).tolist():
        rate, why = reliability.judged(found.rates[at], unfair[at], found.objections[at])
        sighted = found.camera_ids[counts.masked[:, at] + counts.unmasked[:, at] > 0]
        yield (
            {by.value: names[at], "cameras": len(np.unique(sighted))}
            | {name: int(getattr(counts, name)[:, at].sum()) for name in ("frames", "masked", "unmasked")}
            | interval_cells(RATE, rate)
            | {"sightings_per_frame": sightings[at], "people_per_frame": people[at]}
            | {"why_unreliable": reliability.UNLINKED if len(sighted) and not rate else why}
        )


def _by_weekday(database: Database, selection: Selection) -> _Profile | None:
    with database.read() as connection:
        panel = read_panel(connection, selection, people=True)
    if panel is None:
        return None
    adjusted, days = (
        adjust(database, selection.model_id, panel),
        np.array([day.toordinal() - 1 for day in panel.starts]),
    )
    weekdays = (days[:, None] % WEEK == np.arange(WEEK)).astype(float)
    usable = adjusted.usable if adjusted.has_sightings else np.zeros(len(days), bool)
    rates = weekday_rates(adjusted.fitted, days, usable) if usable.any() else [None] * WEEK
    # A day that lost its night, or has had only its night so far, says little about the day's crowd.
    whole, sums = usual_days(panel.effort), np.zeros((2, len(ClockHours._fields), len(panel.camera_ids), WEEK))
    for rows in blocks(whole):
        own = np.array([getattr(panel, name)[rows] for name in ClockHours._fields], float)
        sums[:, :, rows] = own @ weekdays, (own * whole[rows]) @ weekdays
    counts, crowd = ClockHours(*sums[0]), ClockHours(*sums[1])
    objections = [reliability.FEW_WEEKS if weeks < LEAST_WEEKS else None for weeks in usable @ weekdays]
    return _Profile(panel.camera_ids, counts, rates, objections, crowd)


def _by_hour(database: Database, selection: Selection) -> _Profile | None:
    """Each week of each camera has its own level, so neither the mix of cameras nor a trend passes for an hour's."""
    with database.read() as connection:
        camera_days = reports.count_camera_days(connection, selection)
    share = min(1, MOST_CAMERA_DAYS / max(camera_days, 1))
    if not (
        weeks := list(
            _camera_weeks(database, selection, share, Period.week if camera_days > FEW_CAMERA_DAYS else Period.day)
        )
    ):
        return None
    camera_ids, counts = np.concatenate([ids for ids, _ in weeks]), ClockHours(*np.hstack([own for _, own in weeks]))
    cells = Cells.without_offsets(*(each.astype(np.int32) for each in (counts.masked, counts.unmasked, counts.frames)))
    rates: list[Interval | None] = [None] * HOURS
    if cells.masked.any() or cells.unmasked.any():
        fitted = AdjustedRates(cells)
        found = period_intervals(cells, fitted, np.arange(HOURS), np.ones(HOURS))
        sampling = (1 - share) * fitted.variances_from_sampling_units()
        rates = [each and widened(each, variance) for each, variance in zip(found, sampling.tolist(), strict=True)]
    return _Profile(camera_ids, counts, rates, [None] * HOURS, counts, [SAMPLED.format(share)] if share < 1 else [])


def _camera_weeks(
    database: Database, selection: Selection, share: float, period: Period
) -> Iterator[tuple[Counts, Floats]]:
    """For each period: a random `share` of the cameras, and their counts, as kinds of count by cameras by hours."""
    random = np.random.default_rng(0)
    with database.read() as connection:
        cameras = np.sort(np.array([each.id for each in reports.selected_cameras(connection, selection)], np.int32))
        for _, week in groupby(_days(reports.day_span(connection, selection)), period.start):
            days, ids = list(week), cameras[random.random(len(cameras)) < share]
            hours = read_hours(connection, selection.model_id, ids, days, np.ones((len(ids), len(days)), bool))
            counts = np.array(hours).sum(axis=2)
            if (ran := counts[0].any(axis=1)).any():
                yield ids[ran], counts[:, ran]


def _days(span: tuple[date, date] | None) -> list[date]:
    return [span[0] + timedelta(n) for n in range((span[1] - span[0]).days + 1)] if span else []
