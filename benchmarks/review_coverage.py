"""Simulates reviews, and measures the corrected rates against the truth: python -m benchmarks.review_coverage [RUNS]

`alone` is how many heads, drawn at random and answered without a model's help, would give an interval as narrow. The
later day has 2,000 faces and a rate 30 points away from that of the reviewed frames.
"""

import sys
from contextlib import suppress

import numpy as np

from estimation.calibration import calibrate
from estimation.errors import EstimationError
from tests.reviews import DISTANT, GOOD, POOR, answers_alone, raw_rate, review

CAMERAS = {"good": GOOD, "14 px": DISTANT, "poor": POOR}


def measure(name: str, rate: float, answers: int, runs: int) -> str:
    random, camera, later = np.random.default_rng(0), CAMERAS[name], rate + (0.3 if rate <= 0.5 else -0.3)
    results = []
    for _ in range(runs):
        heads, day = camera.heads(random, rate, 100_000), camera.heads(random, later, 2_000)
        with suppress(EstimationError):
            calibration = calibrate([review(random, heads, answers)])
            found, then = (calibration.correct(raw_rate(each), 0) for each in (heads, day))
            if found and then:
                errors = raw_rate(heads).rate - rate, found.rate - rate, (found.rate - rate) ** 2
                covered = found.low <= rate <= found.high, then.low <= later <= then.high
                results.append((*errors, *covered, found.high - found.low))
    raw, bias, square, covered_now, covered_later, width = np.mean(results, axis=0) if results else [np.nan] * 6
    alone = answers_alone(heads, width)
    return (
        f"{name:7}{rate:5.0%}{answers:8}{len(results) / runs:10.0%}{100 * raw:9.1f}{100 * bias:6.1f}"
        f"{100 * square**0.5:6.1f}{covered_now:8.1%}{covered_later:8.1%}{100 * width:6.1f}{alone:6.0f}"
    )


def main(runs: int) -> None:
    print("camera  rate answers corrected raw bias  bias  RMSE covered   later width alone")
    for name in CAMERAS:
        for rate, answers in ((0.5, 60), (0.5, 200), (0.1, 200), (0.85, 200)):
            print(measure(name, rate, answers, runs), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
