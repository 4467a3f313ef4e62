"""The compose files, without a Docker engine: their commands and environment, on local servers."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
import requests

from scheduler.settings import Settings
from scheduler.study import Study
from tests.processes import ROOT, Service, environment, maskwatch, rows
from tests.servers import S3, Postgres, Redis, free_port, program, wait_for
from tests.studies import daily, insert_camera, sql, streets

PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second", "S3_PASSWORD": "third"}
CLUSTER = PASSWORDS | {"CLUSTER_ADDRESS": "127.0.0.2"}
COLUMNS = "camera, SUM(frames), SUM(masked), SUM(unmasked), SUM(unsure)"


def services(*overrides, **variables):
    files = [f"--file={ROOT}/docker-compose{name}.yml" for name in ("", *overrides)]
    command = [program("docker-compose"), "--env-file", os.devnull, *files, "config", "--format", "json"]
    return json.loads(subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout)[
        "services"
    ]


@pytest.mark.parametrize("overrides", [(), (".gpu",)])
def test_the_stack_is_private_pinned_and_looks_after_itself(overrides):
    for name, service in services(*overrides).items():
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        assert service["logging"]["options"]["max-size"]
        assert "build" in service or "." in service["image"].partition(":")[2]
        assert name == "migrate" or (service["healthcheck"]["test"] and service["restart"] == "unless-stopped")
        assert name not in ("fetch", "infer") or not ({"ports", "container_name"} & service.keys())


@pytest.mark.parametrize("missing", CLUSTER)
def test_other_machines_join_only_with_passwords(missing):
    assert services(".gpu", ".cluster", **CLUSTER)["s3"]["ports"][0]["host_ip"] == "127.0.0.2"
    with pytest.raises(subprocess.CalledProcessError) as refused:
        services(".cluster", **{name: value for name, value in CLUSTER.items() if name != missing})
    assert missing in refused.value.stderr


class Stack:
    def __init__(self, exits):
        self.given = given = services()
        self.postgres = exits.enter_context(Postgres(*given["postgres"]["command"][1:]))
        self.postgres.execute("CREATE USER maskwatch")
        self.postgres.execute("CREATE DATABASE maskwatch OWNER maskwatch")
        redis = Redis(*given["redis"]["command"][1:], password=given["redis"]["environment"]["REDISCLI_AUTH"])
        s3 = S3(*given["s3"]["command"][1:], "-dir=.", "-s3.ip.bind=127.0.0.1", keys=given["s3"]["environment"])
        self.ports = {"postgres:5432": self.postgres.port, "127.0.0.1:8470": free_port()}
        self.ports |= {"redis:6379": exits.enter_context(redis).port, "s3:8333": exits.enter_context(s3).port}
        self.ports["127.0.0.1:8333"] = s3.port
        self.exits = exits

    def local(self, text):
        for address, port in self.ports.items():
            text = text.replace(address, f"127.0.0.1:{port}")
        return text

    def settings(self, name):
        own = {variable: self.local(value) for variable, value in self.given[name]["environment"].items()}
        return own | {
            "MASKWATCH_DASHBOARD_HOST": "127.0.0.1",
            "MASKWATCH_DASHBOARD_PORT": str(self.ports["127.0.0.1:8470"]),
        }

    def start(self, name):
        first, *arguments = self.given[name]["command"]
        assert first == "maskwatch"
        return self.exits.enter_context(Service(*arguments, env=self.settings(name)))

    def is_healthy(self, name):
        _, first, *arguments = map(self.local, self.given[name]["healthcheck"]["test"])
        command = [sys.executable, *{"maskwatch": ["-m", "maskwatch"], "python": []}[first], *arguments]
        return subprocess.run(command, env=environment(self.settings(name)), capture_output=True).returncode == 0

    def up(self):
        assert self.start("migrate").process.wait(60) == 0
        assert not self.is_healthy("fetch")
        self.running = {name: self.start(name) for name in ("beat", "fetch", "infer", "dashboard")}
        for name in self.running:
            wait_for(lambda name=name: self.is_healthy(name), what=name)
        requests.get(self.local(self.given["s3"]["healthcheck"]["test"][-1]), timeout=10).raise_for_status()
        return self.exits.enter_context(Study(Settings(database_url=self.settings("beat")["MASKWATCH_DATABASE_URL"])))

    def down(self):
        for name, service in self.running.items():
            assert service.stop() == 0, name
            assert "Traceback" not in service.output


@pytest.fixture
def stack():
    with ExitStack() as exits:
        yield Stack(exits)


def totals(study):
    return sql(study, f"SELECT {COLUMNS} FROM daily_mask_rates GROUP BY camera ORDER BY camera")


def collect_photos(study, server, photos, run):
    """Seventeen cameras show the photos in turn."""
    for n in range(17):
        insert_camera(study, f"c{n}", server.show(f"{run}{n}", photos[n::17]), min_interval=1, max_interval=2)
    wait_for(lambda: sum(row[1] for row in totals(study)) == len(photos), 120, "every photo to be counted")
    return totals(study)


def test_real_photos_give_the_same_rates_through_both_runners(shared_data, stack, laptop, camera_server):
    folder = shared_data / "dev" / "tight"
    photos = [file.read_bytes() for file in sorted((folder / "images").iterdir())]
    with Service("run", "--no-dashboard"):
        embedded = collect_photos(laptop, camera_server, photos, "embedded")
    assert collect_photos(stack.up(), camera_server, photos, "distributed") == embedded
    stack.down()

    labels = [face["category_id"] for face in json.loads((folder / "annotations.json").read_text())["annotations"]]
    masked, unmasked = (sum(row[column] for row in embedded) for column in (2, 3))
    assert masked / (masked + unmasked) == pytest.approx(
        labels.count(1) / (labels.count(1) + labels.count(2)), abs=0.04
    )


def test_a_laptop_study_moves_to_the_stack_and_survives_a_restore(stack, laptop, camera_server):
    url = camera_server.show("quay", streets(2))
    maskwatch("run", url, "--once", "--timezone", "Asia/Tokyo")
    study, settings = stack.up(), stack.settings("migrate")
    maskwatch("transfer", laptop.settings.home, env=settings)
    assert rows("rates", env=settings) == rows("rates") != []
    assert "already has cameras" in maskwatch("transfer", laptop.settings.home, env=settings, code=1).stderr

    maskwatch("cameras", "edit", totals(study)[0][0], "--interval", "1-2", env=settings)
    maskwatch("cameras", "add", "new", camera_server.show("new", streets(1, seed=1)), env=settings)
    wait_for(lambda: [row[1] for row in totals(study)] == [2, 1], what="collection to go on")
    stack.down()

    backup, restored = "maskwatch.dump", stack.postgres.new_database()
    subprocess.run([program("pg_dump"), "-Fc", "-f", backup, settings["MASKWATCH_DATABASE_URL"]], check=True)
    subprocess.run([program("pg_restore"), "--no-owner", "--single-transaction", "-d", restored, backup], check=True)
    with Study(Settings(database_url=restored)) as again:
        sql(again, "DELETE FROM analyses")
        maskwatch("reanalyse", env=settings | {"MASKWATCH_DATABASE_URL": restored})
        assert daily(again) == daily(study)
