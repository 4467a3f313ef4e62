"""Lays out a chart for the templates. Positions are percentages of the plot, so that it fits any screen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from math import ceil
from typing import Any

from maskwatch.reports.lines import Line, Point
from maskwatch.reports.query import Period, Series

MOST_TICKS = 7
MOST_DOTS = 45
COLOURS = 4  # the classes c0 to c3 in the style sheet


@dataclass(frozen=True)
class DrawnLine:
    label: str
    style: str
    path: str
    band: str
    dots: list[tuple[float, float, bool]]


@dataclass(frozen=True)
class Chart:
    lines: list[DrawnLine]
    bars: str
    tallest: float
    ticks: list[tuple[float, str]]
    tips: list[dict[str, Any]]

    @property
    def has_unreliable_points(self) -> bool:
        return not all(reliable for line in self.lines for *_, reliable in line.dots)

    @property
    def dot_radius(self) -> int:
        return 3 if len(self.tips) <= 3 * MOST_DOTS else 2


def lay_out(lines: Sequence[Line], by: Period, bars: Mapping[date, tuple[float, str]], tallest: float = 0) -> Chart:
    """`bars` gives each period a height and a caption; it holds every period that a line has."""
    first, last = min(bars), max(bars)
    span = by.after(last) - first

    def edges(start: date) -> tuple[float, float]:
        return 100 * ((start - first) / span), 100 * ((by.after(start) - first) / span)

    middles = {start: round(sum(edges(start)) / 2, 3) for start in bars}
    tallest = tallest or max(height for height, _ in bars.values()) or 1
    shapes = []
    for start, (height, _) in bars.items():
        left, right = edges(start)
        gap = (right - left) * 0.12 if right - left > 0.8 else 0
        shapes.append(f"M{left + gap:.2f} 100V{100 - 100 * height / tallest:.1f}H{right - gap:.2f}V100Z")
    styles = iter(range(len(lines)))
    drawn = [
        _draw(line, "faint" if line.series is Series.pooled else f"c{next(styles) % COLOURS}", middles, edges(last))
        for line in lines
    ]
    tips = {start: [period_name(start, by)] for start in bars}
    for line in lines:
        for point in line.points:
            tips[point.start].append(_describe(line.label, point))
    return Chart(
        drawn,
        "".join(shapes),
        tallest,
        [(round(sum(edges(start)) / 2, 3), label) for start, label in _ticks(first, last, by)],
        [{"x": middles[start], "text": [*text, bars[start][1]]} for start, text in sorted(tips.items())],
    )


def period_name(start: date, by: Period = Period.day) -> str:
    if by is Period.hour:
        return f"{start.day} {start:%b %Y, %H:%M} UTC"
    return f"{start:%B %Y}" if by is Period.month else f"{'Week of ' * (by is Period.week)}{start.day} {start:%b %Y}"


def sparkline(runs: Iterable[Sequence[Point]], last: date, days: int) -> str:
    """A path over the days up to `last`."""
    return "".join(_path((100 - 100 * (last - p.start).days / (days - 1), p.rate) for p in run) for run in runs)


def _draw(line: Line, style: str, middles: Mapping[date, float], last_period: tuple[float, float]) -> DrawnLine:
    half = min((last_period[1] - last_period[0]) * 0.3, 1.5)
    paths, bands, dots = [], [], []
    for run in line.runs:
        placed = [(middles[point.start], point) for point in run]
        paths.append(_path((x, point.rate) for x, point in placed))
        # A lone period has no neighbour to stretch its band to.
        wide = placed if len(run) > 1 else [(placed[0][0] + side, run[0]) for side in (-half, half)]
        bands.append(_path([(x, p.high) for x, p in wide] + [(x, p.low) for x, p in reversed(wide)]) + "Z")
        dots += [
            (x, round(100 - 100 * point.rate, 2), point.reliable)
            for x, point in placed
            if len(run) == 1 or not point.reliable or len(middles) <= MOST_DOTS
        ]
    if style == "faint":
        return DrawnLine(line.label, style, "".join(paths), "", [])
    return DrawnLine(line.label, style, "".join(paths), "".join(bands), dots)


def _path(points: Iterable[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x:.2f} {100 - 100 * rate:.2f}" for x, rate in points) + "h0"


def _describe(label: str, point: Point) -> str:
    return f"{label}: {point.rate:.1%} ({point.low:.1%} to {point.high:.1%})" + ", not reliable" * (not point.reliable)


def _ticks(first: date, last: date, by: Period) -> list[tuple[date, str]]:
    if isinstance(first, datetime):
        hours = (last - first) // timedelta(hours=1) + 1
        step = next((n for n in (1, 3, 6) if hours <= n * MOST_TICKS), 24 * ceil(hours / 24 / MOST_TICKS))
        moments = [first + timedelta(hours=n) for n in range(-first.hour % min(step, 24), hours, step)]
        return [(at, f"{at:%H:%M}" if at.hour else f"{at.day} {at:%b}") for at in moments]
    days = (last - first).days + 1
    if by is Period.month or days > 120:
        months = range(first.year * 12 + first.month - (first.day == 1), last.year * 12 + last.month)
        starts = [date(n // 12, n % 12 + 1, 1) for n in months[:: ceil(len(months) / MOST_TICKS)]]
        return [(start, f"{start:%b %Y}") for start in starts]
    step = ceil(days / MOST_TICKS)
    step = 7 * ceil(step / 7) if step > 4 or by is Period.week else step
    return [(day, f"{day.day} {day:%b}") for day in (first + timedelta(n) for n in range(0, days, step))]
