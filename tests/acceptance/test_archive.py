import os
import signal

from tests.processes import Service, maskwatch, rows
from tests.servers import wait_for
from tests.studies import assert_totals_match_a_rebuild, daily, sql, streets


def archive(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def test_files_are_dated_in_the_cameras_zone_and_odd_ones_are_named(study, tmp_path):
    a, b, c, d = streets(4)
    files = {"quay/quay_1604282400.5.jpg": a, "quay/2020/11/20201102_003000.JPG": b, "quay/copy_1604282999.jpg": a}
    files |= {"pier/cam_17.jpg": c, "pier/pier_1604318400.jpg": d[:4000], "pier/._pier_1604318400.jpg": b"?"}
    root = archive(tmp_path / "archive", files | {"pier/2019.zip": b"?", "cover.png": a})
    os.utime(root / "pier/cam_17.jpg", (1604318400, 1604318400))
    said = maskwatch("import", root, "--timezone", "America/New_York", code=1).stderr
    assert "skipped 2 files" in said and "cover.png: no time" in said
    assert "1 picture could not be read, such as pier/pier_1604318400.jpg" in said
    assert "1 file repeated" in said and "1 .zip" in said
    assert [row[:3] for row in daily(study)] == [("quay", "2020-11-01", 1), ("quay", "2020-11-02", 1)]
    assert sql(study, "SELECT name FROM cameras ORDER BY name") == [("pier",), ("quay",)]
    (root / "cover.png").unlink()
    assert "3 files had been imported before" in maskwatch("import", root, "--file-times").stderr
    assert [row[:3] for row in daily(study)] == [
        ("pier", "2020-11-02", 1),
        ("quay", "2020-11-01", 1),
        ("quay", "2020-11-02", 1),
    ]
    assert {(row["state"], row["timezone"]) for row in rows("status")} == {("archive", "America/New_York")}
    assert daily(study, "DISTINCT camera, day, coverage")[0][2] is None


def test_a_wrong_clock_zone_is_put_right_by_importing_again(study, tmp_path):
    a, b = streets(2)
    files = {"17896/20201102_003000.jpg": a, "17896/20201102_013000.jpg": b, "17896/20201102_063000.jpg": b}
    root = archive(tmp_path / "archive", files)
    assert "AMOS" in maskwatch("import", root, "--timezone", "America/New_York", code=1).stderr
    maskwatch("import", root, "--timezone", "America/New_York", "--clock-zone", "local")
    assert [row[1:3] for row in daily(study)] == [("2020-11-02", 2)]
    sql(study, "UPDATE captures SET detail = NULL WHERE id = 2")  # as 0.1.0 stored it
    assert "2 got a new time" in maskwatch("import", root, "--clock-zone", "UTC").stderr
    assert [row[1:3] for row in daily(study)] == [("2020-11-01", 2)]
    assert_totals_match_a_rebuild(study)


def test_one_archive_is_not_read_in_two_zones_unasked(laptop, tmp_path):
    a, b = streets(2)
    maskwatch("import", archive(tmp_path / "archive", {"quay/20201102_003000.jpg": a}), "--clock-zone", "Asia/Tokyo")
    root = archive(tmp_path / "archive", {"quay/20201103_003000.jpg": b})
    assert "imported as 15:30 UTC" in maskwatch("import", root, code=1).stderr
    assert [row[1:3] for row in daily(laptop)] == [("2020-11-01", 1)]


def test_an_import_can_be_stopped_and_run_again(laptop, tmp_path):
    root = archive(
        tmp_path / "archive", {f"quay/{1604318400 + 450 * n}.jpg": data for n, data in enumerate(streets(170))}
    )
    with Service("import", root, env={"MASKWATCH_THREADS": "1"}) as first:
        wait_for(lambda: daily(laptop))
        first.stop(signal.SIGINT)
        assert "Traceback" not in first.output
    maskwatch("import", root)
    assert (
        sql(laptop, "SELECT sum(frames) FROM daily_mask_rates")
        == sql(laptop, "SELECT count(*) FROM captures")
        == [(170,)]
    )
    assert_totals_match_a_rebuild(laptop)


def test_a_dry_run_shows_what_a_pattern_and_a_region_then_store(laptop, tmp_path):
    a, b = streets(2)
    root = archive(tmp_path / "archive", {"all/quay 02-11-2020 09.30.jpg": a, "all/quay 02-11-2020 09.40.jpg": b})
    assert "could be 2020-" in maskwatch("import", root, "--dry-run", code=1).stderr
    options = ("--timezone", "Europe/Paris", "--region", "FR", "--pattern")
    (row,) = rows("import", root, "--dry-run", *options, "{camera} %d-%m-%Y %H.%M")
    assert list(row.values())[:5] == ["quay", True, "Europe/Paris", 2, "2020-11-02T09:30:00+01:00"]
    assert (row["spacing"], sql(laptop, "SELECT * FROM cameras")) == (600, [])
    maskwatch("import", root, *options, "{camera} %m-%d-%Y %H.%M")
    assert "2 got a new time" in maskwatch("import", root, *options, "{camera} %d-%m-%Y %H.%M").stderr
    assert daily(laptop, "camera, CAST(day AS TEXT), frames, region") == [("quay", "2020-11-02", 2, "FR")]
