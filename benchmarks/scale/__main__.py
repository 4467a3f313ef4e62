"""Runs the distributed stack, with alerts on, against many simulated 720p cameras that show real faces.

python -m benchmarks.scale PHOTOS [--cameras 15000] [--seconds 1400]

A tenth of the cameras are HLS streams. For every fifty of them there is one more camera that is dead or stalls.
"""

import argparse
import os
import random
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.deployment import IMAGE_ENV, POSTGRES_OPTIONS, ROLE_ENV
from benchmarks.scale.cameras import add_healthy_cameras
from maskwatch.simulation.server import CameraServer
from scheduler.study import Study
from storage import cameras as camera_table
from storage.schema import DEFAULT_INTERVAL
from tests.processes import ROLES, Service, servers
from tests.servers import wait_for
from tests.studies import sql

HOSTS = [f"127.0.1.{n}" for n in range(1, 102)]
SAMPLE_SECONDS, WARM_UP_SECONDS = 5, 20


class Sample(NamedTuple):
    at: float
    counted: int
    backlog: int
    cpu: dict[str, float]


def main(photos: Path, cameras: int, seconds: float) -> None:
    with ExitStack() as stack:
        postgres, redis, s3, settings = stack.enter_context(servers(*POSTGRES_OPTIONS))
        server = stack.enter_context(CameraServer(HOSTS))
        alert_url = server.add("/alerts", lambda exchange: exchange.send(b"")).replace("http", "json", 1)
        os.environ |= settings | IMAGE_ENV | {"MASKWATCH_ALERT_URLS": alert_url}
        study = stack.enter_context(Study())
        services = {role: stack.enter_context(Service(*ROLES[role], env=ROLE_ENV.get(role))) for role in ROLES}
        healthy = add_healthy_cameras(server, cameras, photos)
        paths = healthy + [f"/{('dead', 'stall')[n % 2]}/{n}.jpg" for n in range(cameras // 50)]
        random.Random(0).shuffle(paths)
        wait_for(lambda: sql(study, "SELECT count(*) FROM workers") == [(len(ROLES),)], what="the roles")
        with study.database.write() as connection:
            rows = [{"name": f"c{n}", "url": server.url(path, HOSTS[n % len(HOSTS)])} for n, path in enumerate(paths)]
            camera_table.add(connection, rows)
        parts = services | {"PostgreSQL": postgres, "Redis": redis, "SeaweedFS": s3}
        processes = {name: psutil.Process(part.process.pid) for name, part in parts.items()}
        samples, stopped = [], time.time() + seconds
        time.sleep(WARM_UP_SECONDS)
        while time.time() < stopped:
            time.sleep(SAMPLE_SECONDS)
            samples.append(sample(study, processes))
            if len(samples) % 12 == 1:
                print(f"{samples[-1].counted:,} frames counted, {samples[-1].backlog:,} waiting", flush=True)

        report_gaps([list(server.requests[path]) for path in healthy], stopped)
        report_backlog(samples)
        report_cpu(samples[0], samples[-1])
        print("Memory in MB:", {role: round(processes[role].memory_info().rss / 1e6) for role in ROLES})
        report_storage(study)
        for role, service in services.items():
            lines = service.output.splitlines()
            print(f"{role} logged {len(lines)} lines; the last: {lines[-1]}")


def sample(study: Study, processes: dict[str, psutil.Process]) -> Sample:
    ((counted, backlog),) = sql(study, "SELECT (SELECT count(*) FROM analyses), (SELECT count(*) FROM backlog)")
    cpu = {name: cpu_seconds(process) for name, process in processes.items()}
    return Sample(time.time(), counted, backlog, cpu | {"cameras": time.process_time()})


def cpu_seconds(process: psutil.Process) -> float:
    """Includes the process's children, living and ended."""
    try:
        return sum(sum(member.cpu_times()[:4]) for member in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess as error:
        if error.pid == process.pid:
            raise
        return cpu_seconds(process)


def report_gaps(request_times: list[list[float]], stopped: float) -> None:
    """Prints the gaps between requests as the cameras saw them. One that is overdue at the end is out of range."""
    shortest, longest = DEFAULT_INTERVAL
    gaps = np.array([later - earlier for times in request_times for earlier, later in pairwise(times)])
    if not gaps.size:
        return print("The run was too short to show a gap between a camera's frames")
    overdue = sum(not times or stopped - times[-1] > longest for times in request_times)
    within = ((gaps >= shortest) & (gaps <= longest)).sum()
    extremes = f"{gaps.min():.0f} to {gaps.max():.0f}"
    return print(f"Healthy gaps: {within:,} of {len(gaps) + overdue:,} in {shortest}-{longest} s; {extremes}")


def report_backlog(samples: list[Sample]) -> None:
    waiting = [each.backlog for each in samples]
    slope = np.polyfit([(each.at - samples[0].at) / 60 for each in samples], waiting, 1)[0]
    print(f"Backlog: {min(waiting)} to {max(waiting)}, median {np.median(waiting):.0f}, {slope:+.1f} frames a minute")


def report_cpu(first: Sample, last: Sample) -> None:
    """Each part is charged for the frames that passed through it, which differ while the backlog grows."""
    seconds, counted = last.at - first.at, last.counted - first.counted
    fetched = counted + last.backlog - first.backlog
    print(f"Frames a second: {fetched / seconds:.1f} fetched, {counted / seconds:.1f} counted")
    used = {name: last.cpu[name] - first.cpu[name] for name in last.cpu}
    each = {name: spent / (counted if name == "infer" else fetched) for name, spent in used.items()}
    used["all"], each["all"] = sum(used.values()), sum(each.values())
    for name, spent in used.items():
        print(f"{name:10} {each[name] * 1000:5.1f} ms of CPU a frame {spent / seconds:5.2f} cores")
    print(f"At that cost two cores are full at {2 / each['all'] * np.mean(DEFAULT_INTERVAL):,.0f} cameras")


def report_storage(study: Study) -> None:
    print("Outcomes:", dict(sql(study, "SELECT coalesce(outcome, 'under way'), count(*) FROM captures GROUP BY 1")))
    ((size,),) = sql(study, "SELECT avg(frame_bytes) FROM captures")
    ((faces,),) = sql(study, "SELECT sum(masked + unmasked + unsure)::float / sum(frames) FROM daily_counts")
    print(f"A frame: {size / 1000:.0f} kB and {faces:.1f} counted faces")
    for table in ("captures", "analyses", "faces", "hourly_counts", "daily_counts"):
        ((count, size),) = sql(study, f"SELECT count(*), pg_total_relation_size('{table}') FROM {table}")
        print(f"{table}: {count:,} rows, {size / max(count, 1):.0f} bytes each with indexes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="a folder of JPEG photos of people")
    parser.add_argument("--cameras", type=int, default=15_000)
    parser.add_argument("--seconds", type=float, default=1400)
    main(**vars(parser.parse_args()))
