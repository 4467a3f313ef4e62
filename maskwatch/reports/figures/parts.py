"""Lines, axes and labels that the figures share."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, DayLocator, MonthLocator, date2num, num2date
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from maskwatch.reports.lines import Line
from maskwatch.reports.plot_style import GREY
from maskwatch.reports.query import Mark, Period

NO_SIGHTINGS = "there are no sightings to plot"
LONGEST_LABEL = 40
BARS = "#c4cad4"
MARK_LEVELS = 3
# Matplotlib hides a label that starts with an underscore, as a user's name for a region may.
SHOWN = " "


def draw_line(axes: Axes, line: Line, colour: str, *, faint: bool = False) -> None:
    """With its interval as a band, and hollow dots where it is not reliable. A faint line has neither."""
    for number, run in enumerate(line.runs):
        starts, rates, lows, highs, *_ = zip(*run, strict=True)
        xs = date2num(starts)
        style = ("--" if faint else "-") + "." * (len(run) == 1)
        axes.plot(
            xs,
            rates,
            style,
            color=colour,
            linewidth=1 if faint else 1.8,
            label=None if number else f"{SHOWN}{line.label}",
        )
        if faint:
            continue
        if len(run) == 1:
            axes.vlines(xs, lows, highs, color=colour, alpha=0.3, linewidth=4)
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.18, linewidth=0)
    if not faint and (unreliable := [point for point in line.points if not point.reliable]):
        hollow_dots(axes, date2num([point.start for point in unreliable]), [point.rate for point in unreliable], colour)


def shade_partial(axes: Axes, rows: Iterable[Mapping[str, Any]], by: Period) -> None:
    """Shades the periods of a trend that the dates cut, or that were not watched throughout."""
    for start in sorted({row[by] for row in rows if row["partial"]}):
        middle, half = date2num(start), (date2num(by.after(start)) - date2num(start)) / 2
        axes.axvspan(middle - half, middle + half, color=GREY, alpha=0.12, linewidth=0, label=f"Partial {by}")


def hollow_dots(axes: Axes, xs: Any, ys: Any, colour: str) -> None:
    axes.plot(xs, ys, "o", color=colour, markerfacecolor="white", markersize=4, clip_on=False, label="Not reliable")


def rate_axis(axes: Axes, label: str = "Faces with a mask (band: 95% interval)") -> None:
    axes.set(ylim=(0, 1), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")


def points_axis(axes: Axes, label: str) -> None:
    """For differences between rates."""
    axes.yaxis.set_major_formatter(FuncFormatter(lambda gap, _: f"{100 * gap:+.3g}" if abs(gap) > 1e-9 else "0"))
    axes.set_ylabel(label)
    axes.grid(axis="y")


def date_axis(axes: Axes, first: date, last: date, by: Period, most_ticks: int = 8) -> None:
    """From the period that starts at `first` to the one that starts at `last`.

    Each tick names its own month. Matplotlib's concise labels give only the last tick's, in a corner of the axis.
    """
    start, end = date2num([first, last])
    half = (date2num(by.after(first)) - start) / 2
    axes.set_xlim(start - half, end + half)
    locator: Any = AutoDateLocator(minticks=(most_ticks + 1) // 3, maxticks=most_ticks)
    if by is Period.month and end - start < 31 * most_ticks:
        locator = MonthLocator()
    elif by is not Period.hour and end - start < most_ticks:
        locator = DayLocator()
    axes.xaxis.set_major_locator(locator)
    ticks = [tick for tick in axes.get_xticks() if start - half <= tick <= end + half]
    axes.set_xticks(ticks, tick_labels([num2date(tick) for tick in ticks], by))
    axes.set_xlabel("UTC" if by is Period.hour else "")


def tick_labels(ticks: Sequence[datetime], by: Period) -> list[str]:
    """The second line, a year or an hour's day, is shown where it changes."""
    if any(tick.hour or tick.minute for tick in ticks):
        lines = [(f"{tick:%H:%M}", f"{tick.day} {tick:%b %Y}") for tick in ticks]
    elif all(tick.day == 1 for tick in ticks) and (len(ticks) > 1 or by is Period.month):
        lines = [(f"{tick:%b}", f"{tick:%Y}") for tick in ticks]
    else:
        lines = [(f"{tick.day} {tick:%b}", f"{tick:%Y}") for tick in ticks]
    return [top if at and under == lines[at - 1][1] else f"{top}\n{under}" for at, (top, under) in enumerate(lines)]


def draw_marks(axes: Axes, marks: Sequence[Mark], *, labelled: bool = True) -> None:
    """Call it once the dates of the axis are set: marks beyond them are left out."""
    left, right = axes.get_xlim()
    shown = sorted((x, mark.label) for mark in marks if left <= (x := date2num(mark.day)) <= right)
    for number, (x, label) in enumerate(shown):
        axes.axvline(x, color=GREY, linewidth=1, linestyle=":")
        if labelled:
            side = -1 if x > left + 0.75 * (right - left) else 1
            # Neighbours stand at different heights, so that their labels do not overlap.
            place: Any = {"xytext": (4 * side, -3 - 13 * (number % MARK_LEVELS)), "textcoords": "offset points"}
            place |= {"xycoords": ("data", "axes fraction"), "ha": "left" if side > 0 else "right", "va": "top"}
            axes.annotate(label, (x, 1), fontsize=9, bbox={"color": "white", "alpha": 0.8, "pad": 1}, **place)


def add_title(figure: Figure, title: str) -> None:
    figure.suptitle(fill(title, 85), x=0.01, ha="left")


def add_legend(figure: Figure, *every_axes: Axes) -> None:
    """One entry for each label."""
    entries = {
        label: handle for axes in every_axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    order = sorted(entries, key=lambda label: label == "Not reliable")
    labels = [label if len(label) <= LONGEST_LABEL else f"{label[:LONGEST_LABEL]}…" for label in map(str.strip, order)]
    if entries:
        figure.legend([entries[label] for label in order], labels, loc="outside lower center", ncols=3)
