"""What a user asks for, in the user's terms. Light enough for `--help` to import."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Self, TypeVar

from maskwatch.errors import InputError

MAX_NAMES = 10_000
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


class Group(StrEnum):
    camera = "camera"
    region = "region"
    all = "all"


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

    @classmethod
    def parse(
        cls,
        camera: Names = None,
        region: Names = None,
        first: Day = None,
        last: Day = None,
        by: str = "day",
        model: str | None = None,
    ) -> Self:
        query = cls(names(camera), names(region), _day(first), _day(last), choice(Period, by), model or None)
        if query.first and query.last and query.first > query.last:
            raise InputError(f"the first day, {query.first}, is after the last, {query.last}")
        return query


def choice(kind: type[Choice], text: str) -> Choice:
    try:
        return kind(text.lower())
    except ValueError:
        raise InputError(f"the {kind.__name__.lower()} must be one of {', '.join(kind)}, not {text!r}") from None


def names(given: Names) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(map(str, filter(None, [given] if given is None or isinstance(given, str) else given))))
    if len(found) > MAX_NAMES:
        raise InputError(f"name at most {MAX_NAMES:,} cameras or regions")
    if any(re.search("[\0\ud800-\udfff]", name) for name in found):
        raise InputError("a name cannot hold a NUL character, or bytes that are not text in this terminal's encoding")
    return found


def _day(given: Day) -> date | None:
    if not given or isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given or None
    try:
        parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", str(given).strip())
        return date(*map(int, parts.groups())) if parts else datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise InputError(f"{given!r} is not a date: write it as YYYY-MM-DD") from None
