import sys
import warnings
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pytest
from statsmodels.stats import inter_rater

from estimation.agreement import cohens_kappa
from estimation.allocation import next_camera, next_strata
from estimation.calibration import calibrate
from estimation.checks import IN_RATE, READABLE, Answer, CheckedHead, Population, Sample, Stratum
from estimation.intervals import wilson
from estimation.prediction_powered import checked_rate
from estimation.validation import findings
from tests.reviews import DISTANT, GOOD, POOR, answers_alone, labelled_frame, raw_rate, review


def answered(population, **by_stratum):
    """`by_stratum` gives how often each answer was given."""
    units = [
        [CheckedHead(Stratum(stratum), stratum, Answer(answer))]
        for stratum, answers in by_stratum.items()
        for answer in Counter(answers).elements()
    ]
    return Sample(units, False, Population(100, {Stratum(name): size for name, size in population.items()}))


@pytest.fixture
def ppi_py(monkeypatch):
    """Its means need neither numba nor scikit-learn, which are large and hold NumPy back, so it is installed bare."""
    for name in ("numba", "sklearn", "sklearn.isotonic", "sklearn.linear_model"):
        monkeypatch.setitem(sys.modules, name, Mock(njit=lambda function: function))
    with warnings.catch_warnings():  # Importing it turns all warnings off.
        return pytest.importorskip("ppi_py", reason="needs `pip install --no-deps ppi-python`")


@pytest.mark.parametrize("share_called_masked", [None, 0.8], ids=["equal probabilities", "unequal probabilities"])
def test_the_estimate_and_its_interval_are_those_of_ppi_python(ppi_py, share_called_masked):
    random, count = np.random.default_rng(0), 2000
    unlabelled = (random.random(500_000) < 0.55).astype(float)
    share, drawn_share = unlabelled.mean(), share_called_masked or unlabelled.mean()
    predicted = (random.random(count) < drawn_share).astype(float)
    true = (random.random(count) < np.where(predicted, 0.85, 0.07)).astype(float)
    weights = np.where(predicted, share / drawn_share, (1 - share) / (1 - drawn_share))
    heads = [
        (IN_RATE[1 - int(said)], READABLE[1 - int(is_masked)]) for said, is_masked in zip(predicted, true, strict=True)
    ]
    population = Population(1, {Stratum.mask: int(unlabelled.sum()), Stratum.no_mask: int((1 - unlabelled).sum())})
    sample = Sample([[CheckedHead(stratum, stratum, answer)] for stratum, answer in heads], False, population)

    # With unequal probabilities, ppi-python's own tuning does not find the best multiple, so it is given the slope.
    slope = true[predicted == 1].mean() - true[predicted == 0].mean()
    options = {"w": weights, "lam": slope} if share_called_masked else {}
    rate = ppi_py.ppi_mean_pointestimate(true, predicted, unlabelled, **options).item()
    low, high = (end.item() for end in ppi_py.ppi_mean_ci(true, predicted, unlabelled, alpha=0.05, **options))
    corrected = calibrate([sample]).correct(wilson(share, 1e9), 0)
    for found in (checked_rate([sample]), corrected):
        assert (found.rate, found.low, found.high) == pytest.approx((rate, low, high), abs=0.001)


def simulate(camera, rate, runs=150):
    """Reviews of 200 answers: the raw and the corrected rates, and the corrected rates of a later day at 80%."""
    random = np.random.default_rng(0)
    for _ in range(runs):
        heads, later = camera.heads(random, rate, 100_000), camera.heads(random, 0.8, 2_000)
        calibration = calibrate([review(random, heads, 200)])
        yield raw_rate(heads), calibration.correct(raw_rate(heads), 0), calibration.correct(raw_rate(later), 0)


def test_with_small_faces_intervals_cover_and_200_answers_are_worth_400():
    raw, found, later = zip(*simulate(DISTANT, 0.5), strict=True)
    assert np.mean([each.rate for each in raw]) > 0.56
    assert np.mean([each.rate for each in found]) == pytest.approx(0.5, abs=0.015)
    assert np.mean([each.low <= 0.5 <= each.high for each in found]) >= 0.93
    assert np.mean([each.low <= 0.8 <= each.high for each in later]) >= 0.93
    heads = DISTANT.heads(np.random.default_rng(0), 0.5, 100_000)
    assert answers_alone(heads, np.mean([each.high - each.low for each in found])) >= 400


