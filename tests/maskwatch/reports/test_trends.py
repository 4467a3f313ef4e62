import pytest

import maskwatch
from maskwatch.errors import InputError
from maskwatch.reports.lines import trend_lines
from maskwatch.reports.query import Period, Query
from maskwatch.reports.trends import trend
from tests.studies import sql
from tests.totals import add_camera, add_days, add_hours, add_model


@pytest.fixture
def dying(study):
    add_model(study)
    add_days(study, add_camera(study, "steady"), [80, 80, 80, None, 80])
    add_days(study, add_camera(study, "dies"), [20, 20])
    return study


def column(rows, name):
    return [row[name] for row in rows]


def test_an_empty_study_has_no_trend(study):
    assert maskwatch.trend() == []
    add_model(study)
    assert maskwatch.trend() == []


def test_the_adjusted_trend_outlives_a_camera(dying):
    rows = maskwatch.trend()
    assert column(rows, "cameras") == [2, 2, 1, 1]
    assert column(rows, "pooled_rate") == [0.5, 0.5, 0.8, 0.8]
    assert column(rows, "adjusted_rate") == pytest.approx([0.5] * 4, abs=1e-4)


@pytest.mark.parametrize("by", list(Period))
def test_the_pooled_trend_is_the_rate_of_all_cameras(dying, by):
    for camera in (None, "steady"):
        rows, pooled = maskwatch.trend(camera, by=by), maskwatch.rates(camera, by=by, group="all")
        for ours, theirs in ((by, by), ("pooled_rate", "mask_rate"), ("pooled_low", "rate_low")):
            assert column(rows, ours) == column(pooled, theirs)


def test_too_many_hours_are_refused_before_they_are_read(dying, monkeypatch):
    monkeypatch.setattr("maskwatch.reports.panel.MAX_CELLS", 100)
    with pytest.raises(InputError, match="camera-hours"):
        maskwatch.trend(by="hour")
    assert len(maskwatch.trend(by="hour", end="2020-11-03")) == 20


def test_unlinked_days_are_explained(dying):
    add_days(dying, add_camera(dying, "late"), [None] * 9 + [10])
    assert "1 day whose cameras never ran alongside" in maskwatch.trend().notes[0]


def add_whole_days(study, name, hours, zone="Asia/Kolkata"):
    """80% wear a mask before local noon and 40% after. `hours` are those that each day was watched."""
    camera_id = add_camera(study, name, timezone=zone)
    add_hours(study, camera_id, [{hour: 80 if hour < 12 else 40 for hour in day} for day in hours])


WHOLE, MORNING, EVENING = range(24), range(12), range(12, 24)


@pytest.mark.parametrize("by", ["day", "week"])
@pytest.mark.parametrize("cameras", ["a", "abc"])
def test_lost_hours_move_the_pooled_trend_but_not_the_adjusted(study, cameras, by):
    add_model(study)
    for name, zone in zip(cameras, ("Asia/Kolkata", "America/Chicago", "UTC"), strict=False):
        add_whole_days(study, name, [EVENING, *[WHOLE] * 6, *[MORNING] * 7, range(3)], zone)
    rows = maskwatch.trend(by=by)
    assert column(rows, "pooled_rate")[-2:] == [0.8, 0.8]
    assert column(rows, "adjusted_rate") == pytest.approx([0.6] * len(rows), abs=0.015)
    assert rows.notes == []


def test_a_large_study_leaves_out_the_part_days_whose_hours_it_does_not_read(study, monkeypatch):
    monkeypatch.setattr("estimation.time_of_day.MOST_CAMERA_DAYS", 16)
    add_model(study)
    add_whole_days(study, "a", [WHOLE, EVENING, *[WHOLE] * 10, MORNING])
    for name in "bcd":
        add_whole_days(study, name, [*[WHOLE] * 12, MORNING])
    assert column(maskwatch.trend(), "adjusted_rate") == pytest.approx([0.6] * 13, abs=0.015)


def test_a_change_of_interval_loses_no_hours(study, monkeypatch):
    monkeypatch.setattr("estimation.time_of_day.MOST_CAMERA_DAYS", 0)
    add_model(study)
    for name in "ab":
        add_whole_days(study, name, [WHOLE] * 4)
    sql(study, "UPDATE daily_counts SET frames = 1440, frames_expected = 1440 WHERE day > '2020-11-03'")
    assert column(maskwatch.trend(), "adjusted_reliable") == [True] * 4


def test_a_part_day_with_nothing_to_compare_it_with_is_not_reliable(study):
    add_model(study)
    for name in "abcd":
        add_whole_days(study, name, [EVENING] * 3 + [range(10)])
    rows = maskwatch.trend()
    assert column(rows, "adjusted_reliable") == [True, True, True, False]
    assert "1 day watched at other hours" in rows.notes[0]


def test_each_model_has_a_line_that_breaks_at_a_gap(dying):
    add_days(dying, 1, [70, 70], model_id=add_model(dying, "second", counting=False))
    lines = trend_lines(trend(dying.database, Query()), Period.day)
    assert [(line.label, list(map(len, line.runs))) for line in lines] == [
        ("Adjusted for cameras (first)", [3, 1]),
        ("Adjusted for cameras (second)", [2]),
        ("Pooled (first)", [3, 1]),
    ]


def test_a_grouped_trend_is_each_groups_own_trend(study):
    add_model(study)
    for name, region, tags, percents in (
        ("a", "north", "shop, indoor", [80, 70, 60]),
        ("b", "north", "shop", [20, None, 40]),
        ("c", "south", "shops", [None, 50, 55]),
        ("d", None, None, [10, 15]),
    ):
        add_days(study, add_camera(study, name, region, tags=tags), percents)
    for group, names in (("region", ["north", "south"]), ("tag", ["indoor", "shop", "shops"]), ("camera", "abcd")):
        rows = maskwatch.trend(group=group)
        alone = [{group: name} | row for name in names for row in maskwatch.trend(**{group: name})]
        assert rows == alone + [{group: None} | row for row in maskwatch.trend("d") if group != "camera"]
    assert set(column(maskwatch.trend(group="tag", tag="shop"), "tag")) == {"shop"}
    assert set(column(maskwatch.rates(tag=["indoor", "shops"]), "camera")) == {"a", "c"}
    assert maskwatch.rates(tag="shop", region="south") == []
    with pytest.raises(InputError, match="no tag is named 'indor': did you mean 'indoor'"):
        maskwatch.trend(tag="indor")
    with pytest.raises(InputError, match="none of the named cameras has the tag 'shop'"):
        maskwatch.rates("d", tag="shop")
