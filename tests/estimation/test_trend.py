import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import expit

from estimation.adjustment import AdjustedRates, Cells
from estimation.fixed_effects import fit_effects
from estimation.intervals import rate_interval
from estimation.trend import period_intervals, pooled_trend
from tests.mandates import adjusted_trend


def rates(trend):
    return [each and each.rate for each in trend]


def panel(random, cameras, days, noise=0.15, volume_sd=1.0):
    """Cameras that start and stop, under a rising trend: masked, sizes and each cell's true logit."""
    logits = random.normal(0, 0.8, (cameras, 1)) + np.linspace(-0.5, 1.5, days)
    sizes = random.poisson(300 * np.exp(volume_sd * random.normal(size=(cameras, 1))), (cameras, days))
    start = random.integers(-days, days // 2, (cameras, 1))
    sizes[1:] *= ((np.arange(days) >= start) & (np.arange(days) < start + 1.5 * days))[1:]
    return random.binomial(sizes, expit(logits + noise * random.normal(size=logits.shape))), sizes, logits


def test_a_dying_camera_moves_the_pooled_trend_but_not_the_adjusted():
    random = np.random.default_rng(0)
    sizes = random.poisson(768, (2, 60))
    sizes[1, 30:] = 0
    masked = random.binomial(sizes, [[0.8], [0.2]])
    pooled, adjusted = (np.array(rates(trend(masked, sizes - masked))) for trend in (pooled_trend, adjusted_trend))
    assert pooled[30:].mean() - pooled[:30].mean() == pytest.approx(0.3, abs=0.01)
    assert abs(adjusted[30:].mean() - adjusted[:30].mean()) < 0.01
    assert adjusted.mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(("high", "low"), [(80, 20), (100, 0), (80, 0)])
def test_steady_cameras_give_a_flat_trend(high, low):
    masked = np.array([[high] * 4, [low, low, 0, 0]])
    unmasked = np.array([[100 - high] * 4, [100 - low, 100 - low, 0, 0]])
    assert rates(adjusted_trend(masked, unmasked)) == pytest.approx([(high + low) / 200] * 4, abs=1e-4)


def test_fit_matches_statsmodels():
    masked, sizes, _ = panel(np.random.default_rng(2), 8, 10)
    camera, day = np.nonzero(sizes)
    design = np.hstack([np.eye(8)[camera], np.eye(10)[day][:, 1:]])
    counts = np.column_stack([masked[camera, day], (sizes - masked)[camera, day]])
    offsets = np.random.default_rng(0).normal(0, 0.3, sizes.shape)
    expected = sm.GLM(counts, design, family=sm.families.Binomial(), offset=offsets[camera, day]).fit().fittedvalues
    fit = fit_effects(masked, sizes, offsets)
    assert expit(fit.camera[camera] + fit.period[day] + offsets[camera, day]) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(("cameras", "noise"), [(2, 0.15), (3, 0.15), (10, 0.15), (60, 0.15), (10, 0)])
def test_adjusted_intervals_cover(cameras, noise):
    random, hits = np.random.default_rng(3), []
    nodes, chances = np.polynomial.hermite_e.hermegauss(9)
    for _ in range(150):
        masked, sizes, logits = panel(random, cameras, 30, noise)
        volumes = sizes.sum(axis=1) / np.maximum(np.count_nonzero(sizes, axis=1), 1)
        truth = volumes @ (expit(logits[..., None] + noise * nodes) @ chances) / volumes.sum() / chances.sum()
        found = adjusted_trend(masked, sizes - masked)
        hits += [each.low <= rate <= each.high for each, rate in zip(found, truth, strict=True) if each]
    assert 0.93 <= np.mean(hits) <= 0.97


@pytest.mark.parametrize("lasting", [0, 0.2])
def test_weeks_are_covered_when_cameras_stray_for_a_day_or_for_the_week(lasting):
    random, hits, week = np.random.default_rng(9), [], np.arange(42) // 7
    for _ in range(150):
        _, sizes, logits = panel(random, 8, 42, volume_sd=0.3)
        strays = random.normal(0, 0.1, sizes.shape) + random.normal(0, lasting, (8, 6))[:, week]
        masked = random.binomial(sizes, expit(logits + strays))
        cells = Cells.without_offsets(masked, sizes - masked)
        fitted = AdjustedRates(cells)
        truth = (fitted.shares @ expit(logits[fitted.units])).reshape(6, 7).mean(axis=1)
        found = period_intervals(cells, fitted, week, np.ones(42))
        hits += [each.low <= rate <= each.high for each, rate in zip(found, truth, strict=True)]
    assert 0.92 <= np.mean(hits) <= 0.98


def test_a_day_that_has_only_begun_is_covered_too():
    random, hits = np.random.default_rng(5), []
    hours = np.array([12] * 14 + [1])
    for _ in range(500):
        sizes = random.poisson(8, (6, 15, 12, 8)) * (np.arange(12) < hours[:, None])[..., None]
        logits = random.normal(0, 0.4, (6, 15, 12, 1)) + random.normal(0, 0.9, sizes.shape)
        masked = random.binomial(sizes, expit(logits)).sum(axis=(2, 3))
        found = adjusted_trend(masked, sizes.sum(axis=(2, 3)) - masked, np.tile(8 * hours, (6, 1)))
        hits.append([each.low <= 0.5 <= each.high for each in found])
    assert 0.93 <= np.mean(hits) <= 0.97
    assert 0.92 <= np.mean(hits, axis=0)[-1] <= 0.98


def test_periods_that_share_no_camera_with_the_rest_have_no_adjusted_rate():
    masked = np.array([[80, 80, 80, 0, 0], [40, 40, 0, 0, 0], [0, 0, 0, 0, 20]])
    found = rates(adjusted_trend(masked, np.where(masked, 100 - masked, 0)))
    assert found[:3] == pytest.approx([0.6] * 3, abs=1e-4)
    assert found[3:] == [None, None]


def test_a_studys_first_day_is_the_pooled_rate():
    masked, sizes, _ = panel(np.random.default_rng(6), 30, 4)
    first = masked[:, :1], (sizes - masked)[:, :1]
    assert adjusted_trend(*first) == pooled_trend(*first)


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    masked, sizes, _ = panel(np.random.default_rng(8), 30, 10)
    whole = [each.low for each in adjusted_trend(masked, sizes - masked)]
    monkeypatch.setattr("estimation.fixed_effects.CELLS_A_BLOCK", 70)
    assert [each.low for each in adjusted_trend(masked, sizes - masked)] == pytest.approx(whole)


def test_many_cameras_pool_like_few():
    masked, sizes, _ = panel(np.random.default_rng(4), 400, 3)
    for found, yes, no in zip(pooled_trend(masked, sizes - masked), masked.T, (sizes - masked).T, strict=True):
        expected = rate_interval(yes.tolist(), no.tolist())
        assert (found.rate, found.low, found.high) == pytest.approx((expected.rate, expected.low, expected.high))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.data(), array_shapes(min_dims=2, max_dims=2, max_side=6))
def test_any_counts_give_ordered_intervals(data, shape):
    counts = arrays(np.int32, shape, elements=st.sampled_from([0, 0, 0, 1, 2, 50, 100_000]))
    masked, unmasked = data.draw(counts), data.draw(counts)
    found = adjusted_trend(masked, unmasked)
    assert any(found) == (masked + unmasked).any()
    assert all(0 <= each.low <= each.rate <= each.high <= 1 for each in found if each)


def test_a_quiet_camera_weighs_by_its_sightings_over_all_the_time_it_ran():
    masked, unmasked = np.array([[100] * 10, [0] * 10]), np.array([[100] * 10, [200] + [0] * 9])
    found = adjusted_trend(masked, unmasked, np.ones_like(masked))
    assert rates(found) == pytest.approx([1000 / 2200] * 10, abs=1e-4)


@pytest.mark.parametrize(("faces", "reliable"), [(0.3, False), (10, True)])
def test_cameras_with_a_few_sightings_each_give_no_reliable_trend(faces, reliable):
    random = np.random.default_rng(7)
    sizes = random.poisson(faces, (1000, 10))
    masked = random.binomial(sizes, 0.5)
    assert {each.reliable for each in adjusted_trend(masked, sizes - masked)} == {reliable}
