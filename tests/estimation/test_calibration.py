import numpy as np
import pytest

from estimation import calibration
from estimation.checks import Sample
from estimation.errors import EstimationError
from estimation.intervals import rate_interval, wilson
from tests.reviews import labelled_frame


def calibrate(tallies):
    return calibration.calibrate([Sample([labelled_frame(*tally) for tally in tallies], True, None)])


def frames(random, count, rate=0.5, faces=8, confusion=0.0, lamps=0.0, heads=0.0):
    """Tallies from a detector that finds 35% of masked faces and 45% of bare ones."""
    there = random.poisson(faces * random.exponential(size=count))
    masked = random.binomial(there, rate)
    found = [random.binomial(masked, 0.35), random.binomial(there - masked, 0.45)]
    wrong = [random.binomial(each, confusion) for each in found]
    false = [random.poisson(heads * there), random.poisson(lamps, count)]
    return np.column_stack([masked, there - masked, found[0] - wrong[0], *wrong, found[1] - wrong[1], *false])


def corrected(labelled, seen):
    masked, unmasked = (seen[:, columns].sum(axis=1).reshape(24, -1).sum(axis=1) for columns in ([2, 4, 6], [3, 5, 7]))
    raw = rate_interval(masked.tolist(), unmasked.tolist())
    found = calibrate(labelled.tolist())
    return raw, found.correct(raw, len(seen) / int(masked.sum() + unmasked.sum()))


def test_unequal_recall_is_corrected():
    random = np.random.default_rng(0)
    raw, found = corrected(frames(random, 3000), frames(random, 24_000))
    assert raw.rate == pytest.approx(0.4375, abs=0.005)
    assert found.rate == pytest.approx(0.5, abs=0.01)
    assert found.low < 0.5 < found.high and found.high - found.low > raw.high - raw.low


def test_carries_over_to_a_quieter_camera_with_another_rate():
    random, errors = np.random.default_rng(1), {"confusion": 0.1, "lamps": 0.3, "heads": 0.05}
    raw, found = corrected(frames(random, 4000, **errors), frames(random, 48_000, rate=0.8, faces=2, **errors))
    assert raw.rate < 0.6
    assert found.rate == pytest.approx(0.8, abs=0.04)


def test_interval_includes_the_calibrations_own_error():
    random, errors = np.random.default_rng(2), {"confusion": 0.05, "lamps": 0.1, "heads": 0.02}
    found = [corrected(frames(random, 100, **errors), frames(random, 960, **errors))[1] for _ in range(600)]
    covered = np.mean([each.low <= 0.5 <= each.high for each in found])
    assert 0.93 <= covered <= 0.97


def test_a_perfect_detector_changes_nothing_but_the_width():
    raw = wilson(0.7, 500)
    found = calibrate([(2, 1, 2, 0, 0, 1)] * 20).correct(raw, 1 / 3)
    assert found.rate == pytest.approx(0.7)
    assert found.low < raw.low and found.high > raw.high


def test_sightings_that_false_faces_explain_get_no_rate():
    found = calibrate([(2, 1, 2, 0, 0, 1, 0, 1)] * 20)
    assert found.correct(wilson(0.1, 100), frames_per_sighting=2) is None


def test_a_rate_that_the_detector_cannot_give_is_not_reliable():
    found = calibrate([(10, 10, 8, 2, 2, 8)] * 100).correct(wilson(0.99, 5000), 0.1)
    assert (found.rate, found.high, found.reliable) == (1, 1, False)
    assert found.low < 1


@pytest.mark.parametrize(
    ("tallies", "message"),
    [
        ([], "or 10 labelled frames"),
        ([(5, 0, 5)] * 50, "50 frames, with 250 and 0"),
        ([(2, 2, 0, 2, 2, 0)] * 50, "does not clearly tell"),
    ],
)
def test_labels_that_cannot_calibrate_are_refused(tallies, message):
    with pytest.raises(EstimationError, match=message):
        calibrate(tallies)
