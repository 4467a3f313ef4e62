"""Several models on the same labels, with intervals, and each one's difference from the first on the same resamples."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from maskwatch.labels.boxes import Floats
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.precision import Ranking, mean
from maskwatch.research.evaluation.report import Evaluation

MODELS = ("lle.maskwatch", "no-embedding.maskwatch", "proposals.maskwatch")
"""What `lle train` writes."""
COLUMNS = ("measure", "model", "value", "low", "high", "difference", "difference_low", "difference_high", "verdict")


def compare(evaluations: Sequence[Evaluation]) -> Iterator[dict[str, Any]]:
    """A row for each measure and model. A model that tells no classes has face AP alone."""
    weights = bootstrap.resample(evaluations[0].scored.truth.pictures)
    enough = weights.shape[1] >= bootstrap.FEWEST_PICTURES

    def measured(rankings: Sequence[Ranking]) -> tuple[float, Floats] | None:
        if (value := mean(ranking.ap() for ranking in rankings)) is None:
            return None
        draws = np.mean([ranking.resampled(weights) for ranking in rankings if ranking.faces.any()], axis=0)
        return value, draws if enough else np.full_like(draws, np.nan)

    measures = {
        "face_ap": [measured([each.scored.faces()]) for each in evaluations],
        "map_2": [measured(each.scored.two_classes) for each in evaluations],
    }
    for measure, results in measures.items():
        first = results[0]
        for evaluation, result in zip(evaluations, results, strict=True):
            if result is None:
                continue
            cells: list[Any] = [measure, evaluation.name, result[0], *bootstrap.interval(result[1])]
            if first is not None and result is not first:
                low, high = bootstrap.interval(result[1] - first[1])
                cells += [result[0] - first[0], low, high, bootstrap.verdict(low, high)]
            yield dict.fromkeys(COLUMNS) | dict(zip(COLUMNS, cells, strict=False))
