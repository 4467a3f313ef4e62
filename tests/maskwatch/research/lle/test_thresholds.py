from pathlib import Path

import numpy as np

from inference.rule import Rule
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.boxes import MASK, NO_MASK, GroundTruth, Predictions
from maskwatch.research.lle.thresholds import tune_thresholds


def test_thresholds_keep_their_ratios_and_lie_between_the_faces_and_the_mistakes_or_above():
    boxes = np.array([(x, 0, x + 10, 10) for x in (0, 20, 40)], float)
    faces = LabelledFace(tuple(boxes[0]), "mask"), LabelledFace(tuple(boxes[1]), "no_mask")
    labels = np.array([MASK, NO_MASK, MASK])
    found = Predictions(np.zeros(3, int), boxes, labels, np.array([0.8, 0.8, 0.2]), labels)
    rule = Rule({"mask": 0.2, "no_mask": 0.4, "unsure": 0.9})
    new = tune_thresholds(rule, GroundTruth.of([LabelledImage(Path("a.jpg"), faces)]), found)
    assert new.thresholds == {"mask": 0.3, "no_mask": 0.6, "unsure": 1}
    strict = Rule({"mask": 0.9, "no_mask": 0.95, "unsure": 0.9})
    assert tune_thresholds(strict, GroundTruth.of([LabelledImage(Path("a.jpg"), faces)]), found) == strict
