from datetime import timedelta
from pathlib import Path

import pytest

from inference.detector import Detector
from inference.errors import InferenceError
from inference.models.shipped import SHIPPED
from maskwatch.cameras import counting
from scheduler.errors import SettingsError
from scheduler.models import add_model, finish_switch, pin_model, queue_again
from scheduler.monitoring.health import overview
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.runners.embedded import drain_backlog
from scheduler.runners.maintenance import expire
from scheduler.study import Study
from scheduler.transfer import back_up
from scheduler.worker import INFER, Worker
from storage import captures
from storage.errors import Unavailable
from tests.studies import START, assert_totals_match_a_rebuild, daily, insert_camera, sql, store_frames, streets

TIMES = [START + timedelta(seconds=450 * n) for n in range(3)]


@pytest.fixture
def backlog_worker(study):
    with Worker(study, INFER) as worker:
        yield BacklogWorker(worker)


@pytest.fixture
def other_model(tmp_path):
    """The same network under another hash: one more ONNX doc_string field."""
    (tmp_path / "other.onnx").write_bytes(SHIPPED.read_bytes() + b"\x32\x01x")
    return tmp_path / "other.onnx"


def finish(backlog_worker):
    drain_backlog(backlog_worker, lambda _: None)


def counted_study(study, backlog_worker):
    camera = insert_camera(study)
    store_frames(study, camera, TIMES, streets(3))
    finish(backlog_worker)
    assert daily(study, "frames, masked > 5, unmasked > 5") == [(3, True, True)]
    return camera


def fail_on(monkeypatch, is_poison):
    analyse = Detector.analyse

    def failing(self, pictures, min_score=None):
        pictures = list(pictures)
        if any(is_poison(picture.data) for picture in pictures):
            raise InferenceError("poisoned")
        return analyse(self, pictures, min_score)

    monkeypatch.setattr(Detector, "analyse", failing)


def test_bad_frames_are_set_aside_with_their_reasons_and_harm_no_other(study, backlog_worker, monkeypatch):
    good, poison, last = streets(3)
    store_frames(study, insert_camera(study), [START] * 5, [good, poison, good[:5000], None, last])
    fail_on(monkeypatch, lambda data: data == poison)
    finish(backlog_worker)
    assert daily(study, "frames") == [(2,)]
    reasons = [reason for (reason,) in sql(study, "SELECT reason FROM set_aside ORDER BY capture_id")]
    assert [word in reason for word, reason in zip(("poisoned", "truncated", "is not in"), reasons, strict=True)] == [
        True
    ] * 3


def test_a_broken_detector_or_store_sets_nothing_aside(study, backlog_worker, monkeypatch):
    store_frames(study, insert_camera(study), TIMES, streets(3))
    with monkeypatch.context() as patch:
        fail_on(patch, lambda _: True)
        for _ in range(5):
            with pytest.raises(InferenceError, match="stopped working"):
                backlog_worker.step()
    moved = study.frames.root.rename(study.frames.root.with_name("away"))
    for _ in range(5):
        with pytest.raises(Unavailable):
            backlog_worker.step()
    moved.rename(study.frames.root)
    assert backlog_worker.step() == 3
    assert daily(study, "frames") == [(3,)]


def test_another_model_lies_beside_the_first_until_the_switch(study, backlog_worker, other_model):
    camera = counted_study(study, backlog_worker)
    before, second = daily(study), add_model(study, other_model)
    queue_again(study, second, [camera], switch=True)
    finish_switch(study)
    assert (pin_model(study), daily(study)) == (1, before)
    finish(backlog_worker)
    queue_again(study, second, [camera], switch=False)
    finish(backlog_worker)
    assert (pin_model(study), daily(study)) == (second, before)
    assert sql(study, "SELECT model_id, frames FROM daily_counts ORDER BY 1") == [(1, 3), (second, 3)]


def test_a_study_keeps_its_model_across_upgrades(study, backlog_worker, other_model, monkeypatch):
    counted_study(study, backlog_worker)
    monkeypatch.setattr("scheduler.models.SHIPPED", other_model)
    assert BacklogWorker(backlog_worker.worker).detector(pin_model(study)).model_hash == Detector().model_hash
    monkeypatch.setenv("MASKWATCH_MODEL", str(other_model))
    with Study() as again, pytest.raises(SettingsError, match="--switch"):
        pin_model(again)


