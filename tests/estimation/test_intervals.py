import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from estimation import intervals
from estimation.intervals import days_interval, effective_size, hour_interval, rate_interval, t_quantile, wilson


def simulate(days, logit, frame_sd, hour_sd, hours=12, faces=8):
    """The true rate, and masked and unmasked sightings as days by hours."""
    random = np.random.default_rng(1)
    sizes = random.poisson(faces, (days, hours, 8))
    logits = logit + hour_sd * random.normal(size=(days, hours, 1)) + frame_sd * random.normal(size=sizes.shape)
    masked = random.binomial(sizes, expit(logits))
    truth = stats.norm(logit, np.hypot(frame_sd, hour_sd) + 1e-9).ppf(np.linspace(0, 1, 20001)[1:-1])
    return expit(truth).mean(), masked.sum(axis=2).tolist(), (sizes - masked).sum(axis=2).tolist()


def coverage(truth, found):
    return np.mean([each.low <= truth <= each.high for each in found if each])


@pytest.mark.parametrize("logit", [0, 0.85, 2.2])
@pytest.mark.parametrize(("frame_sd", "hour_sd"), [(0.9, 0.4), (0, 0)])
def test_covers_93_to_97_percent_with_and_without_clustering(logit, frame_sd, hour_sd):
    truth, masked, unmasked = simulate(6000, logit, frame_sd, hour_sd)
    assert 0.93 <= coverage(truth, map(rate_interval, masked, unmasked)) <= 0.97


@pytest.mark.parametrize(
    ("hours", "logit", "faces"), [(1, 0, 8), (2, 0, 8), (3, 0, 8), (5, 1, 8), (3, 5, 8), (12, -6, 8), (12, 1, 0.1)]
)
def test_stays_sound_with_few_hours_few_faces_or_extreme_rates(hours, logit, faces):
    truth, masked, unmasked = simulate(2000, logit, 0.9, 0.4, hours, faces)
    assert coverage(truth, map(rate_interval, masked, unmasked)) >= 0.93


@pytest.mark.parametrize("days", [1, 2, 3, 4, 7])
def test_several_days_are_covered(days):
    truth, masked, unmasked = simulate(1000 * days, 0.85, 0.9, 0.4)
    each = list(map(rate_interval, masked, unmasked))
    yes, no = list(map(sum, masked)), list(map(sum, unmasked))
    found = [days_interval(yes[i : i + days], no[i : i + days], each[i : i + days]) for i in range(0, len(each), days)]
    assert 0.93 <= coverage(truth, found) <= 0.985


def test_one_hour_is_covered_and_never_reliable():
    truth, masked, unmasked = simulate(1000, 0.85, 0.9, 0.4, hours=1)
    found = [hour_interval(yes, no, 8) for (yes,), (no,) in zip(masked, unmasked, strict=True)]
    assert coverage(truth, found) >= 0.95
    assert not hour_interval(5000, 5000, 3600).reliable


@pytest.mark.parametrize("counts", [[], [0], [0, 0]])
def test_no_sightings_give_no_rate(counts):
    assert rate_interval(counts, counts) is None


@pytest.mark.parametrize(
    ("masked", "unmasked", "reliable"),
    [
        ([40] * 12, [20] * 12, True),
        ([40] * 12, [0] * 12, True),
        ([2] * 12, [0] * 12, False),  # under 30 sightings
        ([4000] * 2, [2000] * 2, False),  # two hours cannot show their spread
        ([60, 0] * 6, [0, 60] * 6, False),  # too wide
        ([1] * 3 + [0] * 9, [6] * 12, False),  # too wide for so small a rate
    ],
)
def test_reliable(masked, unmasked, reliable):
    assert rate_interval(masked, unmasked).reliable is reliable


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 10**6)), min_size=1, max_size=25).filter(np.any))
def test_is_ordered_symmetric_and_never_narrower_than_wilson(hours):
    masked, unmasked = zip(*hours, strict=True)
    found, mirrored = rate_interval(masked, unmasked), rate_interval([0, *unmasked], [0, *masked])
    plain = wilson(found.rate, sum(masked) + sum(unmasked))
    assert 0 <= found.low <= plain.low + 1e-12 and plain.high - 1e-12 <= found.high <= 1
    assert found.low <= found.rate <= found.high and found.low < found.high
    assert (found.low, found.high) == pytest.approx((1 - mirrored.high, 1 - mirrored.low), abs=1e-9)


@pytest.mark.parametrize(("hits", "size"), [(0, 10), (3, 10), (10, 10), (412, 768)])
def test_wilson_matches_statsmodels_and_can_be_inverted(hits, size):
    found = wilson(hits / size, size)
    assert (found.low, found.high) == pytest.approx(proportion_confint(hits, size, method="wilson"), abs=1e-12)
    assert effective_size(found) == pytest.approx(size)


def test_variance_matches_statsmodels_for_equal_clusters():
    masked = [10, 35, 22, 41, 18, 30, 27, 12]
    seen = np.concatenate([np.arange(50) < hits for hits in masked]).astype(float)
    fit = sm.OLS(seen, np.ones(400)).fit(cov_type="cluster", cov_kwds={"groups": np.repeat(range(8), 50)})
    expected = intervals.clustered_interval(seen.mean(), fit.bse[0] ** 2, 7, sightings=400, clusters=8)
    found = rate_interval(masked, [50 - hits for hits in masked])
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_t_quantile_matches_scipy():
    freedom = np.geomspace(1, 1000, 100)
    assert list(map(t_quantile, freedom)) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.003)
