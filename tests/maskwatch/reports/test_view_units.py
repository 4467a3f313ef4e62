from datetime import timedelta

import numpy as np
import pytest

import maskwatch
from scheduler.days import day_start
from storage import view_changes
from storage.view_changes import ViewChange
from tests.totals import MONDAY, add_camera, add_days, add_hours, add_model

ZONE = "America/Denver"


def turn(study, camera, old_hour, new_hour):
    times = (day_start(MONDAY, ZONE) + timedelta(hours=hour, minutes=50) for hour in (old_hour, new_hour))
    with study.database.write() as connection:
        view_changes.add(connection, [ViewChange(camera, *times)])


def turned_camera(study, last_hour_of_old_view):
    """It sees 80% until that hour of the eighth day, and 20% after it."""
    camera, turned_at = add_camera(study, "turned", timezone=ZONE), 7 * 24 + last_hour_of_old_view
    add_hours(study, camera, [{h: 80 if 24 * d + h <= turned_at else 20 for h in range(8, 18)} for d in range(14)])
    return camera, turned_at


@pytest.mark.parametrize("by", ["hour", "day", "week"])
@pytest.mark.parametrize(("old_hour", "hours_later"), [(12, 1), (17, 15)])
def test_a_turn_from_80_to_20_percent_among_five_cameras_makes_no_step(study, by, old_hour, hours_later):
    add_model(study)
    for number, percent in enumerate((40, 50, 60, 70)):
        add_days(study, add_camera(study, f"c{number}", timezone=ZONE), [percent] * 14)
    camera, turned_at = turned_camera(study, old_hour)
    assert np.ptp([row["adjusted_rate"] for row in maskwatch.trend(by=by)]) > 0.08
    turn(study, camera, turned_at, turned_at + hours_later)
    assert [row["adjusted_rate"] for row in maskwatch.trend(by=by)][:2] == pytest.approx([0.54] * 2, abs=0.02)
    assert np.ptp([row["adjusted_rate"] for row in maskwatch.trend(by=by)]) < 0.005


def test_a_lone_cameras_two_views_are_not_joined(laptop):
    add_model(laptop)
    camera, turned_at = turned_camera(laptop, 12)
    turn(laptop, camera, turned_at, turned_at + 1)
    adjusted = [row["adjusted_rate"] for row in maskwatch.trend()]
    assert adjusted == [pytest.approx(0.8, abs=0.001)] * 7 + [None] * 7
