from datetime import timedelta

import pytest

import maskwatch
from estimation.errors import EstimationError
from maskwatch.errors import InputError
from tests.planted import save_labels
from tests.reviews import labelled_frame
from tests.studies import sql
from tests.totals import MONDAY, add_camera, add_days, add_model

DATE = MONDAY + timedelta(14)


def fill(study, town=(40, 60), control=(50, 55)):
    """In each region, one camera is 20 points above the rate and one 20 below. The lower one of the town dies."""
    add_model(study)
    for region, (before, after) in (("town", town), ("control", control)):
        for shift in (-20, 0, 20):
            percents = [before + shift] * 14 + [after + shift] * (3 if (region, shift) == ("town", -20) else 14)
            add_days(study, add_camera(study, f"{region}{shift}", region), percents, hours=3)


def test_the_difference_in_differences_is_not_moved_by_a_camera_that_dies(study):
    fill(study)
    (row,) = rows = maskwatch.effect(DATE, region="town", control="control")
    rates = [row[f"{side}{when}_rate"] for side in ("", "control_") for when in ("before", "after")]
    assert rates == pytest.approx([0.4, 0.6, 0.5, 0.55], abs=0.005)
    assert 0.05 < row["change_low"] < row["change"] == pytest.approx(0.15, abs=0.005)
    assert row["odds_ratio"] == pytest.approx(2.25 / (55 / 45), rel=0.03)
    assert (row["parallel"], row["reliable"], row["cameras"], row["days_before"]) == (True, True, 3, 14)
    assert "only if, without it, the rate in town would have moved" in " ".join(rows.notes)
    (alone,) = maskwatch.effect(str(DATE), region="town")
    assert (alone["change"], alone["control"]) == (pytest.approx(0.2, abs=0.005), None)


def test_the_window_starts_beyond_the_skipped_days(laptop):
    add_model(laptop)
    add_days(laptop, add_camera(laptop, "a"), [10] * 6 + [40] * 6 + [45, 50, 90, 95] + [60] * 6 + [5] * 6, hours=3)
    (row,) = maskwatch.effect(DATE, window=6, skip=2)
    assert (row["change"], row["days_before"], row["days_after"]) == (pytest.approx(0.2, abs=1e-3), 6, 6)
    assert (row["reliable"], row["why_unreliable"]) == (False, "too few cameras")


def test_regions_that_did_not_run_parallel_are_not_reliable(laptop):
    fill(laptop)
    for name in "abc":
        add_days(laptop, add_camera(laptop, name, "rising"), range(30, 58), hours=3)
    (row,) = rows = maskwatch.effect(DATE, region="rising", control="control")
    assert (row["parallel"], row["why_unreliable"]) == (False, "not parallel before the date")
    assert "did not run parallel" in rows.notes[1]


def test_a_correction_is_used_and_its_error_widens_the_interval(laptop):
    fill(laptop, control=(50, 50))
    (raw,) = maskwatch.effect(DATE, region="town", control="control")
    frames = [labelled_frame(20, 20, 16 + n % 3 - 1, 4 - n % 3 + 1, 4, 16) for n in range(21)]
    sql(laptop, "UPDATE daily_counts SET face_width = 20")
    save_labels(laptop, frames)
    (row,) = maskwatch.effect(DATE, region="town", control="control")
    assert (row["series"], row["change"]) == ("corrected", pytest.approx(raw["change"] / 0.6, abs=0.002))
    assert row["change_high"] - row["change"] > (raw["change_high"] - raw["change"]) / 0.6


def test_too_little_data_and_mistakes_get_a_message(laptop):
    with pytest.raises(EstimationError, match="no sightings for all cameras"):
        maskwatch.effect(DATE)
    fill(laptop)
    add_days(laptop, add_camera(laptop, "old", "swapped"), [20] * 14, hours=3)
    add_days(laptop, add_camera(laptop, "new", "swapped"), [80] * 14, DATE, hours=3)
    for day, given, message in (
        (MONDAY + timedelta(2), {"region": "town"}, "5 days with a rate before the date, and there are 2 for town"),
        ("2031-01-01", {"region": "town"}, "no sightings for town"),
        (DATE, {"region": "swapped"}, "no camera shows the same view before and after"),
        (DATE, {"control": "control"}, "in the control too"),
        (DATE, {"region": "town", "control": "contrl"}, "did you mean 'control'"),
        (DATE, {"window": 10**9}, "the window must be"),
        ("9999-12-31", {}, "too far"),
        ("", {}, "a date is missing"),
    ):
        with pytest.raises((EstimationError, InputError), match=message):
            maskwatch.effect(day, **given)
