"""The run itself. It only records, so that a mistake in the judging cannot lose it."""

import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import cast

from benchmarks.soak.cameras import add_cameras
from benchmarks.soak.records import Plan, Records
from benchmarks.soak.sampling import sample
from benchmarks.soak.stack import Stack, cause_faults, running_stack
from maskwatch.simulation.exchange import Exchange
from maskwatch.simulation.server import CameraServer
from scheduler.study import Study
from storage import cameras
from storage.frames import open_frames
from storage.s3 import S3Store
from tests.processes import ROLES
from tests.servers import program, wait_for

HOSTS = [f"127.0.1.{number}" for number in range(1, 24)]
UNFINISHED = """SELECT 1 FROM open_attempts UNION ALL SELECT 1 FROM backlog UNION ALL SELECT 1 FROM recounts
    UNION ALL SELECT 1 FROM alerts WHERE sent_at IS NULL"""


def run(plan: Plan, records: Records) -> None:
    def receive_alert(exchange: Exchange) -> None:
        records.add("alerts")
        exchange.send(b"{}", "application/json")

    records.folder.mkdir(parents=True)
    with (
        CameraServer(HOSTS) as server,
        running_stack(plan, server.add("/alerts", receive_alert).replace("http", "json", 1)) as stack,
    ):
        rows = add_cameras(server, plan, records)
        wait_for(lambda: len(stack.sql("SELECT 1 FROM workers")) == 2 * len(ROLES), 180, "the roles")
        with Study() as study, study.database.write() as connection:
            cameras.add(connection, rows)
        records.add("plan", **vars(plan))
        try:
            _suffer(stack, plan, records)
            _drain(stack, records)
        finally:
            _save_logs(stack, records)
            dump = [program("pg_dump"), "--format=custom", "--compress=0", f"--file={records.dump}"]
            subprocess.run([*dump, os.environ["MASKWATCH_DATABASE_URL"]], check=True)
            _list_objects(records)


def _suffer(stack: Stack, plan: Plan, records: Records) -> None:
    stop, end = threading.Event(), time.monotonic() + plan.seconds
    with ThreadPoolExecutor(1) as pool:
        faults = pool.submit(cause_faults, stack, plan, records, stop)
        try:
            while time.monotonic() < end and not faults.done():
                time.sleep(plan.sample_every - time.monotonic() % plan.sample_every)
                records.add("samples", **sample(stack))
                _save_logs(stack, records)
        finally:
            stop.set()
    faults.result()


def _drain(stack: Stack, records: Records) -> None:
    """Work that is still left after five minutes is for the judging to report."""
    stack.sql("UPDATE cameras SET enabled = false")
    with suppress(AssertionError):
        wait_for(lambda: not stack.sql(UNFINISHED), 300)
    for service in stack.services.values():
        service.process.terminate()
    for role, service in stack.services.items():
        records.add("stops", role=role, status=service.process.wait(60))


def _save_logs(stack: Stack, records: Records) -> None:
    for role, service in stack.services.items():
        (records.folder / f"{role}.log").write_text(service.output)
    (records.folder / "PostgreSQL.log").write_bytes((stack.postgres.folder / "log").read_bytes())


def _list_objects(records: Records) -> None:
    store = cast(S3Store, open_frames(os.environ["MASKWATCH_FRAMES_URL"]))
    for page in store.client.get_paginator("list_objects_v2").paginate(Bucket=store.bucket, Prefix=store.prefix):
        for found in page.get("Contents", []):
            records.add("objects", key=found["Key"].removeprefix(store.prefix), size=found["Size"])
