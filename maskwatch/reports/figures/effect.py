"""An effect: both regions' daily rates around the date, and the gap between them."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from maskwatch.reports.effect_notes import points
from maskwatch.reports.effects import CONTROL, GAP, REGION, EffectReport
from maskwatch.reports.figures import parts
from maskwatch.reports.lines import Line, runs
from maskwatch.reports.plot_style import COLOURS, GREY
from maskwatch.reports.query import Mark, Period

GAP_COLOUR = "#374151"


def draw_effect(figure: Figure, report: EffectReport, marks: Sequence[Mark]) -> None:
    (row,), days, question = report.rows, list(report.daily.rows), report.question
    figure.set_size_inches(9, 6.4 if row["control"] else 5.4)
    every_axes = list(figure.subplots(2, sharex=True, height_ratios=(2, 1))) if row["control"] else [figure.subplots()]
    rates = every_axes[0]
    parts.draw_line(rates, Line(row["region"], runs(days, Period.day, REGION)), COLOURS[0])
    _draw_means(rates, report, row["before_rate"], row["after_rate"], COLOURS[0])
    if row["control"]:
        parts.draw_line(rates, Line(f"{row['control']} (control)", runs(days, Period.day, CONTROL)), COLOURS[1])
        _draw_means(rates, report, row["control_before_rate"], row["control_after_rate"], COLOURS[1])
        _draw_gap(every_axes[1], report, row)
    parts.rate_axis(rates, f"Faces with a mask, {row['series']}\n(band: 95% interval)")
    parts.date_axis(every_axes[-1], days[0]["day"], days[-1]["day"], Period.day)
    edge = date2num(question.day) - 0.5
    for axes in every_axes:
        axes.axvline(edge, color="black", linewidth=1, label=f"{question.day.day} {question.day:%B %Y}")
        if question.skip:
            axes.axvspan(edge - question.skip, edge + question.skip, color=GREY, alpha=0.12, lw=0, label="Left out")
    parts.draw_marks(rates, marks)
    name = "Difference in differences" if row["control"] else "Change"
    flag = f"; not reliable: {row['why_unreliable']}" if row["why_unreliable"] else ""
    rates.set_title(f"{name}: {points(row, 'change')}{flag}", loc="left", fontsize=10)
    parts.add_title(figure, report.title)
    parts.add_legend(figure, *every_axes)


def _draw_gap(axes: Axes, report: EffectReport, row: dict[str, Any]) -> None:
    # The regions' own lines show which days are not reliable.
    days = [day | {"reliable": True} for day in report.daily.rows]
    parts.draw_line(axes, Line("Gap", runs(days, Period.day, (*GAP, "reliable"))), GAP_COLOUR)
    gaps = (row[f"{when}_rate"] - row[f"control_{when}_rate"] for when in ("before", "after"))
    _draw_means(axes, report, next(gaps), next(gaps), GAP_COLOUR)
    parts.points_axis(axes, "Gap, in points")


def _draw_means(axes: Axes, report: EffectReport, before: float, after: float, colour: str) -> None:
    used = date2num([day["day"] for day in report.daily.rows if day["used"]])
    is_after = used >= date2num(report.question.day)
    for mean, days in ((before, used[~is_after]), (after, used[is_after])):
        axes.plot([days[0], days[-1]], [mean, mean], "--", color=colour, linewidth=1, label="Mean before and after")
