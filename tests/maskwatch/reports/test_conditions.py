"""People, face widths and the fair range, in every report."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

import maskwatch
from estimation.fairness import TOO_DARK, TOO_SMALL
from maskwatch.reports.query import Period
from scheduler.pipeline.totals import sum_days
from tests.studies import sql
from tests.totals import MONDAY, add_camera, add_days, add_model


@pytest.fixture
def filled(study):
    """Four cameras in each region, for three weeks. The far region's faces are small, and the dim one's light poor."""
    add_model(study)
    for region, width, unfair in (("near", 30, None), ("far", 8, "too_small"), ("dim", 20, "too_dark")):
        for number in range(4):
            camera_id = add_camera(study, f"{region}{number}", region)
            add_days(study, camera_id, [50] * 21, hours=4)
            changes = f"people = 160, face_width = {width + number}" + (f", {unfair} = 100" if unfair else "")
            sql(study, f"UPDATE hourly_counts SET {changes} WHERE camera_id = {camera_id}")
            with study.database.write() as connection:
                sum_days(connection, 1, [(camera_id, MONDAY + timedelta(n)) for n in range(21)], {camera_id: "UTC"})
    return study


def values(rows, *names):
    return {tuple(row[name] for name in names) for row in rows}


def test_rates_of_every_period_and_group(filled):
    for by in Period:
        for group in ("camera", "region"):
            rows = maskwatch.rates(by=by, group=group)
            assert rows.columns[-3:] == ["people", "face_width", "why_unreliable"]
            assert all(row["people"] == 20 * row["frames"] for row in rows)
            near = (False, "too few sightings") if (by, group) == ("hour", "camera") else (True, None)
            expected = {("near", *near), ("far", False, TOO_SMALL), ("dim", False, TOO_DARK)}
            assert values(rows, "region", "reliable", "why_unreliable") == expected
        assert values(maskwatch.rates("far2", by=by), "face_width") == {(10,)}
        assert values(maskwatch.rates(by=by, group="all"), "face_width", "reliable") == {(21, False)}


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_trends_comparisons_effects_and_profiles(filled, tmp_path):
    (tmp_path / "survey.csv").write_text("date,share\n2020-11-02,45\n2020-11-03,55\n2020-11-04,65\n")
    for region, why in (("near", None), ("far", TOO_SMALL), ("dim", TOO_DARK)):
        for rows in (*(maskwatch.trend(region=region, by=by) for by in Period), maskwatch.trend(f"{region}0")):
            assert values(rows, "pooled_reliable", "adjusted_reliable", "why_unreliable") == {(not why, not why, why)}
        assert values(maskwatch.compare("survey.csv", region=region, pairs=True), "webcam_reliable") == {(not why,)}
        for by in ("hour", "weekday"):
            rows = maskwatch.profile(region=region, by=by)
            assert values(rows, "reliable", "why_unreliable") == {(not why, why)}
            assert rows[0]["people_per_frame"] == pytest.approx(20)
    assert maskwatch.effect("2020-11-12", region="near")[0]["reliable"]
    assert maskwatch.effect("2020-11-12", region="near", control="far")[0]["why_unreliable"] == TOO_SMALL


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_a_camera_that_has_stopped_still_weighs_in_the_adjusted_rate(filled):
    sql(filled, "DELETE FROM daily_counts WHERE too_small > 0 AND day > '2020-11-10'")
    last = maskwatch.trend(region=["near", "far"])[-1]
    assert (last["pooled_reliable"], last["adjusted_reliable"], last["why_unreliable"]) == (True, False, TOO_SMALL)


def test_a_model_that_counts_no_people_gives_none(study):
    add_model(study)
    add_days(study, add_camera(study, "a"), [50] * 3)
    for by in Period:
        assert values([*maskwatch.rates(by=by), *maskwatch.rates(by=by, group="all")], "people") == {(None,)}
    assert values([*maskwatch.profile(), *maskwatch.profile(by="weekday")], "people_per_frame") == {(None,)}


def test_the_hourly_view_has_the_rows_of_rates(filled):
    for camera_id, (frames, masked, unmasked) in enumerate(
        [(8, 0, 0), (3, 5, 0), (90, 0, 4), (2, 1, 9), (50, 9, 9)], 1
    ):
        changes = f"frames = {frames}, masked = {masked}, unmasked = {unmasked}, too_small = {min(masked, 5)}"
        sql(filled, f"UPDATE hourly_counts SET {changes} WHERE camera_id = {camera_id}")
    with filled.database.read() as connection:
        query = sa.text("SELECT * FROM hourly_mask_rates WHERE day = '2020-11-02' ORDER BY camera, hour")
        view = connection.execute(query).mappings().all()
    rows = maskwatch.rates(by="hour", end=MONDAY)
    for name in set(rows.columns) - {"hour", "local_time", "reliable"}:
        assert [row[name] for row in view] == pytest.approx([row[name] for row in rows]), name
    assert not any(row["reliable"] for row in (*view, *rows))
