"""People, face widths, and whether a rate was taken in conditions in which its model is fair."""

from datetime import timedelta

import numpy as np
import pytest

from inference.faces import AWAY, Face
from maskwatch.cameras import counting
from scheduler.models import pin_model
from scheduler.upgrade import finish_upgrade
from tests.studies import START, assert_totals_match_a_rebuild, count_frames, daily, insert_camera, jpeg, sql

GREY = np.zeros((100, 1000), np.uint8)
SMALL, DARK = "faces too small for the model", "light too poor for the model"


def crowd(width, kinds=("mask", "no_mask") * 10):
    return [Face((40 * n, 40, 40 * n + width, 40 + width), kind, 0.9, kind) for n, kind in enumerate(kinds)]


def count_hours(study, hours):
    """Each hour is a face width and a light. The model is fair from 10 pixels, and in poor light from 16."""
    pin_model(study)
    sql(study, "UPDATE models SET fair_width = 10, fair_width_poor_light = 16")
    frames = [(START + timedelta(hours=n), crowd(width), GREY, light) for n, (width, light) in enumerate(hours)]
    count_frames(study, insert_camera(study), frames)


@pytest.mark.parametrize(
    ("hours", "width", "why"),
    [
        ([(12.5, "good")] * 10, 12.5, None),
        ([(7, "good")] * 10, 7, SMALL),
        ([(7, "dark")] * 10, 7, SMALL),
        ([(12, "poor")] * 10, 12, DARK),
        ([(18, "poor")] * 10, 18, None),
        ([(30, "dark")] * 10, 30, DARK),
        ([(12, "good")] * 8 + [(14, "dark")] * 2, 12, None),
        ([(12, "good")] * 6 + [(14, "dark")] * 4, 12, DARK),
        ([(12, "good")], 12, "too few sightings"),
    ],
)
def test_a_rate_is_reliable_only_within_the_models_fair_range(study, hours, width, why):
    count_hours(study, hours)
    assert daily(study, "face_width, why_unreliable, reliable") == [(width, why, why is None)]
    assert_totals_match_a_rebuild(study)


@pytest.mark.parametrize(("counts_people", "people", "in_zone"), [(True, 5, 3), (False, None, None)])
def test_people_are_all_counted_heads_and_zones_apply(study, counts_people, people, in_zone):
    pin_model(study)
    sql(study, "UPDATE models SET counts_people = :counts", counts=counts_people)
    heads = [*crowd(12, ["mask", "no_mask", "unsure"]), *crowd(30, [AWAY, AWAY]), Face((0, 0, 9, 9), AWAY, 0.3, None)]
    count_frames(study, insert_camera(study), [(START, heads, GREY)])
    assert daily(study, "masked, unmasked, unsure, people, face_width") == [(1, 1, 1, people, 12)]
    counting.add_zone(study, "plaza", "ignore", (0, 0, 0.03, 1))
    assert daily(study, "people") == [(in_zone,)]


def test_a_crowd_in_one_hour_lacks_hours_and_not_sightings(laptop):
    count_frames(laptop, insert_camera(laptop), [(START, crowd(30, ["mask", "no_mask"]) * 50, GREY)])
    assert daily(laptop, "masked, why_unreliable") == [(50, "sightings in too few hours")]


def test_an_upgrade_measures_the_light_of_stored_frames(study):
    count_hours(study, [(30, None)] * 10)
    assert daily(study, "why_unreliable") == [(None,)]
    for (key,) in sql(study, "SELECT frame_key FROM captures WHERE id > 1"):
        study.frames.put(key, jpeg(GREY + 5))
    finish_upgrade(study)
    assert daily(study, "masked, why_unreliable") == [(100, DARK)]
