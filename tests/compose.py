"""The compose files without a Docker engine: each service's entry point, command and health check, on this machine."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scheduler.settings import Settings
from scheduler.study import Study
from tests.processes import ROOT, Service, environment
from tests.servers import S3, Postgres, Redis, free_port, program, wait_for

OLD_PASSWORD = "maskwatch"  # The default of 0.2.0.
ADDRESSES = {
    "postgres": ["postgres:5432", "127.0.0.1:5470"],
    "redis": ["redis:6379"],
    "s3": ["s3:8333", "127.0.0.1:8333"],
}
# A proxy that answers nothing, as Docker injects it into every container.
INJECTED = dict.fromkeys(("HTTP_PROXY", "http_proxy"), "http://127.0.0.1:1") | {"no_proxy": "other.invalid"}
# These stand in for the programs of the images that only change user and start the server.
IMAGE_PROGRAMS = {"docker-entrypoint.sh": 'exec "$@"', "gosu": 'shift; exec "$@"', "entrypoint.sh": 'exec weed "$@"'}


def services(*overrides, shell=None, **env_file):
    """What compose makes of the files, in a copy of the project whose `.env` holds these variables."""
    names = [f"docker-compose{name}.yml" for name in ("", *overrides)]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "docker", Path(folder, "docker"))
        for name in names:
            shutil.copy(ROOT / name, folder)
        lines = env_file | ({"COMPOSE_FILE": ":".join(names)} if overrides else {})
        if lines:
            Path(folder, ".env").write_text("".join(f"{name}={value}\n" for name, value in lines.items()))
        command = [program("docker-compose"), "config", "--format", "json"]
        done = subprocess.run(command, cwd=folder, env=shell or {}, capture_output=True, text=True, check=True)
    assert not done.stderr
    return json.loads(done.stdout.replace("$$", "$").replace(folder, "."))["services"]


class Container:
    """Starts a server of tests/servers.py through its service's entry point, once `service` is set."""

    service = None

    def command(self):
        binary, *arguments = super().command()
        self.path = f"{self.stack.folder}:{binary.parent}:{os.environ['PATH']}"
        if not self.service:
            return [binary, *arguments]
        self.keys = self.service["environment"] | {"PATH": self.path, "PGDATA": str(self.folder / "pg")}
        return [*map(self.stack.local, self.service["entrypoint"]), *self.arguments(arguments)]


class PostgresContainer(Container, Postgres):
    def arguments(self, local):
        return [*self.service["command"], *local]


class RedisContainer(Container, Redis):
    arguments = PostgresContainer.arguments

    def probe(self):
        _, check = self.service["healthcheck"]["test"]
        check = self.stack.local(check).replace("redis-cli", f"redis-cli -p {self.port}")
        subprocess.run(["sh", "-c", check], env=self.keys, check=True)


class S3Container(Container, S3):
    def arguments(self, local):
        return [*self.service["command"], "-s3.ip.bind=127.0.0.1", *local[1:]]

    def probe(self):
        self.keys = {"AWS_ACCESS_KEY_ID": "maskwatch"} | {
            "AWS_SECRET_ACCESS_KEY": self.keys["AWS_SECRET_ACCESS_KEY"] or self.stack.secret("s3")
        }
        super().probe()


class Stack:
    """It begins as 0.2.0 left it: a database whose owner has the default password."""

    def __init__(self, exits):
        self.exits = exits
        self.folder = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o777)  # As root, PostgreSQL runs as another user.
        for name, script in IMAGE_PROGRAMS.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / name).chmod(0o755)
        self.servers = {"postgres": PostgresContainer(), "redis": RedisContainer(), "s3": S3Container()}
        for server in self.servers.values():
            server.stack = self
        self.postgres = exits.enter_context(self.servers["postgres"])
        self.postgres.execute(f"CREATE USER maskwatch PASSWORD '{OLD_PASSWORD}'")
        self.postgres.execute("CREATE DATABASE maskwatch OWNER maskwatch")
        rules = self.postgres.folder / "pg" / "pg_hba.conf"
        rules.write_text("host all maskwatch all scram-sha-256\n" + rules.read_text())
        self.ports = {"127.0.0.1:8470": free_port()}

    def start_servers(self, *names, **env_file):
        """Starts or restarts these servers, as `docker compose up` does after `.env` has changed."""
        self.services = services(**env_file)
        for name in names or self.servers:
            server = self.servers[name]
            server.service = self.services[name]
            if hasattr(server, "process"):
                server.stop()
                server.start()
            else:
                self.exits.enter_context(server)
            for address in ADDRESSES[name]:
                self.ports[address] = server.port

    def secret(self, name):
        return (self.folder / name).read_text().strip()

    def local(self, text):
        for address, port in self.ports.items():
            text = text.replace(address, f"127.0.0.1:{port}")
        return text.replace("/secrets/", f"{self.folder}/").replace("/entrypoint.sh", f"{self.folder}/entrypoint.sh")

    def settings(self, name):
        own = {variable: self.local(value or "") for variable, value in self.services[name]["environment"].items()}
        dashboard = {
            "MASKWATCH_DASHBOARD_HOST": "127.0.0.1",
            "MASKWATCH_DASHBOARD_PORT": str(self.ports["127.0.0.1:8470"]),
        }
        return INJECTED | own | dashboard

    @property
    def database_url(self):
        """What `docker compose exec postgres cat /secrets/database-url` prints."""
        return self.local(self.secret("database-url"))

    def start(self, name):
        first, *arguments = self.services[name]["command"]
        assert first == "maskwatch"
        return self.exits.enter_context(Service(*arguments, env=self.settings(name)))

    def is_healthy(self, name):
        _, first, *arguments = map(self.local, self.services[name]["healthcheck"]["test"])
        command = [sys.executable, *{"maskwatch": ["-m", "maskwatch"], "python": []}[first], *arguments]
        return subprocess.run(command, env=environment(self.settings(name)), capture_output=True).returncode == 0

    def up(self):
        self.start_servers()
        assert self.start("migrate").process.wait(60) == 0
        assert not self.is_healthy("fetch")
        self.running = {name: self.start(name) for name in ("beat", "fetch", "infer", "dashboard")}
        for name in self.running:
            wait_for(lambda name=name: self.is_healthy(name), what=name)
        return self.exits.enter_context(Study(Settings(database_url=self.database_url)))

    def down(self):
        for name, service in self.running.items():
            assert service.stop() == 0, name
            assert "Traceback" not in service.output
