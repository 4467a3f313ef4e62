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
    files = {"quay/quay_1604282400.5.jpg": a, "quay/2020.11/20201102_003000.JPG": b, "quay/copy_1604282999.jpg": a}
    files |= {"pier/cam_17.jpg": c, "pier/pier_1604318400.jpg": d[:4000], "pier/._pier_1604318400.jpg": b"?"}
    root = archive(tmp_path / "archive", files)
    os.utime(root / "pier/cam_17.jpg", (1604318400, 1604318400))
    said = maskwatch("import", root, "--timezone", "America/New_York", code=1).stderr
    assert "cam_17.jpg: no time" in said and "1 picture could not be read" in said and "1 file repeated" in said
    assert [row[:3] for row in daily(study)] == [("quay", "2020-11-01", 1), ("quay", "2020-11-02", 1)]
    maskwatch("import", root, "--file-times")
    assert [row[:3] for row in daily(study)] == [
        ("pier", "2020-11-02", 1),
        ("quay", "2020-11-01", 1),
        ("quay", "2020-11-02", 1),
    ]
    assert {(row["state"], row["timezone"]) for row in rows("status")} == {("archive", "America/New_York")}
    assert daily(study, "DISTINCT camera, day, coverage")[0][2] is None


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
