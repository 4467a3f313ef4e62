"""What a user asks for, in the user's terms. Light enough for `--help` to import."""

import re
from calendar import monthrange
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Any, Self, TypeVar

from maskwatch.errors import InputError

MAX_NAMES = 10_000
MAX_MARKS, MAX_LABEL = 50, 60
SHORTEST_WINDOW, DEFAULT_WINDOW, LONGEST_WINDOW = 5, 28, 365
Names = str | Iterable[str] | None
Day = date | str | None
Choice = TypeVar("Choice", bound=StrEnum)


class Period(StrEnum):
    hour = "hour"
    day = "day"
    week = "week"
    month = "month"

    def start(self, day: date) -> date:
        """The first day of the week, from Monday, or of the month."""
        if self is Period.week:
            return day - timedelta(day.weekday())
        return day.replace(day=1) if self is Period.month else day

    def after(self, start: date) -> date:
        """The start of the next period."""
        if self is Period.month:
            return self.start(start + timedelta(31))
        return start + timedelta(**{f"{self}s": 1})

    def end(self, day: date) -> date:
        """The last day of the week or month."""
        if self is Period.week:
            return day + min(timedelta(6 - day.weekday()), date.max - day)
        return day.replace(day=monthrange(day.year, day.month)[1]) if self is Period.month else day


class Group(StrEnum):
    camera = "camera"
    region = "region"
    all = "all"


class TrendGroup(StrEnum):
    region = "region"
    camera = "camera"
    tag = "tag"


class ProfileBy(StrEnum):
    hour = "hour"
    weekday = "weekday"


class Series(StrEnum):
    adjusted = "adjusted"
    pooled = "pooled"
    corrected = "corrected"


class Unit(StrEnum):
    percent = "percent"
    fraction = "fraction"


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


@dataclass(frozen=True)
class Query:
    cameras: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    first: date | None = None
    last: date | None = None
    by: Period = Period.day
    model: str | None = None
    tags: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls,
        camera: Names = None,
        region: Names = None,
        first: Day = None,
        last: Day = None,
        by: str = "day",
        model: str | None = None,
        tag: Names = None,
    ) -> Self:
        query = cls(
            names(camera),
            names(region),
            parse_day(first),
            parse_day(last),
            choice(Period, by),
            model or None,
            names(tag),
        )
        if query.first and query.last and query.first > query.last:
            raise InputError(f"the first day, {query.first}, is after the last, {query.last}")
        return query

    @property
    def subject(self) -> str:
        """The chosen cameras, in words for a title."""
        parts = (listed(self.cameras, "cameras"), listed(self.regions, "regions"), listed(self.tags, "tags"))
        return "; ".join(filter(None, (*parts[:2], parts[2] and f"tagged {parts[2]}"))) or "all cameras"


@dataclass(frozen=True)
class EffectQuery:
    day: date
    """The first day after the change."""
    query: Query
    """The cameras that the event reached. Its dates and its period are not used."""
    controls: tuple[str, ...] = ()
    """The regions that it did not reach."""
    window: int = DEFAULT_WINDOW
    """The days that are used on each side, beyond the skipped ones."""
    skip: int = 0
    """The days that are left out on each side of the date."""

    @classmethod
    def parse(cls, day: Day, query: Query, control: Names = None, window: int = DEFAULT_WINDOW, skip: int = 0) -> Self:
        question = cls(required_day(day), query, names(control), window, skip)
        if not (SHORTEST_WINDOW <= window <= LONGEST_WINDOW and 0 <= skip <= LONGEST_WINDOW):
            raise InputError(
                f"the window must be {SHORTEST_WINDOW} to {LONGEST_WINDOW} days, and the skip 0 to {LONGEST_WINDOW}"
            )
        if not 1900 <= question.day.year < 9000:
            raise InputError(f"{question.day} is too far from today to have data")
        return question

    @property
    def sides(self) -> list[Query]:
        """The query of the region, then that of the control. Tags choose among the cameras of both."""
        reach = timedelta(self.window + self.skip)
        region = replace(self.query, first=self.day - reach, last=self.day + reach - timedelta(1), by=Period.day)
        return [region, replace(region, cameras=(), regions=self.controls)] if self.controls else [region]


@dataclass(frozen=True)
class Mark:
    """An event that a figure shows."""

    day: date
    label: str


def parse_marks(typed: Names | Mapping[Any, str]) -> tuple[Mark, ...]:
    """From texts of the form DATE=LABEL, or from a mapping of dates to labels."""
    pairs = list(typed.items()) if isinstance(typed, Mapping) else [text.partition("=")[::2] for text in names(typed)]
    if len(pairs) > MAX_MARKS or any(len(label) > MAX_LABEL for _, label in pairs):
        raise InputError(f"a figure takes up to {MAX_MARKS} marks, with labels of up to {MAX_LABEL} characters")
    try:
        return tuple(Mark(required_day(day), " ".join(label.split())) for day, label in pairs)
    except InputError as error:
        raise InputError(f"a mark is DATE=LABEL, and {error}") from None


def listed(chosen: Sequence[str], plural: str) -> str:
    return ", ".join(chosen) if len(chosen) <= 3 else f"{len(chosen)} {plural}"


def required_day(typed: Day) -> date:
    if not (day := parse_day(typed)):
        raise InputError("a date is missing: write it as YYYY-MM-DD")
    return day


def choice(kind: type[Choice], text: str) -> Choice:
    try:
        return kind(text.lower())
    except ValueError:
        what = {TrendGroup: "group", ProfileBy: "profile"}.get(kind, kind.__name__.lower())
        raise InputError(f"the {what} must be one of {', '.join(kind)}, not {text!r}") from None


def names(typed: Names) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(map(str, filter(None, [typed] if typed is None or isinstance(typed, str) else typed))))
    if len(found) > MAX_NAMES:
        raise InputError(f"name at most {MAX_NAMES:,} cameras, regions or tags")
    if any(re.search("[\0\ud800-\udfff]", name) for name in found):
        raise InputError("a name cannot hold a NUL character, or bytes that are not text in this terminal's encoding")
    return found


def parse_day(typed: Day) -> date | None:
    if not typed or isinstance(typed, date):
        return typed.date() if isinstance(typed, datetime) else typed or None
    try:
        parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", str(typed).strip())
        return date(*map(int, parts.groups())) if parts else datetime.fromisoformat(str(typed)).date()
    except ValueError:
        raise InputError(f"{typed!r} is not a date: write it as YYYY-MM-DD") from None
