import json
import subprocess
import sys
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import maskwatch
from estimation.intervals import rate_interval
from maskwatch.errors import InputError
from maskwatch.reports.export import export
from maskwatch.reports.query import Query
from tests.planted import PlantedStudy
from tests.studies import sql
from tests.totals import add_camera, add_counts, add_model

ODD = '=Zürich; "Nord", 渋谷'
CAMERAS = {
    ODD: {"timezone": "America/New_York", "latitude": 40.7, "longitude": -74.0, "tags": "shop,see http://10.1.2.3/a"},
    "cams.example-now-hunter2": {"url": "http://bob:hunter2@cams.example/now.jpg", "timezone": "Asia/Kolkata"},
    "door-sesame99": {"url": "http://cams.example/door.jpg", "headers": '{"X-Key": "sesame99"}'},
}


@pytest.fixture
def filled(study):
    add_model(study)
    random = np.random.default_rng(0)
    for name, settings in CAMERAS.items():
        counts = random.poisson(20, (2, 4, 24)) * (np.arange(4) != 1)[:, None]
        add_counts(study, add_camera(study, name, "north", **settings), *counts, first=date(2020, 10, 30))
    add_camera(study, "no frames", "south")
    return study


def read(name):
    return pd.read_csv(f"package/{name}.csv")


def assert_valid():
    """In another process, since frictionless changes the csv module's settings and warns as it is imported."""
    done = subprocess.run(
        [sys.executable, "-m", "frictionless", "validate", "--json", "package/datapackage.json"],
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout)["valid"], done.stdout


def test_the_package_is_valid_and_gives_the_studys_rates(filled):
    files = maskwatch.export("package")
    assert {row["file"] for row in files} == {path.name for path in Path("package").iterdir()}
    assert_valid()
    days, ours = read("daily_counts"), maskwatch.rates().to_pandas()
    hours = read("hourly_counts").groupby(["camera", "day"], sort=False)
    for name in ("masked", "unmasked", "mask_rate", "rate_low", "rate_high"):
        assert days[name].tolist() == pytest.approx(ours[name].tolist(), nan_ok=True)
    for day in days.dropna(subset="mask_rate").itertuples():
        own = hours.get_group((day.camera, day.day))
        found = rate_interval(own.masked.tolist(), own.unmasked.tolist())
        assert (found.rate, found.low, own.frames.sum()) == pytest.approx((day.mask_rate, day.rate_low, day.frames))
    assert len(hours.get_group((f"'{ODD}", "2020-11-01"))) == 25
    assert read("cameras").set_index("camera").longitude[f"'{ODD}"] == -74
    assert read("cameras").verdict.fillna("").tolist().count("good") == 3
    described = json.loads(Path("package/datapackage.json").read_text())
    assert (described["model"]["hash"][:10], described["software"]["version"]) == (b"first".hex(), version("maskwatch"))
    methods = Path("package/methods.md").read_text()
    assert (
        f"{ours.frames.sum():,} frames from 3 cameras in 1 region, taken from 30 October 2020 to 2 November" in methods
    )
    assert f"{ours.masked.sum():,} masked" in methods and "simulated" not in methods


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_it_holds_no_address_or_secret(filled):
    sql(filled, "UPDATE camera_states SET failures = 3, last_outcome = 'offline', last_detail = 'bob refused'")
    assert "names of 2 cameras gave away an address" in maskwatch.export("package").notes[0]
    everything = "".join(path.read_text("utf-8") for path in Path("package").iterdir())
    for private in ("hunter2", "sesame99", "cams.example", "10.1.2.3", "127.0.0.1", "bob"):
        assert private not in everything
    assert set(read("cameras").verdict) == {"failing"}
    assert set(read("daily_counts").camera) == {f"'{ODD}", "camera-2", "camera-3"}


def test_exclusions_and_changes_of_view_are_listed_and_excluded_days_left_out(filled):
    excluded = "(2, '2020-11-01', NULL, 'see cams.example/log'), (1, NULL, '2020-01-01', 'long ago')"
    sql(filled, f"INSERT INTO exclusions (camera_id, first_day, last_day, reason) VALUES {excluded}")
    times = "'2020-10-31 10:00:00.000000', '2020-10-31 11:00:00.000000'"
    sql(filled, f"INSERT INTO view_changes (camera_id, old_view_at, new_view_at) VALUES (3, {times})")
    maskwatch.export("package", start="2020-10-01")
    assert_valid()
    assert read("exclusions")[["camera", "first_day", "reason"]].to_numpy().tolist() == [
        ["camera-2", "2020-11-01", "see [removed]"]
    ]
    assert read("view_changes").camera.tolist() == ["camera-3"]
    for name in ("daily_counts", "hourly_counts"):
        assert read(name).query("camera == 'camera-2'").day.max() == "2020-10-31"


def test_checks_are_reported_and_the_corrected_rates_can_be_recomputed(laptop):
    planted = PlantedStudy(laptop)
    planted.add("far", [0.4, 0.6])
    planted.answer(120)
    planted.answer(20, reviewer="benedict", second_opinion=True)
    maskwatch.export("package")
    assert_valid()
    assert read("validation").answers.tolist() == [120, 120]
    methods = Path("package/methods.md").read_text()
    assert "checked against 120 heads" in methods and "kappa was 1.00" in methods
    assert "benedict" not in "".join(path.read_text("utf-8") for path in Path("package").iterdir())
    days = read("daily_counts").merge(read("corrections"))
    assert len(days) == 2
    for day in days.itertuples():
        seen = day.masked - day.false_mask * day.frames, day.unmasked - day.false_bare * day.frames
        faces = np.linalg.solve([[day.mask_as_mask, day.bare_as_mask], [day.mask_as_bare, day.bare_as_bare]], seen)
        assert faces[0] / faces.sum() == pytest.approx(day.corrected_rate)


def test_counts_that_arrive_meanwhile_do_not_get_in(filled):
    def count_more(_):
        sql(filled, "UPDATE hourly_counts SET masked = masked + 1")

    export(filled.database, Query(), Path("package"), count_more)
    assert read("hourly_counts").masked.sum() == read("daily_counts").masked.sum()


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_filters_apply_and_nothing_is_overwritten_or_left_half_done(filled):
    with pytest.raises(InputError, match="nothing to export"):
        maskwatch.export("package", region="south")
    assert not Path("package").exists()
    sql(filled, "INSERT INTO facts VALUES ('simulated', 'true')")
    maskwatch.export("package", tag="shop", start="2020-11-02")
    assert [len(read(name)) for name in ("cameras", "daily_counts", "hourly_counts")] == [1, 1, 24]
    assert "These data are simulated" in Path("package/methods.md").read_text()
    with pytest.raises(InputError, match="not an empty folder"):
        maskwatch.export("package")
