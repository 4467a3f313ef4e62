"""The servers and the roles of a run, and the faults that they suffer."""

import os
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import psycopg2

from benchmarks.deployment import IMAGE_ENV, POSTGRES_OPTIONS, ROLE_ENV
from benchmarks.soak.records import Plan, Records
from tests.processes import ROLES, Service, maskwatch, servers
from tests.servers import S3, Postgres, Redis, Server, free_port

LONGEST_OUTAGE = 30


@dataclass(frozen=True)
class Stack:
    """Each role runs twice. Only the second is killed, because a restart would hide a leak."""

    postgres: Postgres
    redis: Redis
    s3: S3
    services: dict[str, Service]
    dashboard_port: int

    @property
    def servers(self) -> dict[str, Server]:
        return {"PostgreSQL": self.postgres, "Redis": self.redis, "SeaweedFS": self.s3}

    def pids(self) -> dict[str, int]:
        parts = {**self.services, **self.servers}
        return {name: part.process.pid for name, part in parts.items()} | {"benchmark": os.getpid()}

    def sql(self, query: str) -> list[tuple[Any, ...]]:
        return sql(os.environ["MASKWATCH_DATABASE_URL"], query)


def sql(url: str, query: str) -> list[tuple[Any, ...]]:
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(query)
        return list(cursor) if cursor.description else []


@contextmanager
def running_stack(plan: Plan, alert_url: str) -> Iterator[Stack]:
    with ExitStack() as stack:
        postgres, redis, s3, settings = stack.enter_context(servers(*POSTGRES_OPTIONS))
        alerts = {"MASKWATCH_ALERT_URLS": alert_url, "MASKWATCH_ALERT_AFTER_SECONDS": str(plan.seconds / 60)}
        os.environ |= settings | alerts | IMAGE_ENV | {"MASKWATCH_THREADS": "1"}
        maskwatch("migrate")
        port = free_port()
        services = {"dashboard": Service("serve", "--port", port)}
        for role, command in ROLES.items():
            for name in (role, f"second {role}"):
                services[name] = (
                    Service(*command, plan.keep_seconds, program=(sys.executable, "-m", "benchmarks.soak.beat"))
                    if role == "beat"
                    else Service(*command, env=ROLE_ENV.get(role))
                )
        for service in services.values():
            stack.enter_context(service)
        yield Stack(postgres, redis, s3, services, port)


def cause_faults(stack: Stack, plan: Plan, records: Records, stop: threading.Event) -> None:
    """Kills each server and second role in turn, in a seeded order. Restarts any role that has exited by itself."""
    chance, victims = random.Random(plan.seed), [*stack.servers, *(f"second {role}" for role in ROLES)]
    while True:
        for name in chance.sample(victims, len(victims)):
            outage = chance.uniform(0, min(LONGEST_OUTAGE, plan.fault_every / 3))
            if stop.wait(plan.fault_every - outage):
                return
            records.add("faults", victim=name, seconds=outage)
            if name in stack.servers:
                with stack.servers[name].stopped():
                    stop.wait(outage)
            else:
                stack.services[name].kill()
                stop.wait(outage)
                stack.services[name].start()
            for role, service in stack.services.items():
                if (status := service.process.poll()) is not None:
                    records.add("exits", role=role, status=status)
                    service.start()
