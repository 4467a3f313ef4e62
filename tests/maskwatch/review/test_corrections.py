"""From answers to corrected rates, in every report."""

import json
from datetime import timedelta

import pytest

import maskwatch
from estimation.checks import Answer
from maskwatch.cameras import counting as zones
from maskwatch.cameras import editing
from maskwatch.reports.query import Query
from maskwatch.reports.rates import CORRECTED
from maskwatch.reports.validation import validation
from scheduler.pipeline.recount import catch_up, recount_cameras
from storage import corrections, exclusions, view_changes
from tests.planted import PlantedStudy
from tests.reviews import GOOD
from tests.studies import START, assert_totals_match_a_rebuild, daily, sql
from tests.totals import MONDAY, add_model


def bases(study):
    catch_up(study)
    query = "SELECT name, basis FROM corrections JOIN cameras ON id = camera_id WHERE model_id = 1 ORDER BY first_day"
    return sorted(sql(study, query), key=lambda row: row[0])


def checked(study):
    catch_up(study)
    return list(validation(study.database, Query()).rows)


def covers(row, rate):
    return row["corrected_low"] <= rate <= row["corrected_high"]


def test_answers_correct_their_own_camera_and_only_others_that_match(study):
    planted = PlantedStudy(study)
    planted.add("far", [0.3, 0.7], faces_a_frame=100)
    planted.add("twin", [0.5], width=15)
    planted.add("night", [0.5], light="poor", faces_a_frame=10)
    planted.add("near", [0.535], GOOD, width=40, faces_a_frame=30)
    before = maskwatch.rates()
    planted.answer(300, "far")

    assert bases(study) == [("far", "own"), ("twin", "matching")]
    low, high, near, night, twin = rows = maskwatch.rates()
    assert all(old.items() < new.items() for old, new in zip(before, rows, strict=True))
    assert low["rate_low"] > 0.33 and covers(low, 0.3) and covers(high, 0.7) and covers(twin, 0.5)
    assert (near["corrected_rate"], night["corrected_rate"]) == (None, None)
    # Its own answers make a rate reliable outside the model's fair range. Another camera's do not.
    assert [(row["reliable"], row["corrected_reliable"]) for row in (high, twin)] == [(False, True), (False, False)]
    assert "a correction for 2 of 4 cameras" in rows.notes[0]
    assert "corrected_rate" not in maskwatch.rates("near").columns

    in_view = daily(study, ", ".join(CORRECTED))
    assert in_view[2:4] == [(None,) * 4] * 2
    assert in_view[:2] + in_view[4:] == [tuple(row[name] for name in CORRECTED) for row in (low, high, twin)]
    assert_totals_match_a_rebuild(study)
    assert covers(maskwatch.rates("far", by="week")[0], 0.5) and covers(maskwatch.rates("far", by="hour")[0], 0.3)

    editing.purge(study, "far", lambda _: None)
    assert (bases(study), sql(study, "SELECT * FROM review_answers"), daily(study, "corrected_rate")[-1]) == (
        [],
        [],
        (None,),
    )


def test_rates_over_several_cameras_correct_each_by_itself(laptop, tmp_path):
    planted, rates = PlantedStudy(laptop), [0.3] * 6 + [0.7] * 6
    planted.add("far", rates, faces_a_frame=40)
    planted.add("near", rates, GOOD, width=40, faces_a_frame=25)
    (raw,) = maskwatch.effect(MONDAY + timedelta(6))
    planted.answer(400, "far")

    (pooled,) = maskwatch.rates(group="all", end=MONDAY)
    far, near = maskwatch.rates(end=MONDAY)
    sizes = [row["masked"] + row["unmasked"] for row in (far, near)]
    assert pooled["corrected_rate"] * sum(sizes) == pytest.approx(far["corrected_rate"] * sizes[0] + near["masked"])
    trend = maskwatch.trend()
    assert sum(row["corrected_rate"] for row in trend[:6]) / 6 == pytest.approx(0.3, abs=0.025)
    assert sum(row["adjusted_rate"] for row in trend[:6]) / 6 > 0.335
    assert [(row["adjusted_reliable"], row["corrected_reliable"]) for row in trend] == [(False, True)] * 12
    assert maskwatch.trend(group="camera")[-1]["corrected_rate"] is None
    (effect,) = maskwatch.effect(MONDAY + timedelta(6))
    assert effect["series"] == "corrected" and raw["change"] < effect["change"] == pytest.approx(0.4, abs=0.03)

    survey = tmp_path / "survey.csv"
    survey.write_text("date,share\n" + "".join(f"{MONDAY + timedelta(n)},{rate}\n" for n, rate in enumerate(rates)))
    (corrected,), (adjusted,) = compared = maskwatch.compare(survey), maskwatch.compare(survey, series="adjusted")
    assert corrected["series"] == "corrected" and "corrected for the model's errors" in compared[0].notes[0]
    assert corrected["mean_absolute_gap"] < adjusted["mean_absolute_gap"]


def test_cameras_with_too_few_answers_each_share_them(laptop):
    planted = PlantedStudy(laptop)
    for name in "abcd":
        planted.add(name, [0.5], faces_a_frame=20)
    planted.answer(40)
    assert bases(laptop) == []
    planted.answer(80)
    assert bases(laptop) == [(name, "matching") for name in "abcd"]


def test_the_interval_allows_for_what_a_model_that_looks_for_faces_did_not_list(laptop):
    planted = PlantedStudy(laptop)
    planted.add("far", [0.5])
    planted.answer(150)
    of_heads = checked(laptop)[0]
    sql(laptop, "UPDATE models SET counts_people = false")
    of_faces = checked(laptop)[0]
    assert of_faces["checked_rate"] == of_heads["checked_rate"]
    assert of_faces["checked_low"] < of_heads["checked_low"] - 0.01


