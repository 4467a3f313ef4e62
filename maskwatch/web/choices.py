"""What a page's form asks for. A mistake is kept beside its field, so that no other choice is lost."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from maskwatch.errors import InputError
from maskwatch.reports.query import (
    DEFAULT_WINDOW,
    LONGEST_WINDOW,
    SHORTEST_WINDOW,
    EffectQuery,
    Period,
    Query,
    choice,
    names,
    parse_day,
)
from maskwatch.reports.scope import main_scope, scopes
from maskwatch.web.spelling import period_name
from storage import reports
from storage.database import Connection

DAYS_OF_HOURS = 7
DAY_FIELDS = {"window": (SHORTEST_WINDOW, DEFAULT_WINDOW), "skip": (0, 0)}  # the least, and the default


@dataclass
class Choices:
    typed: QueryParams
    problems: dict[str, str]
    """By the name of the field. While there are any, the other attributes leave those fields out."""
    query: Query
    control: str | None = None
    question: EffectQuery | None = None
    days: dict[str, date | None] = field(default_factory=dict)
    """The dates as they were given, for the fields: a browser shows one only if it is spelt YYYY-MM-DD."""

    @property
    def link(self) -> str:
        return "?" + urlencode([(name, value) for name, value in self.typed.multi_items() if value])

    @property
    def event(self) -> date | None:
        return self.question.day if self.question else None

    @property
    def mark(self) -> str | None:
        """The event, as a downloaded figure is asked to show it."""
        return f"{self.event}={period_name(self.event)}" if self.event else None


def read_choices(connection: Connection, typed: QueryParams, camera: str | None = None) -> Choices:
    """`camera` is given by a camera's own page, which offers only the period and the dates."""
    choices = Choices(typed, {}, Query(cameras=names(camera)))
    _read_names(connection, choices, () if camera else ("camera", "region", "tag"))
    _read_dates(choices)
    if not camera:
        _read_comparison(connection, choices)
    if choices.query.by is Period.hour and not choices.query.first:
        choices.query = _latest_week(connection, choices.query)
    return choices


@contextmanager
def _field(choices: Choices, name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        choices.problems[name] = str(error)


def _read_names(connection: Connection, choices: Choices, fields: tuple[str, ...]) -> None:
    for name in (*fields, "model"):
        with _field(choices, name):
            if given := names(choices.typed.getlist(name)):
                change: dict[str, Any] = {"model": given[-1]} if name == "model" else {f"{name}s": given}
                query = replace(choices.query, **change)
                scopes(connection, query)
                choices.query = query


def _day(choices: Choices, name: str) -> date | None:
    choices.days[name] = parse_day(choices.typed.get(name))
    return choices.days[name]


def _read_dates(choices: Choices) -> None:
    with _field(choices, "by"):
        choices.query = replace(choices.query, by=choice(Period, choices.typed.get("by") or Period.day))
    with _field(choices, "from"):
        choices.query = replace(choices.query, first=_day(choices, "from"))
    with _field(choices, "to"):
        first, last = choices.query.first, _day(choices, "to")
        if first and last and last < first:
            raise InputError(f"this is before the start, {period_name(first)}")
        choices.query = replace(choices.query, last=last)


def _read_comparison(connection: Connection, choices: Choices) -> None:
    query, days = choices.query, {}
    with _field(choices, "control"):
        if control := choices.typed.get("control"):
            scopes(connection, Query(regions=names(control)))
            # All regions then means all the others.
            others = tuple(name for name in query.regions or reports.list_regions(connection) if name != control)
            if others:
                choices.control, query = control, query if query.cameras else replace(query, regions=others)
            else:  # Someone who picks the control as the region wants to see it alone, and the field then says so.
                choices.typed = QueryParams([item for item in choices.typed.multi_items() if item[0] != "control"])
    for name, (least, default) in DAY_FIELDS.items():
        with _field(choices, name):
            text = choices.typed.get(name) or str(default)
            if not (text.isdecimal() and len(text) < 9 and least <= int(text) <= LONGEST_WINDOW):
                raise InputError(f"give {least} to {LONGEST_WINDOW} days")
            days[name] = int(text)
    with _field(choices, "date"):
        if day := _day(choices, "date"):
            cameras = replace(query, first=None, last=None, by=Period.day)
            choices.question = EffectQuery.parse(day, cameras, choices.control, **days)


def _latest_week(connection: Connection, query: Query) -> Query:
    """Months of hours cannot be read in a chart, so hours start with the latest week unless a first day is given."""
    scope = main_scope(connection, query)
    span = scope and reports.day_span(connection, scope.selection)
    return replace(query, first=span[1] - timedelta(DAYS_OF_HOURS - 1)) if span else query
