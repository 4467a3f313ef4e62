import json

import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from maskwatch.cameras.validation import validate
from maskwatch.cli.commands.cameras import group
from maskwatch.errors import InputError
from storage import cameras
from tests.studies import NOWHERE, insert_camera, sql


def command(*arguments):
    return CliRunner().invoke(group, arguments, catch_exceptions=False).stdout


def test_details_are_stored_listed_and_cleared(study):
    position = ("--latitude", "40.758", "--longitude", "-73.985")
    command("add", "a", NOWHERE, *position, "--tag", "indoor", "--tag", "mall, indoor", "--pixel-aspect", "2:1")
    command("edit", "a", "--rotation", "270", "--pixel-aspect", "")
    (row,) = json.loads(command("list", "--format", "json"))
    assert list(row.values())[7:12] == [40.758, -73.985, "indoor,mall", None, 270]


@pytest.mark.parametrize(
    "column", [{"latitude": 91}, {"longitude": -181}, {"latitude": "NaN"}, {"pixel_aspect": 0}, {"rotation": 45}]
)
def test_the_database_refuses_impossible_details(study, column):
    with pytest.raises(sa.exc.IntegrityError, match=f"{next(iter(column))}_must_be"):
        insert_camera(study, **column)


@pytest.mark.parametrize("column", ["region", "tags", "certificate"])
def test_sqlite_refuses_bytes_for_text(laptop, column):
    with pytest.raises(sa.exc.IntegrityError, match="text"):
        insert_camera(laptop, **{column: b"x"})


def test_tags_set_by_sql_may_be_untidy(study):
    insert_camera(study)
    sql(study, "UPDATE cameras SET tags = 'bus stop, indoor,,indoor '")
    with study.database.read() as connection:
        assert cameras.split_tags(cameras.find(connection, "plaza").tags) == ["bus stop", "indoor"]


@pytest.mark.parametrize(
    "text", ["-73.98", "-73,98", "-7.398E+01", "\u221273.98°", "73.98 W", "w73.98", "73°58'48\"W", "73° 58.8' W"]
)
def test_a_longitude_as_people_write_it(text):
    assert validate(longitude=text) == {"longitude": pytest.approx(-73.98)}


@pytest.mark.parametrize("text", ["nan", "91", "40 E", "-40 S", "40°61'", "4075800"])
def test_what_is_no_latitude_is_refused(text):
    with pytest.raises(InputError, match="not a latitude"):
        validate(latitude=text)
