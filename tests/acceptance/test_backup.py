"""`maskwatch backup`, and the two ways back from one."""

import shutil
import threading
from datetime import timedelta
from pathlib import Path

import pytest

from maskwatch.cameras import counting
from scheduler.errors import SettingsError
from scheduler.study import Study
from scheduler.transfer import back_up
from storage import schema
from storage.errors import Unavailable
from tests.processes import maskwatch, rows
from tests.studies import START, assert_totals_match_a_rebuild, count_frames, daily, faces, insert_camera, sql

BACKUP = Path("backup")


def add_frames(study, camera, hours):
    count_frames(study, camera, [(START + timedelta(hours=hour), faces(2, 1)) for hour in hours])
    for (key,) in sql(study, "SELECT frame_key FROM captures"):
        study.frames.put(key, b"?")


def backed_up(study):
    back_up(study, BACKUP, lambda _: None)
    return Study(study.settings.in_folder(BACKUP))


def contents(study):
    with study.database.read() as connection:
        tables = (table for table in schema.metadata.sorted_tables if table.name not in ("facts", "workers"))
        return {t.name: connection.execute(t.select().order_by(*t.primary_key)).all() for t in tables}


def test_a_backup_holds_every_row_and_frame_and_adds_only_new_frames(study):
    add_frames(study, insert_camera(study), range(3))
    counting.add_zone(study, "plaza", "ignore", (0, 0, 0.05, 1))
    with backed_up(study):
        first = {file: file.stat().st_ino for file in BACKUP.rglob("*.jpg")}
    add_frames(study, 1, [30])
    with backed_up(study) as copy:
        assert contents(copy) == contents(study)
        assert [row[2:5] for row in daily(copy)] == [(3, 3, 3), (1, 1, 1)]
    assert (len(first), len([*BACKUP.rglob("*.jpg")])) == (3, 4)
    assert first == {file: file.stat().st_ino for file in first}
    assert sorted(file.name for file in BACKUP.glob("[!.]*")) == ["frames", "maskwatch.db"]


def test_a_backup_is_of_one_moment(study):
    add_frames(study, insert_camera(study), [0])
    stop = threading.Event()

    def collect():
        for hour in range(1, 1000):
            count_frames(study, 1, [(START + timedelta(hours=hour), faces(1))])
            if stop.is_set():
                return

    (writer := threading.Thread(target=collect)).start()
    try:
        with backed_up(study) as copy:
            assert_totals_match_a_rebuild(copy)
    finally:
        stop.set()
        writer.join()


def test_a_backup_that_fails_leaves_the_earlier_one(laptop):
    add_frames(laptop, insert_camera(laptop), [0])
    back_up(laptop, BACKUP, lambda _: None)
    before = (BACKUP / "maskwatch.db").read_bytes()
    add_frames(laptop, 1, [1])
    laptop.frames.root.rename("unmounted")
    with pytest.raises(Unavailable):
        back_up(laptop, BACKUP, lambda _: None)
    assert (BACKUP / "maskwatch.db").read_bytes() == before
    Path("unmounted").rename(laptop.frames.root)
    assert back_up(laptop, BACKUP, lambda _: None) == (1, 2)


def test_nothing_but_an_earlier_backup_of_the_same_study_is_replaced(laptop, tmp_path):
    def refused(study, folder, cause):
        with pytest.raises(SettingsError, match=cause):
            back_up(study, folder, lambda _: None)

    refused(laptop, BACKUP, "no cameras")
    add_frames(laptop, insert_camera(laptop), [0, 1])
    back_up(laptop, BACKUP, lambda _: None)
    refused(laptop, laptop.settings.home, "no backup of this one")
    with Study(laptop.settings.in_folder(tmp_path / "other")) as other:
        add_frames(other, insert_camera(other), range(3))
        refused(other, BACKUP, "no backup of this one")

    shutil.copytree(BACKUP, "working")
    maskwatch("run", "--once", env={"MASKWATCH_HOME": "working"}, code=1)
    refused(laptop, Path("working"), "no backup of this one")
    sql(laptop, "DELETE FROM captures WHERE id = 2")
    refused(laptop, BACKUP, "later frames")


def test_a_study_on_servers_is_restored_to_new_ones(postgres, s3, camera_server):
    def servers():
        return s3.environment | {
            "MASKWATCH_DATABASE_URL": postgres.new_database(),
            "MASKWATCH_FRAMES_URL": s3.new_store(),
        }

    lost, new = servers(), servers()
    maskwatch("run", camera_server.url("/still/a.jpg"), "--once", env=lost)
    assert "1 camera and 1 frame" in maskwatch("backup", BACKUP, env=lost).stderr
    maskwatch("transfer", BACKUP, env=new)
    assert rows("rates", env=new) == rows("rates", env=lost) != []
    maskwatch("run", "--once", env=new)
    assert sum(row["frames"] for row in rows("rates", env=new)) == 2
    assert "2 frames" in (said := maskwatch("backup", "second", env=new).stderr) and "is not in" not in said


def test_a_second_backup_into_one_folder_says_so_and_changes_nothing(study):
    def start_second(_):
        before = {file: file.stat().st_ino for file in BACKUP.rglob("*")}
        assert "another backup" in maskwatch("backup", BACKUP, code=1).stderr
        assert {file: file.stat().st_ino for file in BACKUP.rglob("*")} == before

    add_frames(study, insert_camera(study), [0])
    back_up(study, BACKUP, lambda _: None)
    add_frames(study, 1, [1])
    assert back_up(study, BACKUP, start_second) == (1, 2)
    with Study(study.settings.in_folder(BACKUP)) as copy:
        assert contents(copy) == contents(study)