@pytest.mark.parametrize("answers", [200, 1000])
def test_however_many_answers_are_given_the_interval_allows_for_faces_that_were_never_listed(answers):
    random = np.random.default_rng(0)
    found = [checked_rate([review(random, POOR.heads(random, 0.5, 100_000), answers, 50)]) for _ in range(30)]
    assert np.mean([each.rate for each in found]) > 0.55
    assert np.mean([each.low <= 0.5 <= each.high for each in found]) >= 0.93


def test_a_good_camera_stays_within_its_noise():
    raw, found, _ = zip(*simulate(GOOD, 0.535, runs=80), strict=True)
    moves = np.array([ours.rate - theirs.rate for ours, theirs in zip(found, raw, strict=True)])
    assert abs(moves.mean()) < 0.004 and moves.std() < 0.015
    assert np.mean([each.low <= 0.535 <= each.high for each in found]) >= 0.93


def test_heads_weigh_by_their_probability_and_uncounted_ones_correct_unequal_recall():
    sample = answered(
        {"mask": 6000, "no_mask": 2000, "faint_no_mask": 2000},
        mask={"masked": 18, "worn_wrongly": 2},
        no_mask={"bare": 90, "masked": 10},
        faint_no_mask={"bare": 30, "not_a_person": 5, "cant_tell": 5},
    )
    assert checked_rate([sample]).rate == pytest.approx(5600 / (5600 + 1800 + 1500))
    found = findings([sample])
    assert (found.model_rate, found.agreement, found.worn_wrongly) == pytest.approx((0.75, 7200 / 7400, 600 / 9500))
    assert (found.cant_tell, found.unfit) == (0, False)


def test_labels_and_answers_feed_one_estimate():
    population = {"mask": 4000, "no_mask": 4000}
    answers = answered(population, mask={"masked": 45, "bare": 5}, no_mask={"masked": 5, "bare": 45})
    frames = [labelled_frame(10, 15, 9 + n % 3 - 1, 1 - n % 3 + 1, 1, 9) for n in range(12)]
    labels = Sample(frames, True, answers.population)
    alone, together = checked_rate([answers]), checked_rate([answers, labels])
    # Only the labels show the bare faces that the model did not list at all.
    assert (alone.rate, together.rate) == pytest.approx((0.5, 0.4), abs=0.005)
    assert together.high - together.low < alone.high - alone.low


def test_a_stratum_without_answers_widens_the_interval():
    given = {"mask": {"masked": 100}, "no_mask": {"bare": 100}}
    found = checked_rate([answered({"mask": 500, "no_mask": 500, "unsure": 1000}, **given)])
    assert found.low < 0.3 < found.rate == pytest.approx(0.5)


@pytest.mark.parametrize(("unclear", "masked", "unfit"), [(15, 10, True), (10, 15, False), (10, 0, False)])
def test_a_camera_is_unfit_once_enough_of_its_heads_mostly_cannot_be_told(unclear, masked, unfit):
    assert findings([answered({"mask": 1000}, mask={"cant_tell": unclear, "masked": masked})]).unfit is unfit


def test_answers_go_where_they_narrow_the_interval_most():
    population = Population(100, {Stratum.mask: 1000, Stratum.faint_mask: 1000, Stratum.other: 1000})
    taken = next_strata(population, [], {}, population.heads, 100)
    assert taken[Stratum.faint_mask] > taken[Stratum.mask] > taken[Stratum.other] > 5
    assert next_strata(population, [], {}, {Stratum.other: 3}, 10) == {Stratum.other: 3}
    drawn = Counter()
    for _ in range(100):
        drawn[next_camera({1: 3000, 2: 1000}, drawn)] += 1
    assert drawn == {1: 75, 2: 25}


def test_kappa_is_that_of_statsmodels():
    random = np.random.default_rng(0)
    ones = random.integers(0, 4, 200)
    others = np.where(random.random(200) < 0.7, ones, random.integers(0, 3, 200))
    table = np.histogram2d(ones, others, np.arange(5))[0]
    assert cohens_kappa(list(zip(ones, others, strict=True))) == pytest.approx(inter_rater.cohens_kappa(table).kappa)
    assert cohens_kappa([]) is cohens_kappa([("bare", "bare")]) is None
