"""Whatever breaks, every stored frame is counted once, every attempt has an outcome, and collection resumes."""

import os
import signal
import sys
import time
from contextlib import ExitStack
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pytest

from scheduler.study import Study
from tests.acceptance.sabotaged import POISON
from tests.processes import ROLES, Service, maskwatch, rows, servers
from tests.servers import wait_for
from tests.studies import assert_totals_match_a_rebuild, insert_camera, sql, streets

SABOTAGED = (sys.executable, str(Path(__file__).with_name("sabotaged.py")))
CAMERAS = 4
pytestmark = pytest.mark.timeout(600)


class Trial:
    def __init__(self, study, server, services):
        self.study, self.server, self.services = study, server, services
        for n in range(CAMERAS):
            insert_camera(study, f"c{n}", server.url(f"/still/{n}.jpg"), min_interval=2, max_interval=3)
        self.resumes()

    def wait(self, query, what):
        def reached():
            for service in self.services:
                service.restart_if_exited()
            return sql(self.study, query)[0][0]

        wait_for(reached, 180, what)

    def resumes(self, cameras=CAMERAS, where="true"):
        ((last,),) = sql(self.study, "SELECT coalesce(max(id), 0) FROM captures")
        fresh = (
            f"FROM captures JOIN analyses ON capture_id = id WHERE id > {last} AND camera_id <= {CAMERAS} AND {where}"
        )
        self.wait(f"SELECT count(DISTINCT camera_id) = {cameras} {fresh}", "every camera to be counted again")

    def hold(self, step):
        """Returns what lets it go on."""
        Path(f"held-{step}").unlink(missing_ok=True)
        (hold := Path(f"hold-{step}")).touch()
        wait_for(Path(f"held-{step}").exists)
        return hold.unlink

    def kill_in(self, step, service):
        let_go = self.hold(step)
        service.kill()
        let_go()
        service.start()

    def freeze_in(self, step):
        """Its twin must take over while it holds its locks."""
        let_go = self.hold(step)
        frozen = Path(f"held-{step}").read_text()
        os.kill(int(frozen), signal.SIGSTOP)
        let_go()
        self.resumes()
        os.kill(int(frozen), signal.SIGCONT)

    def lock_a_camera(self):
        """As an UPDATE does that was left uncommitted in psql."""
        ((locked,),) = sql(self.study, "SELECT id FROM cameras WHERE name = 'c0'")
        with self.study.database.engine.connect() as psql:
            psql.exec_driver_sql("UPDATE cameras SET name = 'renamed' WHERE name = 'c0'")
            for _ in range(2):
                self.resumes(CAMERAS - 1, f"camera_id <> {locked}")
            assert [row["camera"] for row in rows("status") if "locked" in (row["why"] or "")] == ["c0"]
        self.resumes()

    def assert_keeps_the_interval(self):
        times = sql(self.study, "SELECT camera_id, captured_at FROM captures WHERE outcome = 'ok' ORDER BY 1, 2")
        gaps = [(b - a).total_seconds() for (one, a), (other, b) in pairwise(times) if one == other]
        assert min(gaps) >= 2
        assert all(abs(at - self.study.now()) < timedelta(minutes=6) for _, at in times)

    def poison(self):
        (picture,) = streets(1, seed=9)
        comment = b"\xff\xfe" + (len(POISON) + 2).to_bytes(2) + POISON
        insert_camera(self.study, "poison", self.server.show("poison", [picture[:2] + comment + picture[2:]]))
        self.wait("SELECT count(*) FROM set_aside", "the frame to be set aside")

    def check(self, stored_keys):
        study = self.study
        self.resumes()
        sql(study, "UPDATE cameras SET enabled = false")
        time.sleep(1)
        self.wait("SELECT NOT EXISTS (SELECT 1 FROM open_attempts) AND NOT EXISTS (SELECT 1 FROM backlog)", "the end")
        assert sql(study, "SELECT count(*) FROM captures WHERE outcome IS NULL") == [(0,)]
        keys = sorted(key for (key,) in sql(study, "SELECT frame_key FROM captures WHERE outcome = 'ok'"))
        assert sorted(stored_keys()) == keys
        aside = sql(
            study, "SELECT name FROM set_aside JOIN captures c ON c.id = capture_id JOIN cameras m ON m.id = camera_id"
        )
        assert aside == [("poison",)]
        counted = [
            sql(study, f"SELECT {what}")[0][0]
            for what in ("count(*) FROM analyses", "sum(frames) FROM daily_mask_rates")
        ]
        assert counted == [len(keys) - 1] * 2
        assert sql(study, "SELECT sum(stored_frames) FROM camera_states") == [(len(keys),)]
        assert sql(study, "SELECT sum(masked + unmasked + unsure) FROM daily_mask_rates") == sql(
            study, "SELECT count(counted_as) FROM faces"
        )
        assert_totals_match_a_rebuild(study)