def test_widening_a_zone_searches_the_rest_of_old_frames(study, backlog_worker):
    camera = insert_camera(study)
    store_frames(study, insert_camera(study, "whole"), TIMES, streets(3))
    counting.add_zone(study, "plaza", "count", (0, 0, 0.3, 1))
    store_frames(study, camera, TIMES, streets(3))
    finish(backlog_worker)
    (part,), (whole,) = daily(study, "masked + unmasked")
    assert 0 < part < whole / 2
    assert counting.remove_zones(study, "plaza", None) == 3
    finish(backlog_worker)
    assert daily(study, "frames, masked + unmasked") == [(3, whole)] * 2


def test_frames_expire_only_when_asked_and_only_once_counted(study, backlog_worker, monkeypatch):
    camera = counted_study(study, backlog_worker)
    store_frames(study, camera, [START], streets(1, seed=1))
    before, later = daily(study), START + timedelta(days=31)
    assert expire(study, later) == 0
    monkeypatch.setenv("MASKWATCH_KEEP_DAYS", "30")
    with Study() as expiring:
        assert (expire(expiring, START + timedelta(days=29)), expire(expiring, later)) == (0, 3)
    assert len(list(study.frames.root.rglob("*.jpg"))) == 1
    assert sql(study, "SELECT stored_frames FROM camera_states") == [(1,)]
    assert sql(study, "SELECT count(look) FROM faces") == [(0,)]
    assert daily(study) == before
    assert_totals_match_a_rebuild(study)
    with study.database.read() as connection:
        assert (captures.lost_to(connection, 1), captures.lost_to(connection, 2)) == (0, 3)


def test_a_worker_with_the_wrong_store_does_not_start(study, backlog_worker, monkeypatch, tmp_path):
    counted_study(study, backlog_worker)
    monkeypatch.setenv("MASKWATCH_FRAMES_URL", str(tmp_path / "elsewhere"))
    with Study() as wrong, pytest.raises(SettingsError, match="frames are in"), Worker(wrong, INFER):
        pass
    study.frames.root.rename(tmp_path / "elsewhere")
    with Study() as moved, Worker(moved, INFER):
        assert sql(moved, "SELECT value FROM facts") == [(str(tmp_path / "elsewhere"),)]


@pytest.mark.parametrize("spoil", [lambda file: file.symlink_to(file.name), lambda file: file.mkdir()])
def test_an_unreadable_frame_is_named_and_the_rest_are_counted_copied_and_expired(study, backlog_worker, spoil, caplog):
    store_frames(study, insert_camera(study), TIMES, streets(3))
    ((key,),) = sql(study, "SELECT frame_key FROM captures WHERE id = 1")
    (study.frames.root / key).unlink()
    spoil(study.frames.root / key)
    finish(backlog_worker)
    assert daily(study, "frames") == [(2,)]
    assert key in overview(study, START).set_aside_reason
    caplog.clear()
    back_up(study, Path("backup"), lambda _: None)
    assert key in caplog.text
    assert len([*Path("backup").rglob("*.jpg")]) == 2
    sql(study, "DELETE FROM set_aside")
    with Study(study.settings.model_copy(update={"keep_days": 1})) as expiring:
        assert expire(expiring, START + timedelta(days=2)) >= 2


def test_an_empty_mount_point_sets_nothing_aside(study, backlog_worker):
    store_frames(study, insert_camera(study), TIMES, streets(3))
    study.frames.root.rename("disk")
    study.frames.root.mkdir()
    with pytest.raises(Unavailable, match="mount its disk"):
        backlog_worker.step()
    assert sql(study, "SELECT sum(tries), count(*) FROM backlog") == [(0, 3)]


def test_a_locked_camera_holds_up_no_other_cameras_frames(postgres, monkeypatch):
    monkeypatch.setenv("MASKWATCH_DATABASE_URL", postgres.new_database())
    with Study() as study, Worker(study, INFER) as worker, study.database.engine.connect() as psql:
        for name in ("locked", "free"):
            store_frames(study, insert_camera(study, name), TIMES, streets(3))
        psql.exec_driver_sql("UPDATE cameras SET name = 'renamed' WHERE name = 'locked'")
        backlog_worker = BacklogWorker(worker)
        assert (backlog_worker.step(), backlog_worker.step()) == (3, 0)
        psql.commit()
        finish(backlog_worker)
        assert daily(study, "camera, frames") == [("free", 3), ("renamed", 3)]
