"""Whatever breaks, every stored frame is counted once, every attempt has an outcome, and collection resumes."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from scheduler.study import Study
from tests.acceptance.sabotaged import POISON
from tests.processes import ROLES, Service, servers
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

    def resumes(self):
        ((last,),) = sql(self.study, "SELECT coalesce(max(id), 0) FROM captures")
        fresh = f"FROM captures JOIN analyses ON capture_id = id WHERE id > {last} AND camera_id <= {CAMERAS}"
        self.wait(f"SELECT count(DISTINCT camera_id) = {CAMERAS} {fresh}", "every camera to be counted again")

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
        roles = [*ROLES.values(), ROLES["beat"]]
        beat, fetch, infer, second_beat = services = [
            exits.enter_context(Service(*r, program=SABOTAGED)) for r in roles
        ]
        trial = Trial(study, camera_server, services)

        trial.kill_in("_store", fetch)
        trial.kill_in("commit", infer)
        second_beat.kill()
        trial.kill_in("hand_out", beat)
        trial.resumes()
        processes = [service.process for service in services]
        let_go = trial.hold("commit")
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
        for step in ("_store", "hand_out", "commit"):
            trial.kill_in(step, run)
        trial.poison()
        assert run.output.count("starts again") == 3
        root = laptop.frames.root
        trial.check(lambda: [file.relative_to(root).as_posix() for file in root.rglob("*.jpg")])
