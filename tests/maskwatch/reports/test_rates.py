from datetime import UTC, date, datetime, timedelta

import pytest
import sqlalchemy as sa

import maskwatch
from estimation.intervals import rate_interval
from maskwatch.errors import InputError
from maskwatch.reports import rates
from maskwatch.reports.query import Period
from storage.schema import COUNTS
from tests.studies import sql
from tests.totals import MONDAY, add_camera, add_days, add_model


@pytest.fixture
def filled(study):
    add_model(study)
    add_days(study, add_camera(study, "c", None, "Asia/Kolkata"), [50], expected=None)
    add_days(
        study, add_camera(study, "a", "north", "America/Chicago"), [80, 70, None, 60, 80, 70, 60, 90], expected=160
    )
    add_days(study, add_camera(study, "b", "north"), [20, 30], expected=50)
    return study


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("group", ["camera", "region", "all"])
def test_an_empty_study_has_no_rows(study, group):
    assert maskwatch.rates(group=group) == []
    add_model(study)
    assert all(maskwatch.rates(group=group, by=by) == [] for by in Period)


def test_daily_rows_are_those_of_the_view(filled, monkeypatch):
    monkeypatch.setitem(rates.CAMERAS_A_READ, Period.day, 2)
    sql(
        filled, "UPDATE daily_counts SET masked = 0, unmasked = 0, rate_low = NULL, rate_high = NULL WHERE masked = 900"
    )
    with filled.database.read() as connection:
        table = sa.Table("daily_mask_rates", sa.MetaData(), autoload_with=connection)
        raw = (column for column in table.c if not column.name.startswith("corrected"))
        view = connection.execute(sa.select(*raw).order_by("camera", "day")).mappings().all()
    assert maskwatch.rates() == view
    assert list(maskwatch.rates()[0]) == list(view[0])
    assert view[6]["mask_rate"] is None


def test_filters(filled):
    assert pick(maskwatch.rates(["b", "c"], end="2020-11-02"), "camera") == [("b",), ("c",)]
    assert pick(maskwatch.rates(region="north", start="2020/11/3", end=date(2020, 11, 4)), "masked") == [(700,), (300,)]
    assert maskwatch.rates("c", region="north") == []


def test_a_week_starts_on_monday_and_its_coverage_counts_lost_days(filled):
    assert pick(maskwatch.rates("a", by="week"), "week", "mask_rate", "frames", "frames_expected", "coverage") == [
        (MONDAY, 0.7, 480, 1120, 480 / 1120),
        (MONDAY + timedelta(7), 0.9, 80, 1120, 80 / 1120),
    ]
    assert pick(maskwatch.rates("a", by="month", start=MONDAY, end="2020-11-03"), "month", "coverage") == [
        (date(2020, 11, 1), 0.5)
    ]
    assert pick(maskwatch.rates("c", by="week"), "coverage") == [(None,)]


def test_hours_come_with_their_local_time(filled):
    first = maskwatch.rates("c", by="hour")[0]
    assert (first["hour"], first["local_time"]) == (datetime(2020, 11, 2, 2, 30, tzinfo=UTC), "08:00")
    assert first["rate_low"] < first["mask_rate"] == 0.5 < first["rate_high"]
    pooled = {row["hour"]: row["cameras"] for row in maskwatch.rates(by="hour", group="all", end=MONDAY)}
    assert [pooled[datetime(2020, 11, 2, hour, tzinfo=UTC)] for hour in (2, 8, 12, 14)] == [1, 2, 1, 2]


def test_a_region_is_clustered_by_camera(filled):
    north, nowhere = maskwatch.rates(group="region", end=MONDAY)
    expected = rate_interval([800, 200], [200, 800])
    assert pick([north], "region", "cameras", "mask_rate", "rate_low") == [("north", 2, 0.5, expected.low)]
    assert pick([nowhere], "region", "cameras") == [(None, 1)]
    assert pick([nowhere], *rates.RATE) == pick(maskwatch.rates("c"), *rates.RATE)


@pytest.mark.parametrize("by", list(Period))
def test_every_grouping_adds_up_and_one_camera_keeps_its_own_interval(filled, by):
    for group in ("camera", "region", "all"):
        rows = maskwatch.rates(by=by, group=group)
        assert [sum(row[name] for row in rows) for name in COUNTS] == [800, 6100, 3900, 100]
    for name in "ac":
        own = pick(maskwatch.rates(name, by=by), *rates.RATE)
        assert pick(maskwatch.rates(name, by=by, group="all"), *rates.RATE) == own


def test_another_model_is_read_only_when_named(filled):
    add_days(filled, 1, [10], model_id=add_model(filled, "second", counting=False))
    assert pick(maskwatch.rates("c"), "mask_rate") == [(0.5,)]
    assert pick(maskwatch.rates(model="second"), "mask_rate") == [(0.1,)]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"camera": "A"}, "did you mean 'a'"),
        ({"camera": "x' OR '1'='1"}, "no camera is named"),
        ({"camera": "a\0"}, "NUL"),
        ({"region": "nort"}, "did you mean 'north'"),
        ({"start": "01/02/2021"}, "YYYY-MM-DD"),
        ({"start": "2021-02-30"}, "not a date"),
        ({"start": "2021-02-02", "end": "2021-02-01"}, "is after"),
        ({"by": "year"}, "hour, day, week, month"),
        ({"model": "third"}, "models: first"),
    ],
)
def test_mistakes_are_named(filled, given, message):
    with pytest.raises(InputError, match=message):
        maskwatch.rates(**given)


def test_rows_are_ready_for_pandas(filled):
    frame = maskwatch.rates().to_pandas()
    assert frame.groupby(frame.day.dt.month).masked.sum().to_dict() == {11: 6100}
    again = maskwatch.rates(frame.camera.unique(), start=frame.day.to_numpy().min(), end=frame.day.max())
    assert again == maskwatch.rates()
    assert list(maskwatch.rates(start="2030-01-01").to_pandas().columns) == list(frame.columns)