def test_the_distributed_stack_survives(monkeypatch, camera_server):
    with ExitStack() as exits:
        postgres, redis, s3, settings = exits.enter_context(servers())
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        study = exits.enter_context(Study())
        # Every clock is wrong, though by under 15 minutes, past which S3 refuses a request.
        roles = [*ROLES.values(), ROLES["beat"]]
        beat, fetch, infer, second_beat = services = [
            exits.enter_context(Service(*role, program=SABOTAGED, env={"CLOCK_SHIFT": str(shift)}))
            for role, shift in zip(roles, (-700, -400, 700, 400), strict=True)
        ]
        trial = Trial(study, camera_server, services)

        trial.lock_a_camera()
        trial.freeze_in("hand_out")
        trial.assert_keeps_the_interval()
        trial.kill_in("_store", fetch)
        trial.kill_in("write_counts", infer)
        second_beat.kill()
        trial.kill_in("hand_out", beat)
        trial.resumes()
        processes = [service.process for service in services]
        let_go = trial.hold("write_counts")
        with redis.stopped():  # a task ends while Redis is away, so its acknowledgement cannot be sent
            let_go()
            time.sleep(3)
        trial.resumes()
        for server, seconds in ((postgres, 3), (s3, 10)):
            with server.stopped():
                time.sleep(seconds)
            trial.resumes()
        assert [service.process for service in services] == processes, "an outage must not need a restart"
        trial.poison()

        def stored_keys():
            pages = study.frames.client.get_paginator("list_objects_v2").paginate(
                Bucket="frames", Prefix=study.frames.prefix
            )
            return [found["Key"].removeprefix(study.frames.prefix) for found in pages.search("Contents")]

        trial.check(stored_keys)


def test_the_embedded_runner_survives(laptop, camera_server):
    with Service("run", "--no-dashboard", program=SABOTAGED) as run:
        trial = Trial(laptop, camera_server, [])
        for step in ("_store", "hand_out", "write_counts"):
            trial.kill_in(step, run)
        trial.poison()
        assert run.output.count("starts again") == 3
        root = laptop.frames.root
        trial.check(lambda: [file.relative_to(root).as_posix() for file in root.rglob("*.jpg")])


def test_the_embedded_runner_outlasts_a_locked_camera_on_a_slow_machine(postgres, monkeypatch, camera_server):
    monkeypatch.setenv("MASKWATCH_DATABASE_URL", postgres.new_database())
    with Study() as study, Service("run", "--no-dashboard", program=SABOTAGED, env={"CLOCK_SHIFT": "-3600"}):
        trial = Trial(study, camera_server, [])
        trial.lock_a_camera()
        trial.assert_keeps_the_interval()


def test_a_laptop_goes_on_after_its_clock_was_a_day_fast(laptop, camera_server):
    with Service("run", "--no-dashboard", program=SABOTAGED, env={"CLOCK_SHIFT": "86400"}):
        trial = Trial(laptop, camera_server, [])
    with Service("run", "--no-dashboard"):
        trial.resumes()
        assert "Dated in the future" in maskwatch("status").stdout
