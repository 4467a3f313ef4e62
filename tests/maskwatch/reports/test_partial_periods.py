"""Periods that were only partly observed, against a planted truth."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from scipy.special import expit

import maskwatch
from maskwatch.reports.query import Period
from tests.totals import add_camera, add_counts, add_days, add_model

HOURS, FIRST = np.arange(24), date(2020, 9, 1)


def plant(study, random, days, hours):
    """Cameras that start, stop and lose hours under a steep trend. Returns each hour's rate had all of them run."""
    watched_usually = np.isin(HOURS, hours)
    logits = random.choice([-2.5, 2.5]) * np.linspace(-0.5, 0.5, days)[:, None] + 0.3 * np.cos(HOURS / 4)
    masked_in_all = sightings_in_all = 0
    for number in range(4):
        rates, volume = expit(logits + random.normal(0, 0.9)), random.integers(300, 900)
        watched = np.tile(watched_usually, (days, 1))
        if number:
            start, stop = sorted(random.integers(-days // 3, days * 4 // 3, 2))
            start = np.clip(start, 0, days - days // 4)
            watched[:start] = watched[max(stop, start + days // 4) :] = False
        for start in random.integers(0, days * 24, 2):  # The first camera's outages are short, so it links all days.
            watched.ravel()[start : start + random.integers(1, 24 * days // 10 if number else 3)] = False
        masked = random.binomial(volume, rates)
        add_counts(study, add_camera(study, str(number)), masked, volume - masked, watched, FIRST)
        masked_in_all, sightings_in_all = masked_in_all + volume * rates, sightings_in_all + volume
    return (masked_in_all / sightings_in_all)[:, hours]


@pytest.mark.parametrize("seed", range(8))
def test_the_adjusted_trend_is_the_planted_one_whatever_starts_stops_or_is_cut(laptop, seed):
    add_model(laptop)
    random, days, hours = np.random.default_rng(seed), 91, [8, 11, 14, 17]
    truth = plant(laptop, random, days, hours)
    dates = [FIRST + timedelta(n) for n in range(days)]
    for by in Period:
        for start, end in ((None, None), (dates[random.integers(1, 25)], dates[-random.integers(2, 25)])):
            chosen = [(n, day) for n, day in enumerate(dates) if (start or day) <= day <= (end or day)]
            planted = {}
            for n, day in chosen:
                for at, hour in enumerate(hours):
                    key = datetime(*day.timetuple()[:3], hour, tzinfo=UTC) if by is Period.hour else by.start(day)
                    planted.setdefault(key, []).append(truth[n, at])
            rows = maskwatch.trend(by=by, start=start, end=end)
            if not _all_ran(start, end):
                continue
            errors = np.array([row["adjusted_rate"] - np.mean(planted[row[by]]) for row in rows])
            assert np.abs(errors).max() < {"hour": 0.08, "day": 0.04, "week": 0.02, "month": 0.01}[by]
            assert abs(errors.mean()) < 0.01


def _all_ran(start, end):
    """The trend is for the cameras within the dates, so the truth is known only if that is all of them."""
    return len({row["camera"] for row in maskwatch.rates(start=start, end=end, by="month")}) == 4


def three_steady_cameras(study):
    add_model(study)
    add_days(study, add_camera(study, "late"), [80] * 42, date(2020, 10, 20), hours=3)
    for name, percent in (("middle", 50), ("low", 20)):
        add_days(study, add_camera(study, name), [percent] * 91, FIRST, hours=3)


def test_a_camera_that_starts_within_a_month_weighs_in_full(study):
    three_steady_cameras(study)
    rows = maskwatch.trend(by="month")
    assert [row["adjusted_rate"] for row in rows] == pytest.approx([0.5] * 3, abs=1e-3)
    assert [(row["partial"], row["adjusted_reliable"]) for row in rows] == [(False, True)] * 3


def test_dates_that_cut_a_month_leave_the_others_as_they_are_and_label_the_cut_one(laptop):
    three_steady_cameras(laptop)
    whole, cut = maskwatch.trend(by="month", end="2020-10-31"), maskwatch.trend(by="month", end="2020-10-10")
    assert cut[0] == whole[0]
    assert [cut[1][name] for name in ("frames", "partial", "why_unreliable")] == [480, True, "only partly watched"]


def test_a_night_with_more_faces_than_its_history_is_near_what_was_seen_and_not_reliable(laptop):
    add_model(laptop)
    random, watched = np.random.default_rng(0), np.ones((15, 24), bool)
    watched[-1] = HOURS == 2
    for name in "abcd":
        sizes = random.poisson(50 * np.exp(-(((HOURS - 14) / 5) ** 2)), (15, 24))
        sizes[-1] = 300
        masked = random.binomial(sizes, 0.64)
        add_counts(laptop, add_camera(laptop, name), masked, sizes - masked, watched)
    for today in (maskwatch.trend()[-1], maskwatch.trend("a")[-1]):
        assert today["adjusted_rate"] == pytest.approx(today["pooled_rate"], abs=0.03)
        assert today["partial"] and not today["adjusted_reliable"]


@pytest.mark.parametrize("hours", [HOURS, [9, 12, 15], [12]])
@pytest.mark.parametrize("first", [date(2020, 10, 26), date(2021, 3, 8)])
def test_a_day_on_which_the_clocks_change_is_like_any_other(laptop, first, hours):
    add_model(laptop)
    masked, watched = np.tile(80 - 2 * HOURS, (14, 1)), np.tile(np.isin(HOURS, hours), (14, 1))
    for name in "abc":
        add_counts(laptop, add_camera(laptop, name, timezone="America/New_York"), masked, 100 - masked, watched, first)
    rows = maskwatch.trend()
    assert [(row["adjusted_reliable"], row["partial"]) for row in rows] == [(True, False)] * 14
    assert [row["adjusted_rate"] for row in rows] == pytest.approx([rows[0]["adjusted_rate"]] * 14, abs=0.01)
