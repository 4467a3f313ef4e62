"""The Python API: the rows of `maskwatch rates`, `trend` and `compare`, from the study in the settings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maskwatch.reports import comparison, trends
from maskwatch.reports import rates as rate_reports
from maskwatch.reports.query import DateOrder, Day, Group, Names, Period, Query, Series, Unit, choice, names
from maskwatch.reports.scope import Report
from maskwatch.reports.surveys import read_survey
from scheduler.pipeline.recount import catch_up
from scheduler.study import Study
from storage.database import Database


class Rows(list[dict[str, Any]]):
    """A list of dicts, which `pandas.DataFrame` takes as it is. `notes` are what the command says beside its rows."""

    def __init__(self, report: Report) -> None:
        self.columns, self.notes = list(report.columns), list(report.notes)
        super().__init__({name: row[name] for name in self.columns} for row in report.rows)

    def to_pandas(self) -> Any:
        """A DataFrame that has its columns even when empty, with periods as datetimes and missing rates as NaN."""
        import pandas

        frame = pandas.DataFrame(self, columns=self.columns)
        for name in self.columns:
            if name in Period.__members__:
                frame[name] = pandas.to_datetime(frame[name], utc=name == Period.hour)
            elif name.endswith(("_rate", "_low", "_high", "gap", "coverage", "correlation")):
                frame[name] = frame[name].astype(float)
        return frame


def rates(
    camera: Names = None,
    *,
    region: Names = None,
    start: Day = None,
    end: Day = None,
    by: str = "day",
    group: str = "camera",
    model: str | None = None,
) -> Rows:
    """Rates by hour, day, week or month, for each camera, each region or all. `start` and `end` are both included."""
    with _database() as database:
        query = Query.parse(camera, region, start, end, by, model)
        return Rows(rate_reports.rates(database, query, choice(Group, group)))


def trend(
    camera: Names = None,
    *,
    region: Names = None,
    start: Day = None,
    end: Day = None,
    by: str = "day",
    model: str | None = None,
) -> Rows:
    """The pooled and the camera-adjusted trend, for every model unless one is named."""
    with _database() as database:
        return Rows(trends.trend(database, Query.parse(camera, region, start, end, by, model)))


def compare(
    survey: str | os.PathLike[str],
    *,
    place: Names = None,
    column: str | None = None,
    unit: str | None = None,
    date_order: str | None = None,
    series: str = "adjusted",
    pairs: bool = False,
    camera: Names = None,
    region: Names = None,
    start: Day = None,
    end: Day = None,
    by: str = "day",
    model: str | None = None,
) -> Rows:
    """The trend's correlation with, and mean gap from, each of a survey's places; or, with `pairs`, both series."""
    order = choice(DateOrder, date_order) if date_order else None
    shares = read_survey(Path(survey), column, choice(Unit, unit) if unit else None, order)
    with _database() as database:
        query = Query.parse(camera, region, start, end, by, model)
        found = comparison.compare(database, query, shares, names(place), choice(Series, series))
    return Rows(found.pairs if pairs else found.summary)


@contextmanager
def _database() -> Iterator[Database]:
    with Study() as study:
        catch_up(study)
        yield study.database
