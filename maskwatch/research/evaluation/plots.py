"""An evaluation's figures, with one line or one panel for each detector."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, product
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from inference.faces import CLASSES
from maskwatch.reports.plot_style import COLOURS, GREY, STYLE, check_format
from maskwatch.research.evaluation.report import Evaluation
from maskwatch.research.evaluation.scoring import REPORTED_IOUS

Evaluations = Sequence[Evaluation]


def plot_evaluations(evaluations: Evaluations, path: Path) -> list[Path]:
    """Each figure goes to `path` with its own name added: scores.png gives scores-precision.png and so on."""
    check_format(path)
    figures: dict[str, Callable[[Figure, Evaluations], None]] = {
        "precision": _draw_precision,
        "iou": _draw_ious,
        "sensitivity": _draw_sensitivity,
        "confusion": _draw_confusion,
    }
    if evaluations[0].attributes:
        figures["attributes"] = _draw_attributes
    path.parent.mkdir(parents=True, exist_ok=True)
    written = [path.with_stem(f"{path.stem}-{name}") for name in figures]
    with matplotlib.rc_context(STYLE):
        for target, draw in zip(written, figures.values(), strict=True):
            figure = Figure(figsize=(9, 5), layout="constrained")
            draw(figure, evaluations)
            figure.savefig(target, dpi=200)
    return written


def _styled(evaluations: Evaluations) -> Iterator[tuple[Evaluation, dict[str, Any]]]:
    styles = cycle(product((("-", "o"), ("--", "s"), (":", "^")), COLOURS))
    for evaluation, ((line, marker), colour) in zip(evaluations, styles, strict=False):
        yield evaluation, {"color": colour, "linestyle": line, "marker": marker, "markersize": 5, "clip_on": False}


def _legend(figure: Figure, evaluations: Evaluations) -> None:
    lines = [figure.axes[0].plot([], [], **style)[0] for _, style in _styled(evaluations)]
    for line in lines:
        line.set_in_layout(False)
    figure.legend(lines, [evaluation.name for evaluation in evaluations], loc="outside lower center", ncols=4)


def _draw_precision(figure: Figure, evaluations: Evaluations) -> None:
    figure.set_size_inches(12, 4.2)
    panels = figure.subplots(1, len(CLASSES) + 1, sharey=True)
    for evaluation, style in _styled(evaluations):
        for axes, ranking in zip(panels, [evaluation.scored.faces(), *evaluation.scored.classes], strict=False):
            axes.plot(*ranking.curve(), color=style["color"], linestyle=style["linestyle"], linewidth=1.3)
    truth = evaluations[0].scored.truth
    counts = np.bincount(truth.label[~truth.ignore], minlength=len(CLASSES))
    for axes, name, faces in zip(panels, ("any face", *CLASSES), (counts.sum(), *counts), strict=False):
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall")
        axes.set_title(f"{name} ({faces:,} labelled)", loc="left")
        axes.grid()
    panels[0].set_ylabel(f"Precision at IoU {evaluations[0].scored.iou:g}")
    _legend(figure, evaluations)


def _draw_ious(figure: Figure, evaluations: Evaluations) -> None:
    axes = figure.subplots()
    for evaluation, style in _styled(evaluations):
        axes.plot(REPORTED_IOUS, np.array(list(evaluation.face_aps.values()), float), **style)
    axes.set(xticks=REPORTED_IOUS, ylim=(0, 1), xlabel="IoU", ylabel="Face AP")
    axes.grid()
    _legend(figure, evaluations)


def _draw_sensitivity(figure: Figure, evaluations: Evaluations) -> None:
    figure.set_size_inches(10, 1.4 + 0.4 * len(evaluations))
    for test, axes in enumerate(figure.subplots(1, 2, sharex=True, sharey=True)):
        for place, (evaluation, style) in enumerate(_styled(evaluations)):
            row = evaluation.sensitivity[test]
            axes.plot(np.array([row["low"], row["high"]], float), [place, place], color=style["color"])
            axes.plot(np.array([row["difference"]], float), [place], **style)
        axes.axvline(0, color=GREY, linewidth=1)
        axes.set_title(f"AP ({row['first']}) - AP ({row['second']})", loc="left")
        axes.set(xlabel="Difference in AP (line: 95% bootstrap interval)", ylim=(len(evaluations) - 0.5, -0.5))
        axes.set_yticks(range(len(evaluations)), [evaluation.name for evaluation in evaluations])
        axes.grid(axis="x")


def _draw_attributes(figure: Figure, evaluations: Evaluations) -> None:
    axes = figure.subplots()
    names = [f"{row['attribute']}: {row['value']} ({row['faces']:,})" for row in evaluations[0].attributes]
    for evaluation, style in _styled(evaluations):
        aps = np.array([row["ap"] for row in evaluation.attributes], float)
        axes.plot(aps, range(len(names)), style["marker"], color=style["color"], clip_on=False)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Face AP (in brackets: labelled faces)")
    axes.grid()
    _legend(figure, evaluations)


def _draw_confusion(figure: Figure, evaluations: Evaluations) -> None:
    across = min(len(evaluations), 3)
    down = -(-len(evaluations) // across)
    figure.set_size_inches(4.8 * across, 3.6 * down)
    for place, evaluation in enumerate(evaluations, 1):
        axes, rows = figure.add_subplot(down, across, place), evaluation.confusion
        classes = [f"as_{name}" for name in CLASSES] if evaluation.scored.tells_classes else []
        columns = [*classes, *["as_face"][: not classes or any(row["as_face"] for row in rows)], "missed"]
        counts = np.array([[row[column] or 0 for column in columns] for row in rows])
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (y, x), count in np.ndenumerate(counts):
            if rows[y][columns[x]] is not None:
                axes.text(
                    x, y, f"{count:,}", ha="center", va="center", color="white" if shares[y, x] > 0.6 else "black"
                )
        axes.set_xticks(range(len(columns)), [column.removeprefix("as_") for column in columns])
        axes.set_yticks(range(len(rows)), [row["labelled"] for row in rows])
        axes.set(xlabel="Counted as", ylabel="Labelled as")
        axes.set_title(evaluation.name, loc="left")
