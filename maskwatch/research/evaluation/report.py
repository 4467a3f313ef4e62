"""`evaluate`: labels and detectors in, one report for each detector out."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import stdev
from typing import Any

import numpy as np

from inference.faces import CLASSES
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import Bools, GroundTruth, Ints
from maskwatch.labels.checks import warn_of_model_labels
from maskwatch.research.evaluation.attributes import by_attribute
from maskwatch.research.evaluation.choices import Table
from maskwatch.research.evaluation.counts import confusion_rows, precision_and_recall, rate_gap, seems_swapped
from maskwatch.research.evaluation.detectors import Advance, DetectorSource, names_of
from maskwatch.research.evaluation.precision import mean
from maskwatch.research.evaluation.scoring import REPORTED_IOUS, Scored
from maskwatch.research.evaluation.sensitivity import sensitivity

logger = logging.getLogger(__name__)

Row = dict[str, Any]


@dataclass(frozen=True)
class Options:
    iou: float = 0.5
    threshold: float | None = None
    """The score from which a box is counted. By default a model's rule decides, or for COCO results the best F1."""
    small: float | None = None

    def __post_init__(self) -> None:
        if not 0.01 <= self.iou <= 1:
            raise InputError(f"the IoU must be from 0.01 to 1, not {self.iou}")
        if not all(0 <= (value or 0) < np.inf for value in (self.threshold, self.small)):
            raise InputError("a threshold and a size must be numbers from 0 up")


@dataclass(frozen=True)
class Evaluation:
    """One detector's tables. Each is computed when it is first asked for."""

    name: str
    scored: Scored
    folds: Ints
    """Each picture's fold; all 0 where there are none."""
    details: Row
    small: float | None

    def rows(self, table: Table) -> list[Row]:
        return [{"model": self.name, **row} for row in getattr(self, table)]

    def as_json(self, tables: Sequence[Table]) -> Row:
        """The summary, which with folds is their mean, and under it the other tables."""
        by_fold = {row.get("fold", "mean"): _nested(row) for row in self.summary}
        report = {"model": self.name, "iou": self.scored.iou, **by_fold.pop("mean")}
        if report.pop("fold", None):
            spread = by_fold.pop("sd")
            report["sd"] = {
                key: value for key, value in spread.items() if key not in ("fold", "pictures", *self.details)
            }
            report["folds"] = list(by_fold.values())
        if Table.iou in tables:
            report["face_ap_at"] = {key.removeprefix("iou_"): ap for key, ap in self.face_aps.items()}
        if Table.rate in tables:
            report["rate"] = self.rate[0]
        listed = (Table.sensitivity, Table.attributes, Table.confusion)
        return report | {table.value: getattr(self, table) for table in listed if table in tables}

    @cached_property
    def summary(self) -> list[Row]:
        scored, faces = self.scored, self.scored.faces()
        rows = []
        for part in self._parts:
            aps = [ranking.within(part).ap() for ranking in scored.classes] or [None] * len(CLASSES)
            rows.append(
                precision_and_recall(self.counts[part])
                | {f"ap_{name}": ap for name, ap in zip(CLASSES, aps, strict=True)}
                | {"map": mean(aps), "map_2": mean(ranking.within(part).ap() for ranking in scored.two_classes)}
                | {"face_ap": faces.within(part).ap()}
            )
        sizes = [*(int(part.sum()) for part in self._parts), len(self.folds), None]
        return [
            {key: row[key] for key in row.keys() & {"fold"}} | {"pictures": size} | self._details(row) | row
            for row, size in zip(_with_spread(rows), sizes, strict=False)
        ]

    def _details(self, row: Row) -> Row:
        return self.details if row.get("fold", "mean") == "mean" else dict.fromkeys(self.details)

    @cached_property
    def iou(self) -> list[Row]:
        rankings = {f"iou_{iou:.2f}": self.scored.faces(iou) for iou in REPORTED_IOUS}
        return _with_spread([{key: each.within(part).ap() for key, each in rankings.items()} for part in self._parts])

    @property
    def face_aps(self) -> Row:
        (row,) = (row for row in self.iou if row.get("fold", "mean") == "mean")
        return {key: ap for key, ap in row.items() if key != "fold"}

    @cached_property
    def sensitivity(self) -> list[Row]:
        return sensitivity(self.scored, self.small)

    @cached_property
    def attributes(self) -> list[Row]:
        return by_attribute(self.scored)

    @cached_property
    def rate(self) -> list[Row]:
        return [rate_gap(self.counts)]

    @cached_property
    def confusion(self) -> list[Row]:
        return confusion_rows(self.counts)

    @cached_property
    def counts(self) -> Ints:
        return self.scored.confusion()

    @cached_property
    def _parts(self) -> list[Bools]:
        return [self.folds == fold for fold in sorted(set(self.folds.tolist()))]


def _with_spread(folds: list[Row]) -> list[Row]:
    if len(folds) == 1:
        return folds
    known = {key: [row[key] for row in folds if row[key] is not None] for key in folds[0]}
    return [
        *({"fold": str(number), **row} for number, row in enumerate(folds, 1)),
        {"fold": "mean"} | {key: mean(values) for key, values in known.items()},
        {"fold": "sd"} | {key: stdev(values) if len(values) > 1 else None for key, values in known.items()},
    ]


def _nested(row: Row) -> Row:
    flat = {f"ap_{name}": name for name in CLASSES}
    rest = {key: value for key, value in row.items() if key not in flat}
    return {"ap": {name: row[key] for key, name in flat.items()}, "map": rest.pop("map"), **rest}


def evaluate(
    images: Sequence[LabelledImage],
    sources: Sequence[DetectorSource],
    options: Options | None = None,
    folds: Sequence[int] = (),
    advance: Advance = lambda _: None,
) -> Iterator[Evaluation]:
    """
    >>> (found,) = evaluate(read_labels(Path("labels.json")), [DetectorSource("results.json", is_model=False)])
    >>> found.as_json(list(Table))["map"]
    """
    options = options or Options()
    warn_of_model_labels(images)
    truth, fold_of = GroundTruth.of(images), np.array(folds or [0] * len(images), np.int64)
    # COCO ranks boxes of equal score by their pictures' ids.
    ids = [image.attributes.get("id") for image in images]
    ties = np.argsort(np.argsort(np.array(ids))) if all(type(n) is int for n in ids) else np.arange(len(images))
    for source in sources:
        source.check(fold_of)
    for name, source in zip(names_of(sources), sources, strict=True):
        run = source.run(images, fold_of, advance)
        scored, threshold = Scored(truth, run.predictions, options.iou, ties), options.threshold
        if threshold is None and not run.counted:
            threshold = scored.best_threshold()
        if threshold is not None:
            scored.count_from(threshold)
        evaluation = Evaluation(name, scored, fold_of, run.costs | {"threshold": threshold}, options.small)
        if seems_swapped(evaluation.counts):
            logger.warning(
                "%s calls most masked faces bare and most bare ones masked: check the classes' numbers", name
            )
        yield evaluation
