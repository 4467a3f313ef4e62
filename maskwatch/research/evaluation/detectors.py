"""What is evaluated: a model, which is run here, or a file of results from elsewhere."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

import numpy as np

from inference.models.resolver import TTA, resolve
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import Found, Ints
from maskwatch.labels.checks import check_present, check_size
from maskwatch.research.evaluation.results import read_results

if TYPE_CHECKING:
    from inference.detector import Detector
    from inference.pictures import Analysis

FOLD = "{fold}"
LOWEST_SCORE = 0.05
Advance = Callable[[int], None]


@dataclass(frozen=True)
class Run:
    found: Found
    costs: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(("input_px", "model_mb", "ms", "device")))


@dataclass(frozen=True)
class Source:
    given: str
    """A name, in which {fold} stands for each fold's number."""
    is_model: bool

    def parts(self, folds: Ints) -> list[tuple[str, Ints]]:
        """Each model or file, with the pictures that it is scored on."""
        if FOLD not in self.given:
            return [(self.given, np.arange(len(folds)))]
        if not folds.any():
            raise InputError(f"{self.given} names a fold, but the labels are not a folder from `dataset split`")
        return [(self.given.replace(FOLD, str(n)), np.flatnonzero(folds == n)) for n in sorted(set(folds.tolist()))]

    def check(self, folds: Ints) -> None:
        """So that a mistyped last name does not cost the time of all before it."""
        for name, _ in self.parts(folds):
            if self.is_model:
                resolve(name)
            elif not Path(name).is_file():
                raise InputError(f"{name}: no such file")

    def run(self, images: Sequence[LabelledImage], folds: Ints, advance: Advance) -> Run:
        runs = [self._run(name, images, chosen, advance) for name, chosen in self.parts(folds)]
        if len(runs) == 1:
            return runs[0]
        costs = {name: _typical([run.costs[name] for run in runs]) for name in runs[0].costs}
        return Run(Found.joined([run.found for run in runs]), costs)

    def _run(self, given: str, images: Sequence[LabelledImage], chosen: Ints, advance: Advance) -> Run:
        if self.is_model:
            run = run_model(given, [images[number] for number in chosen], advance)
            return Run(replace(run.found, picture=chosen[run.found.picture]), run.costs)
        found = read_results(Path(given), images)
        return Run(found.taking(np.isin(found.picture, chosen)) if len(chosen) < len(images) else found)


def _typical(values: list[Any]) -> Any:
    return median(values) if all(isinstance(value, int | float) for value in values) else values[0]


def names_of(sources: Sequence[Source]) -> list[str]:
    """Each file's name without its suffix, or all that was given where two share that."""
    stems = [_stem(source.given) for source in sources]
    uses = Counter(stems)
    return [stem if uses[stem] == 1 else source.given for source, stem in zip(sources, stems, strict=True)]


def _stem(given: str) -> str:
    return Path(given.removesuffix(TTA)).stem + TTA * given.endswith(TTA)


def analysed(
    detector: "Detector", images: Sequence[LabelledImage], min_score: float | None = None
) -> Iterator[tuple[LabelledImage, "Analysis"]]:
    """Every picture, as it was labelled, or an error."""
    # Imported here, so that scoring a results file does not wait for ONNX Runtime.
    from inference.pictures import Unreadable
    from maskwatch.detection import analyse_files

    check_present(images)
    results = analyse_files(detector, [image.path for image in images], min_score)
    for image, (path, analysis) in zip(images, results, strict=True):
        if isinstance(analysis, Unreadable):
            raise InputError(f"{path}: {analysis.reason}")
        check_size(image, analysis.width, analysis.height)
        yield image, analysis


def run_model(model: str, images: Sequence[LabelledImage], advance: Advance) -> Run:
    from maskwatch.detection import open_detector

    detector = open_detector(model)
    faces, sides, start = [], [], time.perf_counter()
    for _, analysis in analysed(detector, images, LOWEST_SCORE):
        faces.append(analysis.faces)
        sides.append(detector.input_size or max(analysis.width, analysis.height, detector.rule.min_side))
        advance(1)
    costs = {
        "input_px": round(median(sides)),
        "model_mb": detector.model_bytes / 1e6,
        "ms": 1000 * (time.perf_counter() - start) / len(images),
        "device": detector.device,
    }
    return Run(Found.of(faces), costs)
