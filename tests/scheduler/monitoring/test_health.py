import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from collector.outcome import Outcome
from inference.models import shipped
from maskwatch.cameras import editing
from maskwatch.cli.main import app
from scheduler.monitoring import remedies
from scheduler.monitoring.health import OURS, overview
from scheduler.monitoring.metrics import render
from scheduler.worker import FETCH, Worker
from storage import models
from tests.fetching import fetch_cameras
from tests.studies import Clock, insert_camera, sql
from tests.totals import add_model


@pytest.fixture
def worker(study):
    with Worker(study, FETCH, clock=Clock(study.now())) as worker:
        yield worker


def healths(worker):
    return {camera.name: found for camera, found in overview(worker.study, worker.clock.now).cameras}


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_every_camera_of_a_paused_host_is_blocked_until_a_frame_comes(study, worker, camera_server):
    neighbour = insert_camera(study, "neighbour", camera_server.url("/still/a.jpg"))
    fetch_cameras(worker)
    refusing = insert_camera(study, "refusing", camera_server.url("/rate-limit?after=600"))
    fetch_cameras(worker, [refusing])
    until = worker.clock.now + timedelta(seconds=600)
    assert {(found.state, found.until) for found in healths(worker).values()} == {("blocked", until)}
    assert b'maskwatch_cameras{state="blocked"} 2.0' in render(study)
    rows = json.loads(run("status", "--format", "json"))
    assert [(row["state"], f"until {until:%Y-%m-%d %H:%M}" in row["why"]) for row in rows] == [("blocked", True)] * 2
    assert "neighbour and 1 more: maskwatch waits" in run("status")
    fetch_cameras(worker, [neighbour], after=450)
    worker.clock.advance(200)
    assert healths(worker)["neighbour"].state == "blocked"
    fetch_cameras(worker, [neighbour])
    assert healths(worker)["neighbour"].state == "ok"


def test_an_edited_address_is_new_until_it_gives_a_frame(study, worker, camera_server):
    insert_camera(study, url=camera_server.url("/still/a.jpg"))
    fetch_cameras(worker)
    states = []
    for path in ("/missing.jpg", "/still/b.jpg"):
        run("cameras", "edit", "plaza", "--url", camera_server.url(path))
        states.append(healths(worker)["plaza"].state)
        fetch_cameras(worker, after=1)
        states.append(healths(worker)["plaza"].state)
    assert states == ["new", "failing", "new", "ok"]


def test_an_edit_during_a_fetch_does_not_inherit_its_failure(study, worker, camera_server):
    def edit_then_fail(exchange):
        editing.edit(study, ["plaza"], {"url": camera_server.url("/still/b.jpg")})
        exchange.refuse(404)

    insert_camera(study, url=camera_server.add("/old.jpg", edit_then_fail))
    fetch_cameras(worker)
    assert sql(study, "SELECT outcome FROM captures ORDER BY id") == [("offline",), ("ok",)]
    assert healths(worker)["plaza"].state == "ok"


def test_every_outcome_has_a_remedy_that_can_be_pasted():
    assert remedies.BY_OUTCOME.keys() == {*Outcome, *OURS} - {Outcome.OK}
    assert "cameras test 'a; b'`" in remedies.for_camera(remedies.BY_OUTCOME["timeout"], "a; b")


def test_only_a_study_on_an_earlier_releases_model_is_told_of_a_better_one(laptop, monkeypatch, tmp_path):
    def is_told():
        return "`maskwatch reanalyse --shipped --switch`" in run("status")

    monkeypatch.setattr(shipped, "SHIPPED", tmp_path / "next.onnx")
    shipped.SHIPPED.write_bytes(b"the next model")
    add_model(laptop, "my own")
    assert not is_told()
    for digest in shipped.RELEASED.values():
        sql(laptop, "UPDATE models SET hash = :digest", digest=digest)
        assert is_told()
    newer = add_model(laptop, "newer", counting=False)
    with laptop.database.write() as connection:
        models.start_taking_over(connection, newer)
    assert not is_told()
    sql(laptop, "DELETE FROM models WHERE id = :newer", newer=newer)
    sql(laptop, "UPDATE models SET hash = :digest", digest=shipped.model_hash(b"the next model"))
    monkeypatch.setitem(shipped.RELEASED, "9.0.0", shipped.model_hash(b"the next model"))
    assert not is_told()
