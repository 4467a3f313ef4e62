import json
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from inference.faces import Face
from maskwatch.cli.main import app
from scheduler.monitoring.verdicts import Evidence, assess
from storage import corrections
from tests.studies import START, count_frames, faces, insert_camera, sql
from tests.totals import add_model

BUSY = Evidence(frames=4, heads=40, readable=20, face_width=24)


@pytest.mark.parametrize(
    ("changes", "verdict", "words"),
    [
        ({}, "good", "fair at this size"),
        ({"failure": "is offline"}, "failing", "is offline"),
        ({"frames": 0}, None, "no frame"),
        ({"unfit_in_review": True}, "unfit", "by eye"),
        ({"heads": 0, "readable": 0, "face_width": None}, "no_people", "in 4 frames"),
        ({"readable": 0, "face_width": None}, "unfit", "no face could be read"),
        ({"heads": 1, "readable": 0, "face_width": None}, "marginal", "too few"),
        ({"heads": 2, "readable": 2}, "marginal", "too few"),
        ({"heads": 400}, "marginal", "few of the people"),
        ({"face_width": 9.5, "too_small": 20}, "unfit", "9.5 px wide, and the model is fair from 20 px"),
        ({"face_width": 17, "too_small": 20}, "marginal", "17 px wide"),
        ({"too_small": 8}, "marginal", "often too small"),
        ({"too_dark": 10}, "marginal", "50% of faces"),
        ({"too_dark": 4}, "good", "fair"),
    ],
)
def test_each_kind_of_camera(changes, verdict, words):
    found = assess(replace(BUSY, **changes), fair_width=20)
    assert found.verdict == verdict and words in found.reason


@given(st.lists(st.integers(0, 30), min_size=4, max_size=4), st.floats(1, 60), st.none() | st.floats(1, 60))
def test_good_needs_people_in_conditions_in_which_the_model_is_fair(counts, width, fair_width):
    fair, small, dark, unread = counts
    readable = fair + small + dark
    seen = Evidence(3, readable + unread, readable, width if readable else None, small, dark)
    if assess(seen, fair_width).verdict == "good":
        assert fair_width and fair >= 3 * (small + dark) and fair > 0


def test_a_studys_cameras_are_judged_by_their_latest_week_everywhere(study):
    add_model(study)
    large = [Face((30 * n, 30, 30 * n + 25, 55), "mask", 0.9, "mask") for n in range(4)]
    histories = {
        "cam10": [(START - timedelta(30), faces(15)), (START, large)],
        "cam2": [(START, faces(4, 4))],
        "cam3": [(START, [])],
        "cam4": [(START, large)],
        "cam5": [],
        "cam6": [(START, large)],
    }
    for name, frames in histories.items():
        camera_id = insert_camera(study, name)
        if frames:
            count_frames(study, camera_id, frames)
    sql(study, "UPDATE camera_states SET failures = 1, last_outcome = 'offline' WHERE camera_id = 4")
    unfit_in_review = "INSERT INTO corrections (camera_id, model_id, first_day, last_day, basis)"
    sql(study, f"{unfit_in_review} VALUES (6, 1, '2020-01-01', :last, 'unfit')", last=str(corrections.LATEST))
    expected = {"cam2": "unfit", "cam3": "no_people", "cam4": "failing", "cam5": None, "cam6": "unfit", "cam10": "good"}
    listed, status = (
        json.loads(CliRunner().invoke(app, [*command, "--format", "json"], catch_exceptions=False).stdout)
        for command in (["cameras", "list"], ["status"])
    )
    assert [(row["name"], row["verdict"]) for row in listed] == list(expected.items())
    assert {row["camera"]: row["verdict"] for row in status} == expected
