"""One sample of everything that could leak."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from urllib.request import urlopen

import psutil
import redis

from benchmarks.soak.stack import Stack

Series = Iterator[tuple[str, float]]
COUNTS = {
    "frames": "SELECT count(*) FROM analyses",
    "stored frames": "SELECT sum(stored_frames) FROM camera_states",
    "backlog": "SELECT count(*) FROM backlog",
    "PostgreSQL connections": "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'",
    "write-ahead log": "SELECT sum(size) FROM pg_ls_waldir()",
}
TABLES = """SELECT relname, pg_table_size(relid), pg_indexes_size(relid), n_dead_tup, autovacuum_count
    FROM pg_stat_user_tables"""


def sample(stack: Stack) -> dict[str, float]:
    """The series of a server or process that is down are left out."""
    readers: list[Callable[[], Series]] = [partial(read, stack) for read in (_database, _redis, _store, _dashboard)]
    readers += [partial(_process, name, pid) for name, pid in stack.pids().items()]
    values: dict[str, float] = {}
    for read in readers:
        with suppress(Exception):
            values.update(read())
    return values


def _process(name: str, pid: int) -> Series:
    main = psutil.Process(pid)
    family = [main, *main.children(recursive=True)] if name != "benchmark" else [main]
    yield f"pid/{name}", pid
    # Shared pages are left out, since they are mapped files and PostgreSQL's fixed buffers.
    yield f"memory/{name}", sum(memory.rss - memory.shared for memory in map(psutil.Process.memory_info, family))
    yield f"threads/{name}", sum(process.num_threads() for process in family)
    yield f"cpu/{name}", sum(sum(process.cpu_times()[:4]) for process in family)
    yield f"open files/{name}", sum(process.num_fds() for process in family)


def _database(stack: Stack) -> Series:
    for name, query in COUNTS.items():
        yield name, float(stack.sql(query)[0][0] or 0)
    for table, *values in stack.sql(TABLES):
        for measure, value in zip(("table", "indexes", "dead tuples", "vacuums"), values, strict=True):
            yield f"{measure}/{table}", value


def _redis(stack: Stack) -> Series:
    with redis.Redis.from_url(stack.redis.url, socket_timeout=5) as client:
        info = client.info()
        yield "Redis connections", info["connected_clients"]
        yield "Redis keys", client.dbsize()
        yield "Redis messages", client.llen("fetch") + client.llen("infer")


def _store(stack: Stack) -> Series:
    """SeaweedFS's own counts are read, since listing the bucket would cost more than the run does."""
    with urlopen(f"http://127.0.0.1:{stack.s3.ports['volume']}/status", timeout=5) as answer:
        volumes = [volume for volume in json.load(answer)["Volumes"] if volume["Collection"] == "frames"]
    yield "objects", sum(volume["FileCount"] - volume["DeleteCount"] for volume in volumes)
    yield "store bytes", sum(volume["Size"] for volume in volumes)


def _dashboard(stack: Stack) -> Series:
    """This also gives the dashboard the work that Prometheus would."""
    with urlopen(f"http://127.0.0.1:{stack.dashboard_port}/metrics", timeout=10) as answer:
        yield "metrics", len(answer.read().splitlines())
