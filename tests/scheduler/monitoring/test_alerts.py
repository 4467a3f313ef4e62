import json
import logging
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from maskwatch.cameras import editing
from maskwatch.cli.main import app
from maskwatch.simulation import picture_routes
from scheduler.errors import SettingsError
from scheduler.monitoring.alerts import channels, running
from scheduler.monitoring.alerts.deciding import check
from scheduler.monitoring.alerts.delivery import deliver
from scheduler.runners import embedded
from scheduler.settings import Settings
from scheduler.worker import FETCH, Worker
from storage import view_changes
from storage.errors import Unavailable
from tests import servers
from tests.fetching import fetch_cameras
from tests.processes import Service
from tests.studies import Clock, insert_camera, sql, store_frames

SECRETS = ("hunter2", "hook-s3cret", "t0ken-in-path")
on_sqlite = pytest.mark.parametrize("study", ["sqlite"], indirect=True)


class AlertService(ThreadingHTTPServer):
    """Takes Apprise's JSON on loopback. It answers with `status`, and not before `awake` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.messages, self.status, self.awake = [], 200, threading.Event()
        self.url = f"json://user:hook-s3cret@127.0.0.1:{self.server_port}/t0ken-in-path"
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.awake.set()
        self.shutdown()
        self.server_close()

    def wait_for(self, count):
        deadline = time.monotonic() + 120
        while len(self.messages) < count and time.monotonic() < deadline:
            time.sleep(0.1)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
        self.server.awake.wait(120)
        if status == 200:
            self.server.messages.append(f"{message['title']}\n{message['message']}")
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with AlertService() as service:
        yield service


class Watched:
    """A study on a clock that the test sets, with cameras that it can break."""

    def __init__(self, worker, service, camera_server):
        self.worker, self.study, self.service, self.server = worker, worker.study, service, camera_server
        self.channel = channels.Channel(1, service.url)

    def add(self, name):
        self.mend(name)
        return insert_camera(self.study, name, self.server.url(f"/{name}").replace("//", "//admin:hunter2@"))

    def mend(self, *names):
        for name in names:
            self.server.add(f"/{name}", picture_routes.still)

    def fail(self, *names):
        for name in names:
            self.server.add(f"/{name}", lambda exchange: exchange.send(b"no such hunter2", status=404))

    def fetch(self, camera_ids=None, after=0):
        """Returns the messages that follow. The frames are taken out of the backlog, as if they were analysed."""
        fetch_cameras(self.worker, camera_ids, after)
        sql(self.study, "DELETE FROM backlog")
        return self.look()

    def look(self, after=0):
        """The new messages after two checks, five seconds apart."""
        known = len(self.service.messages)
        for seconds in (after, 5):
            check(self.study, self.worker.clock.advance(seconds), 1)
        deliver(self.study.database, self.channel, self.worker.clock)
        assert not [secret for secret in SECRETS for message in self.service.messages if secret in message]
        return self.service.messages[known:]


@pytest.fixture
def watched(study, service, camera_server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**15))
    with Worker(study, FETCH, clock=Clock()) as worker:
        yield Watched(worker, service, camera_server)


def test_a_camera_is_named_once_after_an_hour_and_once_when_it_recovers(watched):
    watched.add("plaza"), watched.add("pier")
    assert watched.fetch() == []
    watched.fail("pier")
    assert watched.fetch(after=450) == watched.fetch(after=3500) == []
    (message,) = watched.look(after=90)
    assert message.startswith("maskwatch: pier is offline\npier is offline, since 2020-11-02 12:07 UTC: ")
    assert "404" in message and "cameras edit pier --url" in message and "plaza" not in message
    assert watched.fetch(after=3600) == []
    watched.mend("pier")
    (message,) = watched.fetch(after=450)
    assert "pier gives frames again" in message
    assert watched.fetch(after=3600) == sql(watched.study, "SELECT * FROM troubles") == []


@on_sqlite
def test_a_short_failure_an_edit_and_a_removal_are_no_news(watched):
    names = ["brief", "edited", "removed"]
    for name in (*names, "steady"):
        watched.add(name)
    watched.fail(*names)
    watched.fetch()
    watched.mend("brief")
    (message,) = watched.fetch(after=1800) + watched.fetch(after=1800)
    assert "edited" in message and "removed" in message and "brief" not in message
    editing.edit(watched.study, ["edited"], {"url": watched.server.url("/missing.jpg")})
    editing.remove(watched.study, ["removed"])
    assert watched.look() == watched.fetch() == watched.fetch(after=7200) == []


@on_sqlite
def test_cameras_that_break_and_mend_together_make_one_message_each_way(watched):
    def one_by_one(seconds_apart):
        return [message for camera_id in ids for message in watched.fetch([camera_id], after=seconds_apart - 5)]

    names = [f"cam{number}x" for number in range(12)]
    ids = [watched.add(name) for name in names]
    watched.fetch()
    watched.fail(*names)
    assert one_by_one(36) == watched.fetch(after=3000) == []
    (message,) = one_by_one(60)
    assert (
        message.startswith("maskwatch: no frames are coming in at all") and "Each of 12 cameras is offline" in message
    )
    assert all(name in message for name in names)
    watched.mend(*names)
    (message,) = one_by_one(40)
    assert "coming in again" in message and all(name in message for name in names)


@on_sqlite
def test_a_backlog_of_new_frames_is_told_but_an_imports_is_not(watched):
    camera_id = watched.add("plaza")
    store_frames(watched.study, camera_id, [watched.worker.clock.now - timedelta(400)], [b"picture"])
    fetch_cameras(watched.worker)
    assert watched.look(after=60) == []
    fetch_cameras(watched.worker, after=3600)
    (message,) = watched.look()
    assert "the backlog is growing" in message
    sql(watched.study, "DELETE FROM backlog WHERE priority = 0")
    (message,) = watched.look()
    assert "has cleared" in message


@on_sqlite
def test_a_disk_that_hovers_at_a_week_is_told_once(watched, monkeypatch):
    def with_days_left(days):
        ((size,),) = sql(watched.study, "SELECT last_frame_bytes FROM camera_states")
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=int(days * size * 192)))
        return [message.partition("\n")[0] for message in watched.fetch() + watched.fetch(after=3600)]

    watched.add("plaza")
    watched.fetch()
    told = [with_days_left(days) for days in (9, 5, 8.5, 5, 20)]
    low, enough = (f"maskwatch: the frames' disk has {words}" for words in ("under a week left", "room again"))
    assert told == [[], [low], [], [], [enough]]


@on_sqlite
def test_a_recent_change_of_view_is_told_once_and_an_archives_is_not(watched):
    live, archive = watched.add("plaza"), insert_camera(watched.study, "old", None, enabled=False)
    watched.fetch()
    now = watched.worker.clock.now
    ages = ((live, 300), (live, 1), (archive, 1))
    with watched.study.database.write() as connection:
        changes = [view_changes.ViewChange(c, now - timedelta(days + 1), now - timedelta(days)) for c, days in ages]
        view_changes.add(connection, changes)
    (message,) = watched.look()
    assert message.startswith("maskwatch: plaza has a change of view\n") and "since 2020-11-01" in message
    assert watched.fetch(after=86_400) == watched.fetch(after=30 * 86_400) == []


def test_several_beats_at_once_send_one_message(watched):
    def beat(_):
        check(watched.study, watched.worker.clock.now, 1, gather=False)
        deliver(watched.study.database, channels.Channel(1, watched.service.url), watched.worker.clock)

    watched.add("pier")
    watched.fail("pier")
    fetch_cameras(watched.worker)
    watched.worker.clock.advance(3600)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(beat, range(8)))
    assert len(watched.service.messages) == 1


@on_sqlite
def test_a_dead_service_loses_nothing_and_leaks_nothing(watched, caplog):
    caplog.set_level(logging.INFO)
    (watched.channel,) = channels.channels(Settings(alert_urls=watched.service.url))
    watched.service.status = 500
    watched.add("pier")
    watched.fail("pier")
    assert watched.fetch() == watched.fetch(after=3600) == []
    watched.mend("pier")
    assert watched.fetch(after=450) == []
    status = CliRunner().invoke(app, ["status"]).stdout
    assert "address 1 has taken none since" in status and "500" in status and "500" in caplog.text
    kept = status + caplog.text + str(sql(watched.study, "SELECT * FROM alerts"))
    assert not [secret for secret in SECRETS if secret in kept]
    watched.service.status = 200
    (message,) = watched.look(after=300)
    assert message.index("pier is offline") < message.index("pier gives frames again")
    assert watched.look(after=300) == []


@on_sqlite
def test_an_outage_of_the_database_is_told_directly(watched, monkeypatch):
    def away(*_):
        raise Unavailable("cannot use the database at postgresql://me:hunter2@db/study")

    monkeypatch.setattr(running, "SHORTEST_DATABASE_OUTAGE", 0)
    watched.study.settings = Settings(alert_after_seconds=0)
    watcher = running.Watcher(watched.worker, [watched.channel])
    with monkeypatch.context() as patch:
        patch.setattr(running, "check", away)
        for _ in range(2):
            with pytest.raises(Unavailable):
                watcher.check()
    watcher.check(), watcher.check()
    down, back = watched.service.messages
    assert "cannot be used" in down and "hunter2" not in down and "works again" in back


def test_the_test_command_tries_each_address(service, monkeypatch):
    def run(urls):
        monkeypatch.setenv("MASKWATCH_ALERT_URLS", urls)
        return CliRunner().invoke(app, ["alerts", "test", "--format", "json"])

    assert "set MASKWATCH_ALERT_URLS" in str(run("").exception)
    assert (run(service.url).exit_code, len(service.messages)) == (0, 1)
    with AlertService() as refusing:
        refusing.status = 401
        result = run(f"{refusing.url}, {service.url}")
    assert (result.exit_code, [row["sent"] for row in json.loads(result.stdout)]) == (1, [False, True])
    assert "401" in result.stdout and "s3cret" not in result.output
    error = run(f"{service.url} nosuch://hook-s3cret").exception
    assert isinstance(error, SettingsError) and "address 2" in str(error) and "s3cret" not in str(error)


def test_a_silent_service_holds_up_neither_collection_nor_another_address(laptop, service, camera_server, monkeypatch):
    monkeypatch.setattr(running, "CHECK_SECONDS", 0.2)
    monkeypatch.setattr(running, "STOP_SECONDS", 0)
    insert_camera(laptop, "pier", camera_server.url("/missing.jpg"))
    insert_camera(laptop, "plaza", camera_server.url("/still/a.jpg"), min_interval=1, max_interval=1)
    with AlertService() as silent:
        silent.awake.clear()
        laptop.settings = Settings(alert_urls=f"{silent.url}?rto=100 {service.url}", alert_after_seconds=1)
        with embedded.running(laptop):
            service.wait_for(1)
            fetched = len(camera_server.requests["/still/a.jpg"])
            while len(camera_server.requests["/still/a.jpg"]) == fetched:
                time.sleep(0.1)
            assert "pier is offline" in service.messages[0] and silent.messages == []
            silent.awake.set()
            silent.wait_for(1)


def test_the_demos_study_does_not_use_the_users_addresses(service, tmp_path):
    assert running.open_channels(Settings(alert_urls=service.url).in_folder(tmp_path)) == []


def test_run_once_alerts_too(laptop, service, camera_server, monkeypatch):
    monkeypatch.setenv("MASKWATCH_ALERT_URLS", service.url)
    monkeypatch.setenv("MASKWATCH_ALERT_AFTER_SECONDS", "0")
    insert_camera(laptop, "pier", camera_server.url("/missing.jpg"))
    for _ in range(2):
        CliRunner().invoke(app, ["run", "--once"])
    assert ["pier is offline" in message for message in service.messages] == [True]


@pytest.mark.parametrize("study", ["postgresql"], indirect=True)
def test_beat_alerts(study, service, tmp_path):
    insert_camera(study, "pier", timezone="Mars")
    with servers.Redis() as redis:
        settings = {"BROKER_URL": redis.url, "FRAMES_URL": str(tmp_path / "frames"), "ALERT_URLS": service.url}
        env = {f"MASKWATCH_{name}": value for name, value in (settings | {"ALERT_AFTER_SECONDS": "0"}).items()}
        with Service("beat", env=env) as beat:
            service.wait_for(1)
            assert beat.stop() == 0 and "s3cret" not in beat.output
    assert ["pier is misconfigured" in message for message in service.messages] == [True]
    assert sql(study, "SELECT count(*) FROM alerts WHERE sent_at IS NULL") == [(0,)]
