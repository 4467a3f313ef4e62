import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from estimation.change import estimate_change
from estimation.errors import EstimationError
from tests.mandates import Scenario, as_series, simulate_region, tally


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(cameras=3),
        Scenario(cameras=30, shocks="fading", shock_days=4),
        Scenario(control=False, shocks="events"),
        Scenario(response_spread=0.3, shock_spread=0.1),
    ],
)
def test_no_effect_is_found_where_there_is_none(scenario):
    assert tally(scenario, runs=100).found <= 0.07


def test_a_real_effect_is_found_and_covered():
    found = tally(Scenario(effect=0.8, shock_spread=0.15), runs=100)
    assert found.covered >= 0.93 and found.found >= 0.95 and found.width < 0.17


def standardised_by_statsmodels(masked, unmasked):
    """Each day's rate: every camera's prediction from a binomial GLM, weighted by its mean sightings a day."""
    cameras, days = np.indices(masked.shape).reshape(2, -1)
    cells = pd.DataFrame({"camera": cameras, "day": days, "yes": masked.ravel(), "no": unmasked.ravel()})
    seen = cells.query("yes + no > 0")
    model = smf.glm("yes + no ~ C(camera) + C(day)", seen, family=sm.families.Binomial()).fit()
    volumes = (seen.yes + seen.no).groupby(seen.camera).mean().to_numpy()
    return volumes @ model.predict(cells).to_numpy().reshape(masked.shape) / volumes.sum()


def test_the_estimates_match_statsmodels():
    random, scenario = np.random.default_rng(1), Scenario(cameras=6, window=14)
    regions = [simulate_region(random, scenario, effect)[:2] for effect in (0.7, 0)]
    found = estimate_change(*(as_series(*counts) for counts in regions))
    rates = np.concatenate([standardised_by_statsmodels(*counts) for counts in regions])
    days = pd.DataFrame({"rate": rates, "treated": np.repeat([1, 0], 28), "week": np.tile(np.arange(-14, 14), 2) / 7})
    days["after"] = (days.week >= 0).astype(int)
    points = smf.ols("rate ~ treated * after", days).fit()
    odds = smf.glm("rate ~ treated * after", days, family=sm.families.Binomial()).fit()
    drift = smf.ols("rate ~ treated * week", days[days.week < 0]).fit()
    assert found.change.value == pytest.approx(points.params["treated:after"], abs=1e-4)
    assert found.odds_ratio.value == pytest.approx(np.exp(odds.params["treated:after"]), rel=1e-3)
    assert found.weekly_drift.value == pytest.approx(drift.params["treated:week"], abs=1e-4)


def steady(percents, cameras=3):
    masked = np.tile(np.array(percents) * 10, (cameras, 1))
    return as_series(masked, 1000 - masked)


def test_counts_with_no_noise_keep_their_binomial_interval():
    change = estimate_change(steady([40] * 10 + [60] * 10), steady([50] * 20)).change
    binomial = 1.96 * np.sqrt((2 * 0.24 + 2 * 0.25) / 30_000)
    assert (change.value, change.high - change.value) == pytest.approx((0.2, binomial), abs=1e-4)


def test_regions_that_drift_apart_before_the_date_are_noticed():
    drift = estimate_change(steady(range(30, 58)), steady([50] * 28)).weekly_drift
    assert drift.value == pytest.approx(0.07, abs=1e-4) and drift.excludes_zero


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 100), (100, 50)])
def test_rates_at_the_edges_give_finite_numbers(before, after):
    found = estimate_change(steady([before] * 7 + [after] * 7, cameras=1))
    assert found.change.value == pytest.approx((after - before) / 100, abs=1e-3)
    assert np.isfinite([found.change.low, found.odds_ratio.low, found.odds_ratio.high, found.weekly_drift.high]).all()


def test_too_little_data_is_refused():
    with pytest.raises(EstimationError, match="needs 5 days with a rate before the date, and there are 4"):
        estimate_change(steady([50] * 8))
    with pytest.raises(EstimationError, match="needs 100 sightings"):
        estimate_change(as_series(*np.ones((2, 3, 14), int)))
