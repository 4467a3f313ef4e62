"""What is evaluated: a model, which is run here, or a file of results from elsewhere."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from inference.models.resolver import TTA, resolve
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import Ints, Predictions
from maskwatch.research.evaluation.results import read_results

FOLD = "{fold}"
LOWEST_SCORE = 0.05
Advance = Callable[[int], None]


@dataclass(frozen=True)
class DetectorRun:
    predictions: Predictions
    counted: bool
    """Whether a model's rule has decided which boxes count. COCO results leave that open."""
    costs: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(("input_px", "model_mb", "ms", "device")))


@dataclass(frozen=True)
class DetectorSource:
    name: str
    """A name, in which {fold} stands for each fold's number."""
    is_model: bool

    def parts(self, folds: Ints) -> list[tuple[str, Ints]]:
        """Each model or file, with the pictures that it is scored on."""
        if FOLD not in self.name:
            return [(self.name, np.arange(len(folds)))]
        if not folds.any():
            raise InputError(f"{self.name} names a fold, but the labels are not a folder from `dataset split`")
        return [(self.name.replace(FOLD, str(n)), np.flatnonzero(folds == n)) for n in sorted(set(folds.tolist()))]

    def check(self, folds: Ints) -> None:
        """Fails at once for a mistyped name, before the detectors ahead of it have been run."""
        for name, _ in self.parts(folds):
            if self.is_model:
                resolve(name)
            elif not Path(name).is_file():
                raise InputError(f"{name}: no such file")

    def run(self, images: Sequence[LabelledImage], folds: Ints, advance: Advance) -> DetectorRun:
        runs = [self._run(name, images, chosen, advance) for name, chosen in self.parts(folds)]
        if len(runs) == 1:
            return runs[0]
        costs = {name: _median_or_first([run.costs[name] for run in runs]) for name in runs[0].costs}
        return DetectorRun(
            Predictions.concatenate([run.predictions for run in runs]), all(run.counted for run in runs), costs
        )

    def _run(self, name: str, images: Sequence[LabelledImage], chosen: Ints, advance: Advance) -> DetectorRun:
        if self.is_model:
            run = run_model(name, [images[number] for number in chosen], advance)
            return replace(run, predictions=replace(run.predictions, picture=chosen[run.predictions.picture]))
        return DetectorRun(*read_results(Path(name), images, chosen))


def _median_or_first(values: list[Any]) -> Any:
    return median(values) if all(isinstance(value, int | float) for value in values) else values[0]


def names_of(sources: Sequence[DetectorSource]) -> list[str]:
    """Each file's name without its suffix, or its whole name where two would share that."""
    stems = [_stem(source.name) for source in sources]
    uses = Counter(stems)
    return [stem if uses[stem] == 1 else source.name for source, stem in zip(sources, stems, strict=True)]


def _stem(name: str) -> str:
    return Path(name.removesuffix(TTA)).stem + TTA * name.endswith(TTA)


def run_model(model: str, images: Sequence[LabelledImage], advance: Advance) -> DetectorRun:
    # Imported here, so that scoring a results file does not wait for ONNX Runtime.
    from maskwatch.detection import open_detector
    from maskwatch.labels.analysis import analyse_labelled

    detector = open_detector(model)
    faces, sides, start = [], [], time.perf_counter()
    for _, analysis in analyse_labelled(detector, images, LOWEST_SCORE):
        faces.append(analysis.faces)
        sides.append(detector.input_size or max(analysis.width, analysis.height, detector.rule.min_side))
        advance(1)
    costs = {
        "input_px": round(median(sides)),
        "model_mb": detector.model_bytes / 1e6,
        "ms": 1000 * (time.perf_counter() - start) / len(images),
        "device": detector.device,
    }
    return DetectorRun(Predictions.of(faces), True, costs)
