"""Regions' trends, above their differences from one region."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from maskwatch.reports.differences import DifferenceReport
from maskwatch.reports.figures import parts
from maskwatch.reports.figures.trend import draw_groups
from maskwatch.reports.lines import LABELS
from maskwatch.reports.plot_style import COLOURS
from maskwatch.reports.query import Mark


def draw_differences(figure: Figure, report: DifferenceReport, marks: Sequence[Mark]) -> None:
    """With more regions than colours, or with no difference to show, it is the figure of the grouped trend."""
    lines = report.rate_lines
    if len(lines) > len(COLOURS) or not any(line.runs for line in report.difference_lines):
        return draw_groups(figure, report.trend, marks)
    figure.set_size_inches(9, 6.4)
    rates, gaps = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    for axes, drawn in ((rates, lines), (gaps, report.difference_lines)):
        for line, colour in zip(drawn, COLOURS, strict=False):
            parts.draw_line(axes, line, colour)
        parts.shade_partial(axes, report.trend.rows, report.trend.by)
    parts.rate_axis(rates, f"Faces with a mask, {LABELS[lines[0].series].lower()}\n(band: 95% interval)")
    parts.points_axis(gaps, "Difference, in points")
    gaps.axhline(0, color="black", linewidth=0.8)
    starts = [point.start for line in lines for point in line.points]
    parts.date_axis(gaps, min(starts), max(starts), report.trend.by)
    parts.draw_marks(rates, marks)
    parts.add_title(figure, report.title)
    return parts.add_legend(figure, rates)
