"""The Python API: the rows of the reports' commands, from the study in the settings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskwatch.reports import comparison, effects, profiles, trends
from maskwatch.reports import rates as rate_reports
from maskwatch.reports.query import (
    DEFAULT_WINDOW,
    DateOrder,
    Day,
    EffectQuery,
    Group,
    Mark,
    Names,
    Period,
    ProfileBy,
    Query,
    Series,
    TrendGroup,
    Unit,
    choice,
    names,
    parse_marks,
)
from maskwatch.reports.scope import Report
from maskwatch.reports.surveys import read_survey
from scheduler.pipeline.recount import catch_up
from scheduler.study import Study
from storage.database import Database

if TYPE_CHECKING:
    from maskwatch.reports.figures import Drawable

File = str | os.PathLike[str]
Marks = Names | Mapping[Any, str]
FLOAT_ENDINGS = ("_rate", "_low", "_high", "gap", "coverage", "correlation", "_per_frame", "face_width")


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
            # A profile's `hour` is a number from 0 to 23.
            if name in (*Period.__members__, "date") and not pandas.api.types.is_integer_dtype(frame[name]):
                frame[name] = pandas.to_datetime(frame[name], utc=name == Period.hour)
            elif name.endswith(FLOAT_ENDINGS):
                frame[name] = frame[name].astype(float)
        return frame


def rates(
    camera: Names = None,
    *,
    region: Names = None,
    tag: Names = None,
    start: Day = None,
    end: Day = None,
    by: str = "day",
    group: str = "camera",
    model: str | None = None,
) -> Rows:
    """Rates by hour, day, week or month, for each camera, each region or all. `start` and `end` are both included."""
    with _database() as database:
        query = Query.parse(camera, region, start, end, by, model, tag)
        return Rows(rate_reports.rates(database, query, choice(Group, group)))


def trend(
    camera: Names = None,
    *,
    region: Names = None,
    tag: Names = None,
    start: Day = None,
    end: Day = None,
    by: str = "day",
    group: str | None = None,
    model: str | None = None,
    plot: File | None = None,
    mark: Marks = None,
) -> Rows:
    """The pooled and the camera-adjusted trend: for each model, or for each region, camera or tag."""
    query, marks = Query.parse(camera, region, start, end, by, model, tag), parse_marks(mark)
    with _database() as database:
        report = trends.trend(database, query, choice(TrendGroup, group) if group else None)
    _draw(report, plot, marks)
    return Rows(report)


def effect(
    date: Day,
    *,
    region: Names = None,
    control: Names = None,
    window: int = DEFAULT_WINDOW,
    skip: int = 0,
    camera: Names = None,
    tag: Names = None,
    model: str | None = None,
    plot: File | None = None,
    mark: Marks = None,
) -> Rows:
    """One row: the change in the adjusted rate from `date` on, less the control region's if one is named."""
    question = EffectQuery.parse(date, Query.parse(camera, region, model=model, tag=tag), control, window, skip)
    with _database() as database:
        report = effects.effect(database, question)
    _draw(report, plot, parse_marks(mark))
    return Rows(report)


def profile(
    camera: Names = None,
    *,
    region: Names = None,
    tag: Names = None,
    start: Day = None,
    end: Day = None,
    by: str = "hour",
    model: str | None = None,
    plot: File | None = None,
) -> Rows:
    """The camera-adjusted rate by local hour or by weekday."""
    query = Query.parse(camera, region, start, end, model=model, tag=tag)
    with _database() as database:
        report = profiles.profile(database, query, choice(ProfileBy, by))
    _draw(report, plot)
    return Rows(report)


def compare(
    survey: File,
    *,
    place: Names = None,
    column: str | None = None,
    unit: str | None = None,
    date_order: str | None = None,
    series: str | None = None,
    pairs: bool = False,
    camera: Names = None,
    region: Names = None,
    tag: Names = None,
    start: Day = None,
    end: Day = None,
    by: str = "day",
    model: str | None = None,
    plot: File | None = None,
    mark: Marks = None,
) -> Rows:
    """The trend's correlation with, and mean gap from, each of a survey's places; or, with `pairs`, both series."""
    order = choice(DateOrder, date_order) if date_order else None
    shares = read_survey(Path(survey), column, choice(Unit, unit) if unit else None, order)
    with _database() as database:
        query = Query.parse(camera, region, start, end, by, model, tag)
        found = comparison.compare(database, query, shares, names(place), choice(Series, series) if series else None)
    _draw(found, plot, parse_marks(mark))
    return Rows(found.pairs if pairs else found.summary)


def export(
    folder: File,
    *,
    camera: Names = None,
    region: Names = None,
    tag: Names = None,
    start: Day = None,
    end: Day = None,
    model: str | None = None,
) -> Rows:
    """Writes a Frictionless data package into a new or empty folder, and gives a row for each of its files."""
    from maskwatch.reports.export import export

    with _database() as database:
        return Rows(export(database, Query.parse(camera, region, start, end, model=model, tag=tag), Path(folder)))


def _draw(report: "Drawable", plot: File | None, marks: Sequence[Mark] = ()) -> None:
    if plot:
        from maskwatch.reports import figures

        figures.save(report, Path(plot), marks)


@contextmanager
def _database() -> Iterator[Database]:
    with Study() as study:
        catch_up(study)
        yield study.database
