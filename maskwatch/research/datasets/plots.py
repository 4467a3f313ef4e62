"""A data set in four panels."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from maskwatch.labels.boxes import FACE, NAMES, GroundTruth
from maskwatch.reports.plot_style import COLOURS, GREY, STYLE, check_format
from maskwatch.research.datasets.statistics import Statistics

CLASS_COLOURS = (*COLOURS[:FACE], GREY)
MAX_BARS = 40


def plot_statistics(statistics: Statistics, path: Path, title: str) -> None:
    check_format(path)
    truth = statistics.truth
    kept = ~truth.ignore
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 7), layout="constrained")
        figure.suptitle(f"{title}: {kept.sum():,} faces in {truth.pictures:,} pictures", x=0.01, ha="left")
        (classes, crowds), (places, sizes) = figure.subplots(2, 2)
        counts = np.bincount(truth.label[kept], minlength=len(NAMES))
        shown = len(NAMES) if counts[FACE] else FACE
        classes.bar_label(classes.bar(NAMES[:shown], counts[:shown], color=CLASS_COLOURS), fmt="{:,.0f}")
        classes.set(ylabel="Faces", ylim=(0, 1.1 * counts.max() + 1))
        _draw_crowds(crowds, truth)
        centres = statistics.centres[kept & ~np.isnan(statistics.centres[:, 0])]
        density = places.hist2d(*centres.T, bins=(32, 18), range=((0, 1), (0, 1)), cmap="Blues", vmin=0)[3]
        figure.colorbar(density, label="Faces", ticks=MaxNLocator(5, integer=True))
        places.set(xlabel="Centre, from the left", ylabel="Centre, from the top", ylim=(1, 0))
        _draw_sizes(sizes, truth)
        figure.savefig(path, dpi=200)


def _draw_crowds(axes: Axes, truth: GroundTruth) -> None:
    per_picture = truth.faces_per_picture(~truth.ignore)
    pictures = np.bincount(per_picture.clip(max=MAX_BARS))
    axes.bar(np.arange(len(pictures)), pictures, color=GREY)
    more = f" (the last bar: {MAX_BARS} to {per_picture.max():,})" if per_picture.max() > MAX_BARS else ""
    axes.set(xlabel="Faces in a picture" + more, ylabel="Pictures")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True))


def _draw_sizes(axes: Axes, truth: GroundTruth) -> None:
    sizes, labels = truth.sizes[~truth.ignore].clip(1), truth.label[~truth.ignore]
    edges = np.geomspace(sizes.min(initial=8), sizes.max(initial=64) + 1, 30).tolist()
    for label in np.unique(labels):
        axes.hist(sizes[labels == label], edges, histtype="step", color=CLASS_COLOURS[label], label=NAMES[label])
    axes.set(xscale="log", xlabel="Size in pixels (the root of the box's area)", ylabel="Faces")
    axes.xaxis.set(major_locator=LogLocator(2), major_formatter=StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_locator(MaxNLocator(8, integer=True))
    if len(labels):
        axes.legend()
