"""A chart's axes. Positions are percentages of the plot, so that it fits any screen."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from math import ceil, floor
from typing import NamedTuple, Self

from maskwatch.reports.lines import Point
from maskwatch.reports.profiles import WEEKDAYS
from maskwatch.reports.query import Period, ProfileBy
from maskwatch.web.spelling import percent, period_name, signed

IN_PROGRESS, PARTIAL = "in progress", "partial"
MOST_TICKS, MOST_LEVELS = 7, 4
# A profile is laid out as the hours of this Monday, or as the days of its week.
MONDAY = datetime(2001, 1, 1)  # noqa: DTZ001


class Tick(NamedTuple):
    start: date
    label: str
    second_line: str = ""


@dataclass(frozen=True)
class TimeAxis:
    by: Period
    first: date
    last: date
    ticks: list[Tick]
    heading: str
    name_of: Callable[[date], str]
    remarks: Mapping[date, str] = field(default_factory=dict)
    """The periods that are shaded, each with a word or two, such as "partial"."""
    event: date | None = None

    @classmethod
    def of_periods(
        cls, starts: Collection[date], by: Period, remarks: Mapping[date, str] | None = None, event: date | None = None
    ) -> Self:
        first, last = min(starts), max(starts)
        shown = event if event and by is not Period.hour and first < event < by.after(last) else None
        name_of = partial(period_name, by=by)
        return cls(by, first, last, _ticks(first, last, by), by.capitalize(), name_of, remarks or {}, shown)

    @classmethod
    def of_profile(cls, by: ProfileBy) -> Self:
        if by is ProfileBy.hour:
            ticks = [Tick(profile_start(hour), f"{hour:02}:00") for hour in range(0, 24, 3)]
            return cls(Period.hour, MONDAY, profile_start(23), ticks, "Local hour", "{:%H:%M}".format)
        ticks = [Tick(profile_start(name), name[:3]) for name in WEEKDAYS]
        return cls(Period.day, MONDAY, ticks[-1].start, ticks, "Weekday", lambda day: WEEKDAYS[day.weekday()])

    def x(self, moment: date) -> float:
        return round(100 * ((moment - self.first) / (self.by.after(self.last) - self.first)), 3)

    def edges(self, start: date) -> tuple[float, float]:
        return self.x(start), self.x(self.by.after(start))

    def middle(self, start: date) -> float:
        return round(sum(self.edges(start)) / 2, 3)


@dataclass(frozen=True)
class Scale:
    """The vertical axis. It shows rates, unless it is made by `of_differences`."""

    low: float = 0
    high: float = 1
    step: float = 0.25
    in_points: bool = False

    @classmethod
    def of_differences(cls, points: Iterable[Point]) -> Self:
        """It holds zero and every estimate. The wide interval of one that is not reliable may be cut off."""
        values = [0, 0.02, *(value for p in points for value in ((p.low, p.high) if p.reliable else (p.rate,)))]
        low, high = min(values), max(values)
        step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if high - low <= MOST_LEVELS * step)
        return cls(step * floor(low / step), step * ceil(high / step), step, in_points=True)

    def y(self, value: float) -> float:
        return round(min(max(100 * (self.high - value) / (self.high - self.low), 0), 100), 2)

    @property
    def levels(self) -> list[tuple[float, str]]:
        values = (self.low + n * self.step for n in range(round((self.high - self.low) / self.step) + 1))
        return [(self.y(value), signed(value, 0) if self.in_points else f"{value:.0%}") for value in values]

    def describe(self, point: Point) -> str:
        spell = signed if self.in_points else percent
        return f"{spell(point.rate)}{' points' * self.in_points} ({spell(point.low)} to {spell(point.high)})"


def profile_start(hour_or_weekday: int | str) -> date:
    if isinstance(hour_or_weekday, int):
        return MONDAY + timedelta(hours=hour_or_weekday)
    return MONDAY + timedelta(WEEKDAYS.index(hour_or_weekday))


def _ticks(first: date, last: date, by: Period) -> list[Tick]:
    """Every tick has its year, since a narrow screen hides every other one."""
    if isinstance(first, datetime):
        hours = (last - first) // timedelta(hours=1) + 1
        step = next((n for n in (1, 3, 6) if hours <= n * MOST_TICKS), 24 * ceil(hours / 24 / MOST_TICKS))
        moments = [first + timedelta(hours=n) for n in range(-first.hour % min(step, 24), hours, step)]
        return [Tick(at, f"{at:%H:%M}", period_name(at)) for at in moments]
    days = (last - first).days + 1
    if by is Period.month or days > 120:
        months = range(first.year * 12 + first.month - (first.day == 1), last.year * 12 + last.month)
        starts = [date(n // 12, n % 12 + 1, 1) for n in months[:: ceil(len(months) / MOST_TICKS)]]
        return [Tick(start, f"{start:%b}", f"{start:%Y}") for start in starts]
    step = ceil(days / MOST_TICKS)
    step = 7 * ceil(step / 7) if step > 4 or by is Period.week else step
    chosen = (first + timedelta(n) for n in range(0, days, step))
    return [Tick(day, f"{day.day} {day:%b}", f"{day:%Y}") for day in chosen]
