import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from estimation import time_of_day
from estimation.time_of_day import day_offsets, days_to_read, usual_days
from tests.mandates import adjusted_trend

HOURS = np.arange(24)
LOSSES = {"today at noon": (np.s_[:, -1], HOURS >= 12), "evenings from half-way": (np.s_[:, 10:], HOURS >= 17)}
LOSSES["a third lose mornings"] = (np.s_[::3, 10:], HOURS < 13)


def study(random, loss, cameras=12, faces=4.0):
    """20 days of rising rates. Masks are likelier in the morning, by about 20 points, and more so on some cameras."""
    frames = np.full((cameras, 20, 24), 8.0)
    frames[LOSSES[loss][0]] *= ~LOSSES[loss][1]
    busy = faces * random.uniform(0.5, 1.5, (cameras, 1, 1)) * np.exp(-(((HOURS - 14) / 6) ** 2))
    logits = random.normal(0, 0.6, (cameras, 1, 1)) + np.linspace(-0.5, 1, 20)[:, None]
    logits = logits + random.normal(0.6, 0.3, (cameras, 1, 1)) * np.cos((HOURS - 8) * np.pi / 12)
    sizes = random.poisson(frames * busy)
    masked = random.binomial(sizes, expit(logits + random.normal(0, 0.4, sizes.shape)))
    nodes, chances = np.polynomial.hermite_e.hermegauss(5)
    rates = expit(logits[..., None] + 0.4 * nodes) @ chances / chances.sum()
    return frames, masked, sizes - masked, (busy * rates).sum(axis=(0, 2)) / busy.sum()


def fitted(frames, masked, unmasked, adjust=True):
    effort = frames.sum(axis=2).astype(np.int32)
    found = day_offsets(frames, masked, unmasked, usual_days(effort))
    assert found.comparable.all()
    offsets = {"offsets": found.offsets * adjust, "offset_variances": found.variances}
    return adjusted_trend(masked.sum(axis=2), unmasked.sum(axis=2), effort, **offsets)


def simulate(loss, adjust=True, runs=200, **size):
    """On the days that lost hours: the mean error, and how often the interval holds the whole day's rate."""
    random, errors, hits = np.random.default_rng(0), [], []
    for _ in range(runs):
        *counts, truth = study(random, loss, **size)
        hit = (counts[0] == 0).any(axis=(0, 2))
        for found, rate in zip(np.array(fitted(*counts, adjust))[hit], truth[hit], strict=True):
            errors.append(found.rate - rate)
            hits.append(found.low <= rate <= found.high)
    return np.mean(errors), np.mean(hits)


@pytest.mark.parametrize("loss", LOSSES)
def test_lost_hours_do_not_move_the_trend(loss):
    error, covered = simulate(loss)
    assert abs(error) < 0.008 and 0.93 <= covered <= 0.97
    assert abs(simulate(loss, adjust=False, runs=40)[0]) > 10 * abs(error)


def test_whole_days_are_left_as_they_are_even_when_people_come_at_other_times():
    frames, masked, unmasked, _ = study(np.random.default_rng(1), "today at noon")
    masked[:, 10:, 18:] = unmasked[:, 10:, 18:] = 0
    offsets = day_offsets(frames, masked, unmasked, usual_days(frames.sum(axis=2))).offsets
    assert not offsets[:, :-1].any()


def test_days_that_share_no_hours_cannot_be_compared():
    frames = np.array([[HOURS < 12] * 6 + [HOURS >= 12] * 4]) * 8.0
    found = day_offsets(frames, frames * 3, frames, usual_days(frames.sum(axis=2)))
    assert found.comparable.tolist() == [[True] * 6 + [False] * 4]
    assert not found.offsets.any()


def test_a_few_frames_a_day_at_any_hours_can_be_compared():
    frames = np.random.default_rng(2).poisson(0.2, (5, 60, 24)).astype(float)
    found = day_offsets(frames, frames * 3, frames, usual_days(frames.sum(axis=2)))
    assert found.comparable[frames.any(axis=2)].all()


def test_hours_are_read_around_part_days_and_in_a_large_study_only_where_most_cameras_have_one(monkeypatch):
    def read():
        wanted = days_to_read(effort, usual_days(effort), 192)
        return [np.flatnonzero(wanted.any(axis=axis)).tolist() for axis in (1, 0)]

    effort = np.full((40, 60), 192)
    effort[3, 20] = 50
    assert read() == [[3], list(range(13, 28))]
    monkeypatch.setattr(time_of_day, "MOST_CAMERA_DAYS", 80)
    assert read() == [[], []]
    effort[:, -1], effort[:, 0], effort[-1, 0] = 50, 0, 50
    assert read() == [[0, 1, 2, 3, 39], [*range(8), *range(52, 60)]]


@given(arrays(float, (3, 2, 3, 24), elements=st.sampled_from([0, 0, 0, 1, 2, 50, 100_000])))
def test_any_counts_give_finite_offsets(counts):
    frames, masked, unmasked = counts[0], *counts[1:] * (counts[0] > 0)
    assert np.isfinite(day_offsets(frames, masked, unmasked, usual_days(frames.sum(axis=2))).offsets).all()
