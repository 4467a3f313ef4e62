"""Reviews labelled frames many times, with their labels as the answers: python -m benchmarks.review_photos LABELS...

The frames' heads stand for those of a long history, so they are drawn with replacement. `listed` is the rate among the
faces that the model listed, which is all that a review can see, and `alone` is how many heads, drawn at random and
answered without a model's help, would give an interval as narrow as 200 answers do.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from estimation.checks import LISTED, Answer, CheckedHead, Stratum
from estimation.prediction_powered import checked_rate
from inference.detector import Detector
from inference.faces import CANDIDATE_SCORE
from maskwatch.labels import read_labels
from maskwatch.labels.analysis import analyse_labelled
from maskwatch.reports.calibration import check_frame
from tests.reviews import ANSWERS, answers_alone, raw_rate, review

RUNS = 100


def measure(checked: list[CheckedHead], lists_heads: bool) -> str:
    heads = np.zeros((len(ANSWERS), len(LISTED)), int)
    for stratum, _, answer, _ in checked:
        if answer and stratum != Stratum.missed:
            heads[ANSWERS.index(answer if answer in ANSWERS else Answer.facing_away), LISTED.index(stratum)] += 1
    masked, bare = (sum(head.answer == answer for head in checked) for answer in ANSWERS[:2])
    true, listed = masked / (masked + bare), heads[0].sum() / heads[:2].sum()
    random = np.random.default_rng(0)
    found = [checked_rate([replace(review(random, 1000 * heads, 200), lists_heads=lists_heads)]) for _ in range(RUNS)]
    rates, lows, highs = np.array([(each.rate, each.low, each.high) for each in found if each]).T
    covered = (np.mean((lows <= rate) & (rate <= highs)) for rate in (listed, true))
    width = np.mean(highs - lows)
    shares = (true, listed, raw_rate(heads).rate, rates.mean(), width, *covered)
    return "".join(f"{share:10.1%}" for share in shares) + f"{answers_alone(heads, width):7.0f}"


def main(paths: list[str]) -> None:
    print("  labelled    listed       raw   checked     width  c.listed c.labelled alone")
    detector = Detector()
    for path in paths:
        analysed = analyse_labelled(detector, read_labels(Path(path)), CANDIDATE_SCORE)
        heads = [head for image, found in analysed for head in check_frame(found.faces, image.faces, 0.3)]
        print(measure(heads, detector.rule.counts_people), path, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
