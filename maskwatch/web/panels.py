"""What the overview's panels show. The reports have done the statistics; this only chooses and lays out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from maskwatch.reports.differences import DifferenceReport
from maskwatch.reports.effects import CONTROL, REGION, EffectReport
from maskwatch.reports.lines import Line, Point, camera_counts, runs, trend_lines
from maskwatch.reports.profiles import ProfileReport
from maskwatch.reports.query import Period, Series
from maskwatch.reports.rates import RATE
from maskwatch.reports.trends import TrendReport
from maskwatch.web.axes import IN_PROGRESS, PARTIAL, Scale, TimeAxis, profile_start
from maskwatch.web.chart import COLOURS, Bars, Chart, lay_out
from maskwatch.web.choices import Choices

Row = dict[str, Any]


@dataclass(frozen=True)
class PanelContext:
    """What a view needs besides its report."""

    choices: Choices
    now: datetime
    today: date
    """The earliest local day that has not ended for some chosen camera."""

    def is_in_progress(self, start: date) -> bool:
        query = self.choices.query
        if isinstance(start, datetime):
            return query.by.after(start) > self.now
        return min(query.by.end(start), query.last or date.max) >= self.today

    def axis(self, rows: Iterable[Row], starts: Sequence[date]) -> TimeAxis:
        by = self.choices.query.by
        remarks = {row[by]: PARTIAL for row in rows if row["partial"]}
        remarks |= {start: IN_PROGRESS for start in starts if self.is_in_progress(start)}
        return TimeAxis.of_periods(starts, by, remarks, self.choices.event)


@dataclass(frozen=True)
class TrendView:
    chart: Chart
    series: Series
    latest: Point | None
    """The last period that is over."""
    current: Point | None
    current_row: Row | None
    is_running: bool
    """Whether the study gave data so lately that today's should be expected."""
    change: tuple[Point, Point] | None
    """The first and the last period that are over and reliable."""
    cameras: int
    sightings: int
    frames: int
    notes: Sequence[str]


class RegionRow(NamedTuple):
    name: str
    style: str
    rate: Point | None
    difference: Point | None


@dataclass(frozen=True)
class RegionsView:
    control: str | None
    series: Series
    start: date
    """The period of the table."""
    remark: str | None
    rows: list[RegionRow]
    rates: Chart | None
    differences: Chart | None


@dataclass(frozen=True)
class EffectView:
    row: Row
    chart: Chart
    means: list[tuple[str, float, float, float]]
    """Each mean's style, left and right ends, and height."""
    notes: Sequence[str]


@dataclass(frozen=True)
class ProfileView:
    chart: Chart
    notes: Sequence[str]


def trend_view(report: TrendReport, context: PanelContext) -> TrendView | None:
    if not (lines := trend_lines(report, report.by)):
        return None
    rows, counts = list(report.rows), camera_counts(report, report.by)
    own = {row[report.by]: row for row in rows if row["model"] == rows[0]["model"]}
    bars = Bars("Cameras with sightings", {start: (count, f"{count:,}") for start, count in counts.items()})
    axis = context.axis(own.values(), list(counts))
    main = next((line for line in lines if line.series is Series.corrected), lines[0])
    over = [point for point in main.points if not context.is_in_progress(point.start)]
    current = next((point for point in main.points if context.is_in_progress(point.start)), None)
    sound = [point for point in over if point.reliable]
    sightings, frames = sizes(list(own.values()))
    last_day = report.by.after(axis.last) if not isinstance(axis.last, datetime) else axis.last.date()
    return TrendView(
        chart=lay_out(axis, lines, bars),
        series=main.series,
        latest=over[-1] if over else None,
        current=current,
        current_row=own.get(current.start) if current else None,
        is_running=context.today - timedelta(7) <= last_day
        and context.today <= (context.choices.query.last or date.max),
        change=(sound[0], sound[-1]) if len(sound) > 1 else None,
        cameras=counts[(over or main.points)[-1].start],
        sightings=sightings,
        frames=frames,
        notes=report.notes,
    )


def regions_view(report: DifferenceReport, context: PanelContext) -> RegionsView | None:
    """The charts are left out where there are more regions than colours."""
    if not (lines := report.rate_lines):
        return None
    axis = context.axis(report.trend.rows, starts := sorted({point.start for line in lines for point in line.points}))
    # The table is for the last period that is over, and in which the regions can be compared if there is one.
    compared = {point.start for line in report.difference_lines for point in line.points}
    start = max(starts, key=lambda start: (not context.is_in_progress(start), start in compared, start))
    gaps, drawn = {line.label: line for line in report.difference_lines}, len(lines) <= COLOURS
    rows = [
        RegionRow(line.label, f"c{number * drawn}", _at(line, start), _at(gaps.get(line.label), start))
        for number, line in enumerate(lines)
    ]
    scale = Scale.of_differences(point for line in gaps.values() for point in line.points)
    rates = lay_out(axis, lines) if drawn else None
    differences = lay_out(axis, report.difference_lines, scale=scale) if drawn and compared else None
    return RegionsView(report.control, lines[0].series, start, axis.remarks.get(start), rows, rates, differences)


def effect_view(report: EffectReport, _: PanelContext) -> EffectView:
    (row,), days, event = report.rows, list(report.daily.rows), report.question.day
    unused = {day["day"]: "not used" for day in days if not day["used"]}
    axis = TimeAxis.of_periods([day["day"] for day in days], Period.day, unused, event)
    lines = [Line(row["region"], runs(days, Period.day, REGION))]
    if row["control"]:
        lines.append(Line(f"{row['control']} (control)", runs(days, Period.day, CONTROL)))
    chart, means = lay_out(axis, lines), []
    for when in ("before", "after"):
        used = [day["day"] for day in days if day["used"] and (day["day"] < event) == (when == "before")]
        for line, prefix in zip(chart.lines, ("", "control_"), strict=False):
            height = chart.scale.y(row[f"{prefix}{when}_rate"])
            means.append((line.style, axis.x(used[0]), axis.edges(used[-1])[1], height))
    return EffectView(row, chart, means, report.notes)


def profile_view(report: ProfileReport, _: PanelContext) -> ProfileView | None:
    axis = TimeAxis.of_profile(report.by)
    rows = {profile_start(row[report.by]): row for row in report.rows}
    line = Line("Adjusted for cameras", runs((row | {axis.by: start} for start, row in rows.items()), axis.by, RATE))
    if not line.runs:
        return None
    kind = "people" if any(row["people_per_frame"] is not None for row in rows.values()) else "sightings"
    crowds = {start: row[f"{kind}_per_frame"] for start, row in rows.items()}
    heights = {start: (crowd, f"{crowd:.1f}") for start, crowd in crowds.items() if crowd is not None}
    bars = Bars(f"{kind.capitalize()} a frame", heights) if heights else None
    return ProfileView(lay_out(axis, [line], bars), report.notes)


def sizes(rows: Sequence[Row]) -> tuple[int, int]:
    return sum(row["masked"] + row["unmasked"] for row in rows), sum(row["frames"] for row in rows)


def _at(line: Line | None, start: date) -> Point | None:
    return next((point for point in line.points if point.start == start), None) if line else None
