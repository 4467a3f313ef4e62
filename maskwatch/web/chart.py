"""Lays out a chart and its table for the templates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from maskwatch.reports.lines import Line, Point
from maskwatch.reports.query import Series
from maskwatch.reports.reliability import PARTLY_WATCHED
from maskwatch.web.axes import IN_PROGRESS, Scale, TimeAxis
from maskwatch.web.spelling import DASH

MOST_DOTS = 45
COLOURS = 6  # the classes c0 to c5 in the style sheet
RATES = Scale()


@dataclass(frozen=True)
class Bars:
    """The strip under a chart."""

    name: str
    values: Mapping[date, tuple[float, str]]
    """Each period's height, and its text in the table."""
    full: tuple[float, str] | None = None
    """The height that fills the strip, and its label. By default they are those of the tallest bar."""

    @property
    def top(self) -> tuple[float, str]:
        return self.full or max(self.values.values())


@dataclass(frozen=True)
class DrawnLine:
    label: str
    style: str
    path: str
    band: str
    dots: list[tuple[float, float, bool]]


class Cell(NamedTuple):
    text: str
    remark: str = ""


class TableRow(NamedTuple):
    x: float
    period: Cell
    cells: list[Cell]


class Reason(NamedTuple):
    why: str
    periods: int
    lines: list[str]
    """The labels of the lines that it holds for, unless it holds for all."""


class Shade(NamedTuple):
    left: float
    right: float
    remark: str


@dataclass(frozen=True)
class Chart:
    axis: TimeAxis
    scale: Scale
    lines: list[DrawnLine]
    bars: Bars | None
    bars_path: str
    shades: list[Shade]
    rows: list[TableRow]
    """A cell for each line, then one for the bars. The tooltip reads them too."""
    reasons: list[Reason]

    @property
    def has_hollow_dots(self) -> bool:
        return not all(reliable for line in self.lines for *_, reliable in line.dots)

    @property
    def dot_radius(self) -> int:
        return 3 if len(self.rows) <= 3 * MOST_DOTS else 2


def lay_out(axis: TimeAxis, lines: Sequence[Line], bars: Bars | None = None, scale: Scale = RATES) -> Chart:
    rows = list(_table(axis, scale, lines, bars))
    main = [line for line in lines if line.series is not Series.pooled]
    every_dot = len(rows) <= MOST_DOTS
    drawn = [_draw(axis, scale, line, f"c{n % COLOURS}", every_dot=every_dot) for n, line in enumerate(main)]
    for at, line in enumerate(lines):
        if line.series is Series.pooled:
            drawn.insert(at, DrawnLine(line.label, "faint", _draw(axis, scale, line, "").path, "", []))
    bars_path = _bars_path(axis, bars) if bars else ""
    return Chart(axis, scale, drawn, bars, bars_path, _shades(axis), rows, list(_reasons(axis, main)))


def sparkline(runs: Iterable[Sequence[Point]], last: date, days: int) -> str:
    """A path over the days up to `last`."""
    return "".join(
        _path((100 - 100 * (last - p.start).days / (days - 1), RATES.y(p.rate)) for p in run) for run in runs
    )


def not_reliable(point: Point) -> str:
    return "" if point.reliable else f"not reliable: {point.why}" if point.why else "not reliable"


def _reasons(axis: TimeAxis, lines: Sequence[Line]) -> Iterator[Reason]:
    """That a period in progress is only partly watched needs no explaining."""
    found = defaultdict(list)
    for line in lines:
        for point in line.points:
            if point.why and (axis.remarks.get(point.start), point.why) != (IN_PROGRESS, PARTLY_WATCHED):
                found[point.why].append((point.start, line.label))
    for why, places in found.items():
        labels = list(dict.fromkeys(label for _, label in places))
        yield Reason(why, len({start for start, _ in places}), labels if len(labels) < len(lines) else [])


def _table(axis: TimeAxis, scale: Scale, lines: Sequence[Line], bars: Bars | None) -> Iterator[TableRow]:
    columns = [{p.start: Cell(scale.describe(p), not_reliable(p)) for p in line.points} for line in lines]
    if bars:
        columns.append({start: Cell(text) for start, (_, text) in bars.values.items()})
    for start in sorted(set().union(*columns)):
        period = Cell(axis.name_of(start), axis.remarks.get(start, ""))
        yield TableRow(axis.middle(start), period, [column.get(start, Cell(DASH)) for column in columns])


def _draw(axis: TimeAxis, scale: Scale, line: Line, style: str, *, every_dot: bool = False) -> DrawnLine:
    paths, bands, dots = [], [], []
    for run in line.runs:
        placed = [(axis.middle(point.start), point) for point in run]
        paths.append(_path((x, scale.y(point.rate)) for x, point in placed))
        # A lone period has no neighbour to stretch its band to.
        half = min((placed[0][0] - axis.x(run[0].start)) * 0.6, 1.5)
        wide = placed if len(run) > 1 else [(placed[0][0] + side, run[0]) for side in (-half, half)]
        outline = [(x, p.high) for x, p in wide] + [(x, p.low) for x, p in reversed(wide)]
        bands.append(_path((x, scale.y(value)) for x, value in outline) + "Z")
        dots += [(x, scale.y(p.rate), p.reliable) for x, p in placed if every_dot or len(run) == 1 or not p.reliable]
    return DrawnLine(line.label, style, "".join(paths), "".join(bands), dots)


def _bars_path(axis: TimeAxis, bars: Bars) -> str:
    shapes, tallest = [], bars.top[0] or 1
    for start, (height, _) in bars.values.items():
        left, right = axis.edges(start)
        gap = (right - left) * 0.12 if right - left > 0.8 else 0
        shapes.append(f"M{left + gap:.2f} 100V{100 - 100 * height / tallest:.1f}H{right - gap:.2f}V100Z")
    return "".join(shapes)


def _shades(axis: TimeAxis) -> list[Shade]:
    """Neighbours with the same remark share one."""
    shades: list[Shade] = []
    for start, remark in sorted(axis.remarks.items()):
        left, right = axis.edges(start)
        if shades and shades[-1][1:] == (left, remark):
            left = shades.pop().left
        if axis.first <= start <= axis.last:
            shades.append(Shade(left, right, remark))
    return shades


def _path(points: Iterable[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x:.2f} {y:.2f}" for x, y in points) + "h0"
