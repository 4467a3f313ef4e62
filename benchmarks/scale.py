"""Runs the distributed stack against many 720p simulated cameras, a fifth of them dead or stalling.

python -m benchmarks.scale [--cameras 10000] [--seconds 1800]
"""

import argparse
import os
import time
from contextlib import ExitStack
from itertools import pairwise

import numpy as np
import psutil

from maskwatch.simulation.server import CameraServer
from scheduler.study import Study
from storage import cameras as camera_table
from tests.processes import ROLES, Service, servers
from tests.studies import sql

HOSTS = [f"127.0.1.{n}" for n in range(1, 102)]
KINDS = ["hd"] * 4 + ["dead"] + ["hd"] * 4 + ["stall"]
# These settings match those of docker-compose.yml and the Dockerfile.
POSTGRES_OPTIONS = ("--fsync=on", "--shared_buffers=512MB", "--random_page_cost=1.1")
ALLOCATOR_ENV = {"fetch": {"MALLOC_MMAP_THRESHOLD_": "1048576"}}


def main(cameras: int, seconds: float) -> None:
    with ExitStack() as stack:
        postgres, redis, s3, settings = stack.enter_context(servers(*POSTGRES_OPTIONS))
        os.environ |= settings | {"MALLOC_ARENA_MAX": "2"}
        server, study = stack.enter_context(CameraServer(HOSTS)), stack.enter_context(Study())
        services = {role: stack.enter_context(Service(*ROLES[role], env=ALLOCATOR_ENV.get(role))) for role in ROLES}
        while sql(study, "SELECT count(*) FROM workers") != [(len(ROLES),)]:
            time.sleep(1)
        with study.database.write() as connection:
            camera_table.add(
                connection, [{"name": f"c{n}", "url": server.numbered(n, KINDS[n % 10])} for n in range(cameras)]
            )
        processes = {role: psutil.Process(service.process.pid) for role, service in services.items()}
        start, stopped = time.time(), time.time() + seconds
        print("seconds  stored  counted  backlog  CPU %  " + "  ".join(f"{role} MB" for role in processes))
        while time.time() < stopped:
            busy = psutil.cpu_percent(min(seconds / 12, max(stopped - time.time(), 1)))
            counts = (sql(study, f"SELECT count(*) FROM {table}")[0][0] for table in ("analyses", "backlog"))
            counted, waiting = counts
            memory = "  ".join(f"{p.memory_info().rss / 1e6:{len(role) + 3}.0f}" for role, p in processes.items())
            print(
                f"{time.time() - start:7.0f} {counted + waiting:7} {counted:8} {waiting:8} {busy:6.0f}  {memory}",
                flush=True,
            )

        server_by_name = {"PostgreSQL": postgres, "Redis": redis, "SeaweedFS": s3}
        used = {role: sum(process.cpu_times()[:2]) for role, process in processes.items()}
        used |= {name: sum(sum(p.cpu_times()[:4]) for p in other.processes()) for name, other in server_by_name.items()}
        used["cameras"] = time.process_time()
        print("Cores used: " + ", ".join(f"{name} {spent / seconds:.2f}" for name, spent in used.items()))
        print(f"Inference: {used['infer'] / counted * 1000:.0f} ms of CPU a frame, {counted / seconds:.1f} a second")
        report_gaps([list(server.requests[f"/hd/{n}.jpg"]) for n in range(cameras) if KINDS[n % 10] == "hd"], stopped)
        report_storage(study)
        for role, service in services.items():
            print(
                f"{role} logged {len(service.output.splitlines())} lines; the last: {service.output.splitlines()[-1]}"
            )


def report_gaps(request_times: list[list[float]], stopped: float) -> None:
    """Prints the gaps between requests as the cameras saw them. One that is overdue at the end is out of range."""
    gaps = np.array([later - earlier for times in request_times for earlier, later in pairwise(times)] or [np.nan])
    overdue = sum(not times or stopped - times[-1] > 500 for times in request_times)
    within = ((gaps >= 400) & (gaps <= 500)).sum()
    print(f"Healthy gaps: {within:,} of {len(gaps) + overdue:,} in 400-500 s; {gaps.min():.0f} to {gaps.max():.0f}")


def report_storage(study: Study) -> None:
    print("Outcomes:", dict(sql(study, "SELECT coalesce(outcome, 'under way'), count(*) FROM captures GROUP BY 1")))
    print(f"A frame: {sql(study, 'SELECT avg(frame_bytes) FROM captures')[0][0] / 1000:.0f} kB")
    for table in ("captures", "analyses", "hourly_counts", "daily_counts"):
        ((count, size),) = sql(study, f"SELECT count(*), pg_total_relation_size('{table}') FROM {table}")
        print(f"{table}: {count:,} rows, {size / max(count, 1):.0f} bytes each with indexes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=1800)
    main(**vars(parser.parse_args()))
