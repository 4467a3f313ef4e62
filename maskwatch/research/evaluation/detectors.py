"""What is evaluated: a model, which is run here, or a file of results from elsewhere."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from inference.naming import TTA
from maskwatch.errors import InputError
from maskwatch.research.evaluation.boxes import UNCOUNTED, Found, Ints, label_number
from maskwatch.research.evaluation.results import read_results
from maskwatch.research.labels import LabelledImage

FOLD = "{fold}"
LOWEST_SCORE = 0.05
Advance = Callable[[int], None]


@dataclass(frozen=True)
class Run:
    found: Found
    costs: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(("input_px", "model_mb", "ms", "device")))


@dataclass(frozen=True)
class Source:
    given: str | None
    """A file, in which {fold} stands for each fold's number. None is the model of the settings."""
    is_model: bool

    def run(self, images: Sequence[LabelledImage], folds: Ints, advance: Advance) -> Run:
        if FOLD not in (self.given or ""):
            return self._run(self.given, images, np.arange(len(images)), advance)
        if not folds.any():
            raise InputError(f"{self.given} names a fold, but the labels are not a folder from `dataset split`")
        runs = [
            self._run(str(self.given).replace(FOLD, str(fold)), images, np.flatnonzero(folds == fold), advance)
            for fold in np.unique(folds)
        ]
        costs = {name: _typical([run.costs[name] for run in runs]) for name in runs[0].costs}
        return Run(Found.joined([run.found for run in runs]), costs)

    def _run(self, given: str | None, images: Sequence[LabelledImage], chosen: Ints, advance: Advance) -> Run:
        if self.is_model:
            return run_model(given, images, chosen, advance)
        found = read_results(Path(given or ""), images)
        return Run(found.taking(np.isin(found.picture, chosen)) if len(chosen) < len(images) else found)


def _typical(values: list[Any]) -> Any:
    return median(values) if all(isinstance(value, int | float) for value in values) else values[0]


def names_of(sources: Sequence[Source]) -> list[str]:
    """Each file's name without its suffix, or all that was given where two share that."""
    stems = [_stem(source.given) if source.given else "default" for source in sources]
    uses = Counter(stems)
    return [stem if uses[stem] == 1 else source.given or stem for source, stem in zip(sources, stems, strict=True)]


def _stem(given: str) -> str:
    return Path(given.removesuffix(TTA)).stem + TTA * given.endswith(TTA)


def run_model(model: str | None, images: Sequence[LabelledImage], chosen: Ints, advance: Advance) -> Run:
    """Every picture must be read: to leave some out could leave out the hard ones."""
    # Imported here, so that scoring a results file does not wait for ONNX Runtime.
    from inference.pictures import Unreadable
    from maskwatch.detection import analyse_files, open_detector

    paths = [images[number].path for number in chosen]
    if absent := [path for path in paths if not path.is_file()]:
        raise InputError(f"{len(absent)} of {len(paths)} pictures are missing, such as {absent[0]}: give --pictures")
    detector = open_detector(model)
    rows, sides, start = [], [], time.perf_counter()
    for number, (path, analysis) in zip(chosen.tolist(), analyse_files(detector, paths, LOWEST_SCORE), strict=True):
        if isinstance(analysis, Unreadable):
            raise InputError(f"{path}: {analysis.reason}")
        if (size := images[number].size) and size != (analysis.width, analysis.height):
            raise InputError(f"{path} is {analysis.width}x{analysis.height}, but was labelled as {size[0]}x{size[1]}")
        for face in analysis.faces:
            counted_as = face.counted_as and (face.counted_as if detector.model.tells_masks else face.label)
            counted = UNCOUNTED if counted_as is None else label_number(counted_as)
            rows.append((number, label_number(face.label), counted, face.score, *face.box))
        sides.append(detector.input_size or max(analysis.width, analysis.height, detector.rule.min_side))
        advance(1)
    seconds = time.perf_counter() - start
    table = np.array(rows, float).reshape(-1, 8)
    picture, label, counts = table[:, :3].T.astype(np.int64)
    costs = {
        "input_px": round(median(sides)),
        "model_mb": detector.model_bytes / 1e6,
        "ms": 1000 * seconds / len(paths),
        "device": detector.device,
    }
    return Run(Found(picture, table[:, 4:], label, table[:, 3], counts), costs)
