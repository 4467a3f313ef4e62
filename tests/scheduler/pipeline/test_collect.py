import logging
from datetime import timedelta

import pytest

from maskwatch.cameras.editing import purge
from scheduler.monitoring.health import overview, role_trouble
from scheduler.monitoring.metrics import render
from scheduler.pipeline.clock_changes import pull_schedule_back
from scheduler.pipeline.collect import collect, recover
from scheduler.pipeline.orphans import delete_orphans
from scheduler.pipeline.tick import tick
from scheduler.retry import FailureLog
from scheduler.worker import FETCH, Worker
from storage import attempts
from storage.errors import Unavailable
from storage.frames import frame_stem
from storage.schema import camera_states
from tests.studies import START, Clock, insert_camera, sql, streets


@pytest.fixture
def worker(study):
    with Worker(study, FETCH, clock=Clock()) as worker:
        yield worker


def round_of_fetches(worker, after=0, run=collect):
    with worker.study.database.write() as connection:
        connection.execute(camera_states.update().values(next_due_at=worker.clock.advance(after)))
    for capture_id in tick(worker.study, worker.clock.now):
        run(worker, capture_id)


def outcomes(study):
    return [outcome for (outcome,) in sql(study, "SELECT outcome FROM captures ORDER BY id")]


def health(worker):
    return [found for _, found in overview(worker.study, worker.clock.now).cameras]


def test_a_frame_keeps_its_bytes_and_a_frozen_one_is_stored_once(study, worker, camera_server):
    (picture,) = streets(1)
    insert_camera(study, url=camera_server.show("a", [picture]))
    round_of_fetches(worker)
    round_of_fetches(worker, after=450)
    assert outcomes(study) == ["ok", "stale"]
    ((key,),) = sql(study, "SELECT frame_key FROM captures JOIN backlog ON capture_id = id")
    assert study.frames.get(key) == picture
    assert overview(study, START).bytes_a_day == len(picture) * 192
    assert f"maskwatch_stored_bytes {len(picture)}.0".encode() in render(study)


def test_a_failing_camera_says_since_when_and_recovers_by_itself(study, worker, camera_server):
    insert_camera(study, url=camera_server.url("/later.jpg").replace("//", "//admin:hunter2@"))
    round_of_fetches(worker)
    round_of_fetches(worker, after=450)
    (found,) = health(worker)
    assert (found.state, found.since) == ("failing", START)
    assert "404" in found.why and "hunter2" not in found.why
    camera_server.add("/later.jpg", lambda exchange: exchange.send(streets(1)[0]))
    round_of_fetches(worker, after=450)
    assert health(worker)[0].state == "ok"


def test_a_refusal_pauses_the_whole_host_for_as_long_as_it_asks(study, worker, camera_server):
    camera_server.add("/busy.jpg", lambda exchange: exchange.send(b"", status=429, headers={"Retry-After": "600"}))
    insert_camera(study, "refusing", camera_server.url("/busy.jpg"))
    round_of_fetches(worker)
    sql(study, "UPDATE cameras SET enabled = false")
    insert_camera(study, "neighbour", camera_server.url("/still/a.jpg"))
    tick(study, worker.clock.now)
    round_of_fetches(worker, after=590)
    assert "/still/a.jpg" not in camera_server.requests
    round_of_fetches(worker, after=20)
    assert outcomes(study) == ["blocked", "blocked", "ok"]


def test_a_full_store_is_not_the_cameras_fault_and_ends_nothing(study, worker, camera_server):
    insert_camera(study, url=camera_server.show("a", streets(1)))
    study.settings.home.mkdir(exist_ok=True)
    (study.settings.home / "frames").write_text("a file where the folder should be")
    with pytest.raises(Unavailable):
        round_of_fetches(worker)
    assert health(worker)[0].state == "uncollected"
    (study.settings.home / "frames").unlink()
    recover(study, worker.clock.now)
    round_of_fetches(worker, after=450)
    assert outcomes(study) == ["not_stored", "ok"]


def test_an_outage_of_the_store_is_logged_once_and_ends_only_with_a_stored_frame(study, worker, camera_server, caplog):
    caplog.set_level(logging.INFO)
    for name in ("still/a", "dead/b", "still/c"):
        insert_camera(study, name, camera_server.url(name))
    study.settings.home.mkdir(exist_ok=True)
    (blocker := study.settings.home / "frames").touch()
    failures = FailureLog("Collection", needs_result=True)

    def collect_twice(*arguments):
        for _ in range(2):  # The tick sends an attempt again if it has not started.
            failures.run(lambda: collect(*arguments))

    round_of_fetches(worker, run=collect_twice)
    round_of_fetches(worker, after=450, run=collect_twice)
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    blocker.unlink()
    round_of_fetches(worker, after=450, run=collect_twice)
    assert caplog.messages[1:] == ["Collection works again"]


def test_a_message_that_is_too_late_or_repeated_fetches_a_camera_that_waits(study, worker, camera_server):
    study.settings = study.settings.model_copy(update={"host_fetches": 2})
    insert_camera(study, "late", camera_server.url("/still/late.jpg"))
    (too_late,) = tick(study, worker.clock.now)
    worker.clock.advance(61)
    for name in "abc":
        insert_camera(study, name, camera_server.url(f"/still/{name}.jpg"))
    first, _ = tick(study, worker.clock.now) + tick(study, worker.clock.advance(2))
    assert [collect(worker, message) for message in (too_late, first, first)] == [True, True, False]
    assert outcomes(study) == ["missed", "ok", "ok", None], "the last waits for its host's limit"


