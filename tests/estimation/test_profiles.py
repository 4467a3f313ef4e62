import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from estimation.adjustment import AdjustedRates, Cells
from estimation.profiles import per_frame, weekday_rates


def weekdays(masked, sizes):
    fitted = AdjustedRates(Cells.without_offsets(masked, sizes - masked))
    return weekday_rates(fitted, np.arange(masked.shape[1]), fitted.linked)


@pytest.mark.parametrize("days", [10, 14, 45])
def test_a_trend_does_not_pass_for_a_weekly_pattern(days):
    masked = np.tile(200 + 10 * np.arange(days), (3, 1))
    rates = [each.rate for each in weekdays(masked, np.full(masked.shape, 1000))]
    assert rates == pytest.approx([masked.mean() / 1000] * 7, abs=1e-4)


def test_weekday_intervals_cover():
    random, hits, days = np.random.default_rng(0), [], np.arange(42)
    for _ in range(150):
        planted = 0.3 + 0.008 * days - 0.1 * (days % 7 >= 5)
        sizes = random.poisson(200, (5, 42))
        found = weekdays(random.binomial(sizes, planted + random.normal(0, 0.03, 42)), sizes)
        truth = 0.3 + 0.008 * days.mean() - 0.1 * (np.arange(7) >= 5)
        hits += [each.low <= rate <= each.high for each, rate in zip(found, truth, strict=True)]
    assert 0.93 <= np.mean(hits) <= 0.98


def test_people_a_frame_match_a_poisson_model_in_statsmodels():
    random = np.random.default_rng(0)
    frames = random.integers(1, 50, (6, 5)) * (random.random((6, 5)) < 0.8)
    people = random.poisson(frames * 20 * expit(random.normal(0, 1, (6, 1)) + random.normal(0, 1, 5)))
    rows, columns = np.indices(frames.shape).reshape(2, -1)
    design, seen = np.hstack([np.eye(6)[rows], np.eye(5)[columns][:, 1:]]), frames.ravel() > 0
    model = sm.GLM(people.ravel()[seen], design[seen], sm.families.Poisson(), exposure=frames.ravel()[seen]).fit()
    assert per_frame(people, frames) == pytest.approx(model.predict(design).reshape(6, 5).mean(axis=0), rel=1e-4)
