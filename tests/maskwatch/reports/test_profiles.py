from datetime import date

import numpy as np
import pytest

import maskwatch
from tests.totals import add_camera, add_counts, add_model

HOURS, DAYS = np.arange(24), np.arange(21)[:, None]


def column(rows, name):
    return [row[name] for row in rows]


def test_an_empty_study_has_no_profile(study):
    add_model(study)
    assert maskwatch.profile() == maskwatch.profile(by="weekday") == []


def fill(study):
    """Mornings are 20 points higher and twice as busy. One camera, far lower and busier, sees no mornings."""
    add_model(study)
    for name, zone, shift, busy, hours in (
        ("a", "America/New_York", 10, 1, HOURS >= 0),
        ("b", "Asia/Kolkata", 10, 1, HOURS >= 0),
        ("c", "UTC", -10, 4, HOURS >= 12),
    ):
        sizes = np.tile(np.where(HOURS < 12, 200, 100) * busy, (21, 1))
        masked = sizes * (np.where(HOURS < 12, 60, 40) + shift) // 100
        camera_id = add_camera(study, name, timezone=zone)
        add_counts(study, camera_id, masked, sizes - masked, np.tile(hours, (21, 1)), date(2020, 10, 26))


def test_hours_are_local_across_a_change_of_the_clocks_and_adjusted_for_cameras(study):
    fill(study)
    assert column(maskwatch.profile("a"), "mask_rate") == pytest.approx([0.7] * 12 + [0.5] * 12, abs=1e-3)
    rows = maskwatch.profile()
    assert column(rows, "hour") == list(HOURS) and column(rows, "cameras") == [2] * 12 + [3] * 12
    assert rows[0]["mask_rate"] - rows[12]["mask_rate"] == pytest.approx(0.2, abs=0.005)
    assert column(rows, "sightings_per_frame") == pytest.approx([50] * 12 + [25] * 12, rel=1e-4)
    assert all(column(rows, "reliable")) and rows.to_pandas().hour.tolist() == list(HOURS)


def test_a_large_study_is_sampled_and_says_so(laptop, monkeypatch):
    fill(laptop)
    whole = maskwatch.profile()
    monkeypatch.setattr("maskwatch.reports.profiles.MOST_CAMERA_DAYS", 40)
    sampled = maskwatch.profile()
    assert "random 63.5%" in sampled.notes[0] and sampled[12]["frames"] < whole[12]["frames"]
    assert sampled[12]["rate_low"] < whole[12]["mask_rate"] < sampled[12]["rate_high"]


def test_weekdays_are_adjusted_for_cameras_and_for_the_trend(study):
    add_model(study)
    daytime = np.tile((HOURS >= 10) & (HOURS < 14), (21, 1))
    for name, shift, runs in (("a", 5, DAYS >= 0), ("b", 5, DAYS >= 0), ("c", -10, DAYS % 7 < 5)):
        masked = np.tile(40 + DAYS + shift - 10 * (DAYS % 7 >= 5), 24)
        add_counts(study, add_camera(study, name), masked, 100 - masked, daytime & runs)
    rows = maskwatch.profile(by="weekday")
    assert column(rows, "weekday")[::6] == ["Monday", "Sunday"]
    assert column(rows, "mask_rate") == pytest.approx([0.5] * 5 + [0.4] * 2, abs=0.005)
    assert set(column(maskwatch.profile(by="weekday", end="2020-11-09"), "why_unreliable")) == {"too few weeks"}
