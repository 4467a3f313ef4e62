"""Sets the trend beside a survey."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from statistics import fmean
from typing import Any

from estimation.agreement import LEAST_PAIRS, agreement
from maskwatch.errors import InputError
from maskwatch.reports.query import Period, Query, Series
from maskwatch.reports.scope import Report, unknown
from maskwatch.reports.surveys import Survey
from maskwatch.reports.trends import TrendReport, trend
from storage.database import Database

USES_CORRECTED = "This is the series corrected for the model's errors. `--series adjusted` gives it as counted."


@dataclass(frozen=True)
class Comparison:
    trend: TrendReport
    series: Series
    survey: Survey
    pairs: Report
    summary: Report


def compare(
    database: Database, query: Query, survey: Survey, places: Sequence[str] = (), series: Series | None = None
) -> Comparison:
    """Each of the survey's places is compared by itself. With none named, a place named like the region is taken.

    With no `series`, it is the corrected one where there is one, or else the adjusted.
    """
    if query.by is Period.hour:
        raise InputError("surveys are compared by day, week or month")
    days = {day for shares in survey.values() for day in shares}
    if query.by is not Period.month and len(days) >= LEAST_PAIRS and all(day.day == 1 for day in days):
        raise InputError("the survey has one value a month: compare it by month, not with each month's first day")
    survey = {place: _by_period(survey[place], query) for place in _choose(survey, places, query.regions)}
    ours = trend(database, query, every_model=False)
    is_corrected = any(row["corrected_rate"] is not None for row in ours.rows)
    notes = [USES_CORRECTED] if is_corrected and not series else []
    series = series or (Series.corrected if is_corrected else Series.adjusted)
    if series is Series.corrected and not is_corrected:
        raise InputError("there is no corrected rate: run `maskwatch review` or `maskwatch calibrate`")
    rated = {row[query.by]: row for row in ours.rows if row[f"{series}_rate"] is not None}
    pairs, summary = [], []
    for place, shares in survey.items():
        shared: list[dict[str, Any]] = [
            {"place": place, query.by.value: start, "survey_rate": share}
            | {f"webcam_{part}": rated[start][f"{series}_{part}"] for part in ("rate", "low", "high", "reliable")}
            | {"gap": rated[start][f"{series}_rate"] - share}
            for start, share in shares.items()
            if start in rated
        ]
        found = agreement([pair["webcam_rate"] for pair in shared], [pair["survey_rate"] for pair in shared])
        pairs += shared
        unreliable = sum(not pair["webcam_reliable"] for pair in shared)
        summary.append({"place": place, "series": series.value} | asdict(found) | {"unreliable_periods": unreliable})
    if not pairs:
        theirs = _span([start for shares in survey.values() for start in shares])
        raise InputError(f"no {query.by} has both rates: the survey has {theirs}, the cameras {_span(list(rated))}")
    notes += ours.notes
    if len(survey) > 1 and not places:
        notes.append(f"The survey has {len(survey)} places, each compared by itself. Choose one with --place.")
    return Comparison(
        ours, series, survey, Report(list(pairs[0]), pairs, notes), Report(list(summary[0]), summary, notes)
    )


def _choose(survey: Survey, places: Sequence[str], regions: Sequence[str]) -> list[str]:
    folded = {place.casefold(): place for place in survey}
    for place in places:
        if place.casefold() not in folded:
            raise InputError(f"{unknown('place', place, survey)} (the survey has {', '.join(list(survey)[:60])})")
    return [folded[name.casefold()] for name in places or regions if name.casefold() in folded] or list(survey)


def _by_period(shares: dict[date, float], query: Query) -> dict[date, float]:
    periods = defaultdict(list)
    for day, share in shares.items():
        if (query.first or day) <= day <= (query.last or day):
            periods[query.by.start(day)].append(share)
    return {start: fmean(values) for start, values in periods.items()}


def _span(days: Sequence[date]) -> str:
    return f"{min(days)} to {max(days)}" if days else "none"