def test_a_dead_workers_attempts_end_and_its_stored_frame_is_kept(study, worker):
    for name in "ab":
        insert_camera(study, name)
    now = worker.clock.advance(1)
    sent = tick(study, START) + tick(study, now)
    with study.database.write() as connection:
        stored, _ = sorted(attempts.start(connection, sent, worker.name, now), key=lambda a: a.capture_id)
    study.frames.put(frame_stem(stored.camera_id, now, stored.capture_id) + ".png", b"picture")
    recover(study, now)
    assert outcomes(study) == [None, None]
    for _ in range(2):
        recover(study, now + timedelta(minutes=1))
    assert outcomes(study) == ["ok", "interrupted"]
    assert sql(study, "SELECT capture_id FROM backlog") == [(stored.capture_id,)]


def test_health_judges_by_work_done_not_by_being_alive(study, worker):
    def trouble_after(seconds):
        worker.clock.advance(seconds)
        worker.report()
        return role_trouble(study, FETCH, worker.clock.now)

    assert trouble_after(3600) is None
    insert_camera(study)
    tick(study, worker.clock.now)
    assert "finished no work" in trouble_after(3600)
    assert "no infer process" in role_trouble(study, "infer", worker.clock.now)
    round_of_fetches(worker)
    assert trouble_after(1) is None


def stored_files(study):
    return [file for file in study.frames.root.rglob("*") if file.is_file()]


def test_an_unmounted_disk_is_noticed_and_not_written_to(study, worker, camera_server):
    insert_camera(study, url=camera_server.url("/still/a.jpg"))
    round_of_fetches(worker)
    disk = study.frames.root.rename("disk")
    study.frames.root.mkdir()
    for _ in range(2):
        with pytest.raises(Unavailable):
            round_of_fetches(worker, after=450)
    (found,) = health(worker)
    assert found.state == "uncollected" and "mount its disk" in found.why
    study.frames.root.rmdir()
    disk.rename(study.frames.root)
    round_of_fetches(worker, after=450)
    assert outcomes(study) == ["ok", "not_stored", "not_stored", "ok"]


@pytest.mark.parametrize("seconds_late", [0, 90, 1800])
def test_a_frame_that_lands_after_its_write_timed_out_is_removed(study, worker, camera_server, seconds_late):
    def time_out(*frame):
        late.append(frame)
        raise Unavailable("read timeout")

    late, put, study.frames.put = [], study.frames.put, time_out
    insert_camera(study, url=camera_server.url("/still/a.jpg"))
    with pytest.raises(Unavailable):
        round_of_fetches(worker)
    for _ in range(seconds_late // 30):
        delete_orphans(study, worker.clock.advance(30))
    put(*late[0])
    delete_orphans(study, worker.clock.advance(seconds_late / 2))
    assert (stored_files(study), outcomes(study), sql(study, "SELECT * FROM orphans")) == ([], ["not_stored"], [])


@pytest.mark.parametrize("moment", ["before the write", "after the write", "and the worker dies"])
def test_a_purge_during_a_fetch_leaves_no_picture(study, worker, camera_server, moment):
    def put_and_purge(*frame):
        steps = [lambda: purge(study, "plaza", lambda _: None), lambda: put(*frame)]
        for step in reversed(steps) if moment == "after the write" else steps:
            step()
        if moment == "and the worker dies":
            raise SystemExit

    put, study.frames.put = study.frames.put, put_and_purge
    worker.clock.now = study.now()
    insert_camera(study, url=camera_server.url("/still/a.jpg"))
    try:
        round_of_fetches(worker)
    except SystemExit:
        assert stored_files(study)
        delete_orphans(study, worker.clock.advance(60))
    assert (stored_files(study), sql(study, "SELECT * FROM cameras")) == ([], [])


def test_a_worker_that_was_given_up_for_dead_still_records_its_frame(study, worker, camera_server):
    def put_slowly(*frame):
        recover(study, worker.clock.advance(600))
        put(*frame)

    put, study.frames.put = study.frames.put, put_slowly
    insert_camera(study, url=camera_server.url("/still/a.jpg"))
    round_of_fetches(worker)
    delete_orphans(study, worker.clock.now)
    assert (len(stored_files(study)), outcomes(study)) == (1, ["ok"])


@pytest.mark.parametrize("ahead", [900, 86_400])
def test_collection_goes_on_when_a_fast_clock_is_corrected(study, worker, camera_server, ahead):
    insert_camera(study, "working", camera_server.url("/still/a.jpg"))
    insert_camera(study, "failing", camera_server.url("/missing.jpg"))
    tick(study, worker.clock.advance(ahead))
    round_of_fetches(worker, after=6)
    pull_schedule_back(study, worker.clock.now)
    assert (tick(study, worker.clock.advance(10)), overview(study, worker.clock.now).future_frames) == ([], None)
    pull_schedule_back(study, worker.clock.advance(-ahead))
    assert len(tick(study, worker.clock.advance(1))) == 2
    assert overview(study, worker.clock.now).future_frames.count == 1
    assert sql(study, "SELECT detail FROM captures WHERE outcome = 'ok'") == [("dated by a clock that was ahead",)]


def test_a_long_wait_that_a_host_asked_for_is_not_taken_for_a_wrong_clock(study, worker, camera_server):
    camera_server.add("/busy.jpg", lambda exchange: exchange.send(b"", status=429, headers={"Retry-After": "7200"}))
    insert_camera(study, url=camera_server.url("/busy.jpg"))
    round_of_fetches(worker)
    pull_schedule_back(study, worker.clock.advance(5))
    assert tick(study, worker.clock.advance(3600)) == []
    assert outcomes(study) == ["blocked"]
