"""The trend as a figure for a paper: PNG, SVG or PDF."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator, PercentFormatter

from maskwatch.errors import InputError
from maskwatch.reports.lines import Line, camera_counts, trend_lines
from maskwatch.reports.query import Period, Series
from maskwatch.reports.scope import Report
from maskwatch.reports.surveys import Survey

FORMATS = (".png", ".svg", ".pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#6b7280"
MOST_NAMED_PLACES = 4
# Matplotlib's own, then those that Linux, macOS and Windows have for the letters that it lacks.
FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic")
STYLE: Any = {
    "text.parse_math": False,  # a $ in a name is a $
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a plot's name must end in {', '.join(FORMATS)}")


def plot_trend(
    report: Report, by: Period, path: Path, title: str, survey: Survey | None = None, only: Series | None = None
) -> None:
    """`survey` is drawn beside the trend; `only` leaves out the other series."""
    check_format(path)
    lines = [line for line in trend_lines(report, by) if only in (None, line.series)]
    if not lines:
        raise InputError("there are no sightings to plot")
    installed = {font.name for font in fontManager.ttflist}
    with matplotlib.rc_context(STYLE | {"font.family": [name for name in FONTS if name in installed]}):
        figure = Figure(figsize=(9, 5.4), layout="constrained")
        rates, cameras = figure.subplots(2, sharex=True, height_ratios=(6, 1))
        colours = cycle(COLOURS)
        bold = [line for line in lines if line.series is not Series.pooled or len(lines) == 1]
        for line in lines:
            _draw(rates, line, next(colours) if line in bold else GREY, faint=line not in bold)
        _draw_cameras(cameras, camera_counts(report, by), by)
        _draw_survey(rates, survey or {}, [next(colours) for _ in range(MOST_NAMED_PLACES)])
        if not all(point.reliable for line in bold for point in line.points):
            rates.plot([], [], "o", color=GREY, markerfacecolor="white", markersize=4, label="Not reliable")
        rates.set(ylim=(0, 1), ylabel="Faces with a mask (band: 95% interval)")
        rates.set_title(title, loc="left")
        rates.yaxis.set_major_formatter(PercentFormatter(1))
        rates.grid(axis="y")
        figure.legend(*rates.get_legend_handles_labels(), loc="outside lower center", ncols=3)
        figure.savefig(path, dpi=200)


def _draw(axes: Axes, line: Line, colour: str, *, faint: bool) -> None:
    for number, run in enumerate(line.runs):
        starts, rates, lows, highs, _ = zip(*run, strict=True)
        xs = date2num(starts)
        style = ("--" if faint else "-") + "." * (len(run) == 1)
        axes.plot(xs, rates, style, color=colour, linewidth=1 if faint else 1.8, label=None if number else line.label)
        if faint:
            continue
        if len(run) == 1:
            axes.vlines(xs, lows, highs, color=colour, alpha=0.3, linewidth=4)
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.18, linewidth=0)
    if not faint and (doubtful := [point for point in line.points if not point.reliable]):
        xs, ys = date2num([point.start for point in doubtful]), [point.rate for point in doubtful]
        axes.plot(xs, ys, "o", color=colour, markerfacecolor="white", markersize=4, clip_on=False)


def _draw_cameras(axes: Axes, counts: Mapping[date, int], by: Period) -> None:
    starts = date2num(list(counts))
    widths = date2num(list(map(by.after, counts))) - starts
    axes.bar(starts, list(counts.values()), widths, color="#c4cad4", antialiased=False)
    axes.set_ylabel("Cameras")
    axes.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    locator = AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.set_xlabel("UTC" if by is Period.hour else "")
    axes.set_xlim(starts[0] - widths[0] / 2, starts[-1] + widths[-1] / 2)


def _draw_survey(axes: Axes, survey: Survey, colours: Sequence[str]) -> None:
    for number, (place, shares) in enumerate(survey.items()):
        xs, ys = date2num(list(shares)), list(shares.values())
        if len(survey) <= MOST_NAMED_PLACES:
            axes.plot(xs, ys, ".-", color=colours[number], linewidth=1, markersize=4, label=f"Survey: {place}")
        else:
            label = None if number else f"Survey: {len(survey)} places"
            axes.plot(xs, ys, ".-", color=colours[0], linewidth=0.5, markersize=1, alpha=0.35, zorder=1, label=label)
