"""The reports as figures for a paper. Importing this package loads Matplotlib."""

import io
import threading
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from maskwatch.reports.comparison import Comparison
from maskwatch.reports.differences import DifferenceReport
from maskwatch.reports.effects import EffectReport
from maskwatch.reports.figures.difference import draw_differences
from maskwatch.reports.figures.effect import draw_effect
from maskwatch.reports.figures.profile import draw_profile
from maskwatch.reports.figures.trend import draw_groups, draw_trend
from maskwatch.reports.plot_style import FONTS, STYLE, check_format
from maskwatch.reports.profiles import ProfileReport
from maskwatch.reports.query import Mark
from maskwatch.reports.trends import TrendReport

Drawable = TrendReport | Comparison | DifferenceReport | EffectReport | ProfileReport
# Matplotlib's settings are global, and the dashboard draws from several threads.
_ONE_AT_A_TIME = threading.Lock()


def render(report: Drawable, form: str, marks: Sequence[Mark] = ()) -> bytes:
    """`form` is png, svg or pdf. `marks` go on figures that have dates."""
    installed, saved = {font.name for font in fontManager.ttflist}, io.BytesIO()
    with _ONE_AT_A_TIME, matplotlib.rc_context(STYLE | {"font.family": [name for name in FONTS if name in installed]}):
        figure = Figure(figsize=(9, 5.4), layout="constrained")
        match report:
            case Comparison():
                draw_trend(figure, report.trend, marks, report.survey, report.series)
            case TrendReport():
                (draw_groups if report.group else draw_trend)(figure, report, marks)
            case DifferenceReport():
                draw_differences(figure, report, marks)
            case EffectReport():
                draw_effect(figure, report, marks)
            case ProfileReport():
                draw_profile(figure, report)
        figure.savefig(saved, format=form, dpi=200)
    return saved.getvalue()


def save(report: Drawable, path: Path, marks: Sequence[Mark] = ()) -> None:
    """The file's extension gives its format."""
    check_format(path)
    path.write_bytes(render(report, path.suffix[1:].lower(), marks))
