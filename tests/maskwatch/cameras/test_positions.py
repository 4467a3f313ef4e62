from pathlib import Path

import pytest
from typer.testing import CliRunner

from maskwatch.cameras.positions import check_position
from maskwatch.cli.commands.cameras import group
from maskwatch.errors import InputError
from scheduler.pipeline.recount import catch_up
from tests.studies import NOWHERE, START, count_frames, daily, faces, insert_camera, sql

AUCKLAND = ("--latitude", "-36.85", "--longitude", "174.76")


def said(*arguments):
    return CliRunner().invoke(group, arguments, catch_exceptions=False).stderr


def zones(study):
    return [zone for (zone,) in sql(study, "SELECT timezone FROM cameras ORDER BY id")]


def test_a_position_gives_the_zone_where_none_is_stated(study):
    assert "Pacific/Auckland, from its position" in said("add", "a", NOWHERE, *AUCKLAND)
    assert "stay in UTC" in said("add", "b", NOWHERE, *AUCKLAND, "--timezone", "UTC")
    assert "days are UTC" in said("add", "ship", NOWHERE, "--latitude", "-30", "--longitude", "-130")
    Path("list.csv").write_text(f"name,url,latitude,longitude\nc,{NOWHERE}?c,33.45,-112.07\n")
    assert "from positions: America/Phoenix (1)" in said("import", "list.csv")
    assert zones(study) == ["Pacific/Auckland", "UTC", None, "America/Phoenix"]


def test_a_position_set_by_sql_gives_the_zone_too(study):
    first = insert_camera(study, "inserted", latitude=-36.85, longitude=174.76)
    insert_camera(study, "updated")
    count_frames(study, first, [(START, faces(1))])
    assert daily(study)[0][:2] == ("inserted", "2020-11-03")
    sql(study, "UPDATE cameras SET latitude = 48.85, longitude = 2.35")
    catch_up(study)
    assert zones(study) == ["Pacific/Auckland", "Europe/Paris"]


@pytest.mark.parametrize(("odd", "added"), [("40.75,73.98", 2), ("35.68,139.69", 3), ("40.75,73.98,Asia/Bishkek", 3)])
def test_a_lost_minus_sign_shows_against_the_other_rows(laptop, odd, added):
    rows = (f"{n},{NOWHERE}?{n},{place}\n" for n, place in enumerate(("42.36,-71.06", "39.95,-75.17", odd)))
    Path("list.csv").write_text("name,url,lat,lon,timezone\n" + "".join(rows))
    assert ("correct its sign" in said("import", "list.csv")) == (added == 2)
    assert len(zones(laptop)) == added


def test_a_position_does_not_shift_days_that_are_already_counted(study):
    count_frames(study, insert_camera(study), [(START, faces(1))])
    Path("list.csv").write_text("name,lat,lon\nplaza,-36.85,174.76\n")
    assert "days are UTC" in said("import", "list.csv")
    assert "--timezone Pacific/Auckland" in said("edit", "plaza", *AUCKLAND)
    assert zones(study) == [None] and daily(study)[0][1] == "2020-11-02"


@pytest.mark.parametrize(
    ("latitude", "longitude", "zone", "cause"),
    [
        (-73.98, 40.75, None, "swapped"),
        (2.35, 48.85, None, "swapped"),
        (12.5, 41.9, "Europe/Lisbon", None),
        (40.75, 73.98, "America/New_York", "wrong sign"),
        (40.75, None, None, "go together"),
        (34.05, -118.24, "America/New_York", None),
        (-77.85, 166.67, None, None),
    ],
)
def test_slips_in_a_position(latitude, longitude, zone, cause):
    values = {"latitude": latitude, "longitude": longitude, "timezone": zone}
    if cause:
        with pytest.raises(InputError, match=cause):
            check_position(values, None)
    else:
        assert check_position(values, None) is None
