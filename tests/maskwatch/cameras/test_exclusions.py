from datetime import timedelta

import pytest
import sqlalchemy as sa

import maskwatch as api
from tests.processes import maskwatch, rows
from tests.studies import daily, sql
from tests.totals import MONDAY, add_camera, add_days, add_model


@pytest.fixture
def two_cameras(study):
    add_model(study)
    for name, percent in (("plaza", 80), ("quay", 20)):
        add_days(study, add_camera(study, name), [percent] * 4)
    return study


def plaza_days(found):
    return sorted({(row["day"] - MONDAY).days for row in found if row["camera"] == "plaza"})


@pytest.mark.parametrize(
    ("first", "last", "left"), [(1, 2, [0, 3]), (None, 0, [1, 2, 3]), (3, None, [0, 1, 2]), (None, None, [])]
)
def test_excluded_days_are_in_no_report_or_view(two_cameras, first, last, left):
    days = {end: None if n is None else str(MONDAY + timedelta(n)) for end, n in (("first", first), ("last", last))}
    sql(
        two_cameras,
        "INSERT INTO exclusions (camera_id, first_day, last_day, reason) VALUES (1, :first, :last, 'x')",
        **days,
    )
    assert plaza_days(api.rates()) == left
    assert len(daily(two_cameras)) == 4 + len(left)
    assert len(api.rates(by="hour")) == len(sql(two_cameras, "SELECT * FROM hourly_mask_rates")) == 10 * (4 + len(left))
    assert [row["masked"] for row in api.trend()] == [1000 if day in left else 200 for day in range(4)]


def test_an_exclusion_has_a_reason_and_can_be_undone(laptop):
    add_model(laptop)
    add_days(laptop, add_camera(laptop, "plaza"), [50] * 2)
    assert (
        "after the last"
        in maskwatch("exclusions", "add", "plaza", "--reason=x", "--from=2020-11-03", "--to=2020-11-02", code=1).stderr
    )
    maskwatch("exclusions", "add", "plaza", "--from", "2020-11-03", "--reason", "A parade")
    assert rows("exclusions", "list") == [
        {"id": 1, "camera": "plaza", "first_day": "2020-11-03", "last_day": None, "reason": "A parade"}
    ]
    assert "no exclusion 2" in maskwatch("exclusions", "remove", 1, 2, code=1).stderr
    assert plaza_days(api.rates()) == [0]
    maskwatch("exclusions", "remove", 1)
    assert plaza_days(api.rates()) == [0, 1]


@pytest.mark.parametrize("day", ["2020-13-01", "soon"])
def test_the_database_refuses_a_day_that_it_would_misread(two_cameras, day):
    with pytest.raises((sa.exc.IntegrityError, sa.exc.DataError)):
        sql(two_cameras, "INSERT INTO exclusions (camera_id, first_day, reason) VALUES (1, :day, 'x')", day=day)
