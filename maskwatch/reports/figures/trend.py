"""The trend: alone, beside a survey, or for each group."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import cycle
from math import ceil, sqrt

from matplotlib.axes import Axes
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from maskwatch.errors import InputError
from maskwatch.reports.figures import parts
from maskwatch.reports.lines import LABELS, camera_counts, group_lines, trend_lines
from maskwatch.reports.plot_style import COLOURS, GREY
from maskwatch.reports.query import Mark, Period, Series
from maskwatch.reports.surveys import Survey
from maskwatch.reports.trends import TrendReport

MOST_NAMED_PLACES = 4
MOST_PANELS = 64


def draw_trend(
    figure: Figure, report: TrendReport, marks: Sequence[Mark], survey: Survey | None = None, only: Series | None = None
) -> None:
    """`survey` is drawn beside the trend; `only` leaves out the other series."""
    if not (lines := [line for line in trend_lines(report, report.by) if only in (None, line.series)]):
        raise InputError(parts.NO_SIGHTINGS)
    rates, cameras = figure.subplots(2, sharex=True, height_ratios=(6, 1))
    colours = cycle(COLOURS)
    for line in lines:
        faint = line.series is Series.pooled and len(lines) > 1
        parts.draw_line(rates, line, GREY if faint else next(colours), faint=faint)
    _draw_survey(rates, survey or {}, [next(colours) for _ in range(MOST_NAMED_PLACES)])
    _draw_cameras(cameras, camera_counts(report, report.by), report.by)
    parts.shade_partial(rates, report.rows, report.by)
    parts.rate_axis(rates)
    parts.draw_marks(rates, marks)
    parts.add_title(figure, report.title)
    parts.add_legend(figure, rates)


def draw_groups(figure: Figure, report: TrendReport, marks: Sequence[Mark]) -> None:
    """A few groups share one plot. With more groups than colours, each has a small plot of its own."""
    if not (lines := group_lines(report)):
        raise InputError(parts.NO_SIGHTINGS)
    if len(lines) > MOST_PANELS:
        raise InputError(f"a figure takes up to {MOST_PANELS} {report.group}s, not {len(lines):,}: choose some")
    starts = [point.start for line in lines for point in line.points]
    parts.add_title(figure, report.title)
    figure.supylabel(f"Faces with a mask, {LABELS[lines[0].series].lower()} (band: 95% interval)", fontsize=10)
    if len(lines) <= len(COLOURS):
        axes = figure.subplots()
        for line, colour in zip(lines, COLOURS, strict=False):
            parts.draw_line(axes, line, colour)
        parts.shade_partial(axes, report.rows, report.by)
        parts.rate_axis(axes, "")
        parts.date_axis(axes, min(starts), max(starts), report.by)
        parts.draw_marks(axes, marks)
        parts.add_legend(figure, axes)
        return
    columns = ceil(sqrt(len(lines)))
    rows = ceil(len(lines) / columns)
    figure.set_size_inches(max(9, 2.2 * columns), 1 + 1.6 * rows)
    for at, line in enumerate(lines):
        axes = figure.add_subplot(rows, columns, at + 1)
        parts.draw_line(axes, line, COLOURS[0])
        parts.rate_axis(axes, "")
        parts.date_axis(axes, min(starts), max(starts), report.by, most_ticks=6)
        parts.draw_marks(axes, marks, labelled=not at)
        axes.set_title(line.label[:26], loc="left", fontsize=9)
        axes.set_yticks([0, 0.5, 1])
        axes.tick_params(labelsize=8, labelleft=not at % columns, labelbottom=at + columns >= len(lines))
    if not all(point.reliable for line in lines for point in line.points):
        figure.supxlabel("Hollow dots are not reliable", fontsize=9)


def _draw_cameras(axes: Axes, counts: Mapping[date, int], by: Period) -> None:
    starts = date2num(list(counts))
    widths = date2num(list(map(by.after, counts))) - starts
    axes.bar(starts, list(counts.values()), widths, color=parts.BARS, antialiased=False)
    axes.set_ylabel("Cameras")
    axes.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    parts.date_axis(axes, min(counts), max(counts), by)


def _draw_survey(axes: Axes, survey: Survey, colours: Sequence[str]) -> None:
    for number, (place, shares) in enumerate(survey.items()):
        xs, ys = date2num(list(shares)), list(shares.values())
        if len(survey) <= MOST_NAMED_PLACES:
            axes.plot(xs, ys, ".-", color=colours[number], linewidth=1, markersize=4, label=f"Survey: {place}")
        else:
            label = None if number else f"Survey: {len(survey)} places"
            axes.plot(xs, ys, ".-", color=colours[0], linewidth=0.5, markersize=1, alpha=0.35, zorder=1, label=label)
