"""Counting thresholds for a new stage's scores."""

from dataclasses import replace

import numpy as np

from inference.detections import LOWEST_SCORE
from inference.faces import CLASSES
from inference.rule import Rule
from maskwatch.labels.boxes import GroundTruth, Predictions
from maskwatch.research.evaluation.scoring import Scored

IOU = 0.3


def tune_thresholds(rule: Rule, truth: GroundTruth, found: Predictions) -> Rule:
    """Raises the thresholds by the factor with the best F1. Their ratios stay, since those balance the classes.

    They are never lowered. Labelled photos hold fewer look-alikes than a street, where those then count as bare faces.
    """
    # A face without a class is counted by the threshold of unsure.
    old = np.array([max(rule.thresholds[name], LOWEST_SCORE) for name in (*CLASSES, "unsure")])
    factors = found.score / old[found.label]
    best = Scored(truth, replace(found, score=factors), IOU).best_threshold()
    # Halfway to the next box, or faces a little weaker than the weakest seen here would be lost.
    factor = max((best + factors[factors < best].max(initial=0)) / 2, 1)
    new = (old * factor).clip(LOWEST_SCORE, 1).round(3).tolist()
    return replace(rule, thresholds=dict(zip(CLASSES, new, strict=False)))
