"""From the names of labels, models and results to their evaluations, for the commands and for Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from inference.models.sources import SHIPPED_NAME
from maskwatch.errors import InputError
from maskwatch.labels import ClassMap
from maskwatch.research.datasets.folds import assign_folds
from maskwatch.research.datasets.splits import read_folds
from maskwatch.research.evaluation import report
from maskwatch.research.evaluation.choices import Table
from maskwatch.research.evaluation.detectors import FOLD, Advance, DetectorSource

PathLike = str | os.PathLike[str]
Progress = Callable[[str, int], AbstractContextManager[Advance]]


def quiet(description: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _: None)


def evaluate(
    labels: PathLike,
    *,
    model: PathLike | Sequence[PathLike] = (),
    results: PathLike | Sequence[PathLike] = (),
    iou: float = 0.5,
    threshold: float | None = None,
    small: float | None = None,
    folds: int | None = None,
    pictures: PathLike | None = None,
    classes: Mapping[str, str] | None = None,
) -> Any:
    """What `maskwatch evaluate --format json` prints: a dict for one detector, and a list of them for several.

    >>> evaluate("labels.json", model="best.onnx")["map"]
    0.77
    """
    models, files = (
        [os.fspath(name) for name in ([argument] if isinstance(argument, str | os.PathLike) else argument or ())]
        for argument in (model, results)
    )
    options, folder = report.Options(iou, threshold, small), Path(pictures) if pictures else None
    class_map = ClassMap((str(theirs), ours) for theirs, ours in (classes or {}).items())
    return as_json(evaluations(Path(labels), models, files, options, folds, folder, classes=class_map), list(Table))


def evaluations(
    labels: Path,
    models: Sequence[str],
    results: Sequence[str],
    options: report.Options,
    folds: int | None = None,
    pictures: Path | None = None,
    progress: Progress = quiet,
    classes: ClassMap | None = None,
) -> list[report.Evaluation]:
    """With neither models nor results, the model of the settings is run."""
    if not models and not results:
        from scheduler.settings import load_settings

        models = [load_settings().model or SHIPPED_NAME]
    sources = [DetectorSource(file, is_model=False) for file in results] + [
        DetectorSource(name, is_model=True) for name in models
    ]
    images, fold_of = read_folds(labels, pictures, locate=bool(models), classes=classes)
    if folds and fold_of:
        raise InputError(f"{labels} has its own folds: leave out --folds")
    if folds and any(FOLD in source.name for source in sources):  # other folds would test a model on its own training
        raise InputError(f"{FOLD} needs the very folds that were trained on: give the folder from `dataset split`")
    with progress("Pictures", len(images) * len(models)) as advance:
        return list(
            report.evaluate(images, sources, options, assign_folds(images, folds) if folds else fold_of, advance)
        )


def as_json(found: Sequence[report.Evaluation], tables: Sequence[Table]) -> Any:
    reports = [evaluation.as_json(tables) for evaluation in found]
    return reports if len(reports) > 1 else reports[0]