def test_a_camera_whose_heads_cannot_be_told_is_unfit_and_gets_no_more_answers(laptop):
    planted = PlantedStudy(laptop)
    blurred = planted.add("blurred", [0.5])
    planted.add("clear", [0.5], faces_a_frame=20)
    planted.answer(30, "blurred", choose=lambda _: Answer.cant_tell)
    planted.answer(100)
    assert bases(laptop) == [("blurred", "unfit"), ("clear", "own")]
    assert checked(laptop)[0]["answers"] <= 40
    assert "mostly can't be told" in maskwatch.rates("blurred").notes[0]
    with laptop.database.read() as connection:
        assert corrections.unfit_cameras(connection) == {blurred}


def test_answers_outlive_their_frames_and_their_model(study):
    planted = PlantedStudy(study)
    camera = planted.add("far", [0.5], faces_a_frame=200)
    planted.answer(200)
    (before,) = maskwatch.rates()
    sql(study, "UPDATE captures SET frame_bytes = NULL")
    add_model(study, "second")
    # The second model draws larger boxes, counts what the first left unsure, and does not list its faint candidates.
    sql(study, "INSERT INTO analyses SELECT capture_id, 2, width, height, region, light FROM analyses")
    sql(
        study,
        "INSERT INTO faces (capture_id, model_id, number, x1, y1, x2, y2, score, label, counted_as) SELECT capture_id, "
        "2, number, x1 - 2, y1 - 2, x2 + 2, y2 + 2, score, label, label FROM faces WHERE counted_as IS NOT NULL",
    )
    recount_cameras(study, [camera], lambda _: None)
    (after,) = maskwatch.rates()
    assert maskwatch.rates(model="first") == [before]
    assert after["masked"] > before["masked"] and covers(after, 0.5) and not after["corrected_reliable"]
    assert [checked(study)[0][name] for name in ("answers", "correction")] == [200, "earlier"]


def test_zones_and_exclusions_take_answers_out_until_they_are_undone(laptop):
    planted = PlantedStudy(laptop)
    camera = planted.add("far", [0.5, 0.5])
    planted.answer(200)
    whole = checked(laptop)[0]
    zones.add_zone(laptop, "far", "ignore", (0, 0, 0.3, 1))
    assert 110 < (part := checked(laptop)[0])["answers"] < 170 and part["correction"] == "own"
    zones.remove_zones(laptop, "far", [1])
    with laptop.database.write() as connection:
        exclusion = exclusions.add(connection, camera, None, MONDAY, "fog")
    assert 70 < checked(laptop)[0]["answers"] < 130
    with laptop.database.write() as connection:
        exclusions.remove(connection, [exclusion])
    assert checked(laptop)[0] == whole


def test_answers_from_within_a_zone_do_not_vouch_for_the_whole_view(laptop):
    planted = PlantedStudy(laptop)
    planted.add("far", [0.5])
    zones.add_zone(laptop, "far", "count", (0, 0, 0.5, 1))
    planted.answer(100)
    assert bases(laptop) == [("far", "own")]
    zones.remove_zones(laptop, "far", [1])
    assert bases(laptop) == [("far", "earlier")]


def test_a_zoom_ends_a_correction_and_a_turn_does_not(laptop):
    planted = PlantedStudy(laptop)
    camera = planted.add("far", [0.5])
    planted.add("steady", [0.5] * 3, GOOD, width=80, faces_a_frame=10)
    planted.answer(150, "far")
    planted.add("far", [0.5], first_day=1)
    planted.add("far", [0.5], GOOD, width=40, first_day=2)
    with laptop.database.write() as connection:
        days = [(START + timedelta(n, hours=-11), START + timedelta(n)) for n in (1, 2)]
        view_changes.add(connection, [view_changes.ViewChange(camera, *times) for times in days])
    assert [row["corrected_rate"] is None for row in maskwatch.rates("far")] == [False, False, True]
    assert [rate is None for (rate,) in daily(laptop, "corrected_rate")[:3]] == [False, False, True]
    assert [row["corrected_rate"] is None for row in maskwatch.rates(group="all")] == [False, False, True]
    assert all(covers(row, 0.5) for row in maskwatch.trend())


@pytest.mark.parametrize(
    ("source", "expected"),
    [("far", [("far", "own"), ("twin", "matching")]), (None, [(name, "unknown") for name in ("far", "near", "twin")])],
)
def test_a_calibration_from_0_2_0_holds_where_its_frames_came_from(laptop, source, expected):
    planted = PlantedStudy(laptop)
    for name, width in (("far", 14), ("near", 40), ("twin", 14)):
        planted.add(name, [0.5], width=width, faces_a_frame=30)
    sightings = daily(laptop, "masked, unmasked")[0] if source else (0, 0)
    sample = {"capture_ids": list(range(1, 11)) if source else [], "sightings": sightings}
    measures = {
        "frames": 10,
        "parameters": [0.7, 0.0, 0.0, 0.5, 0.0, 0.0],
        "covariance": [[0.0] * 6] * 6,
        "sample": sample,
    }
    sql(laptop, "INSERT INTO calibrations VALUES (1, '2020-11-03 00:00:00', 'a.json', :m)", m=json.dumps(measures))
    assert bases(laptop) == expected
    far, *others = maskwatch.rates()
    assert far["corrected_rate"] == pytest.approx(far["masked"] / (far["masked"] + far["unmasked"] * 0.7 / 0.5))
    assert [row["corrected_reliable"] for row in (far, *others)] == [bool(source), False, False]
