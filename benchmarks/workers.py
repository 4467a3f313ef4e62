"""Times `maskwatch worker infer`, run as users run it, from frames in S3 to committed counts."""

import asyncio
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from benchmarks.backlogs import LiveBacklog
from scheduler.runners.broker import celery_app
from scheduler.worker import INFER
from tests.processes import MASKWATCH, Service
from tests.servers import wait_for
from tests.studies import sql

LONGEST = 1200  # seconds


@dataclass(frozen=True)
class Run:
    frames_a_second: float
    devices: set[str]
    memory: int
    """Of all the worker's processes at the end, in bytes."""


def time_worker(
    backlog: LiveBacklog,
    processes: int,
    turns: int,
    *,
    warm_up: int = 0,
    program: Sequence[str] = MASKWATCH,
    env: dict[str, str] | None = None,
) -> Run:
    """The time runs from waking the idle worker until `turns` more frames of each camera are counted."""
    study, env = backlog.study, (env or {}) | {"MASKWATCH_INFER_PROCESSES": str(processes)}
    with Service("worker", "infer", program=program, env=env) as worker, celery_app(study.settings) as app:

        def is_running() -> bool:
            assert worker.process.poll() is None, "the worker has exited"
            return bool(worker.output.count("worker is running") == processes)

        def drain() -> float:
            start, woken = time.monotonic(), 0.0
            while sql(study, "SELECT 1 FROM backlog LIMIT 1"):
                assert is_running() and time.monotonic() - start < LONGEST
                if time.monotonic() - woken > 2:  # as beat does
                    woken = time.monotonic()
                    for _ in range(processes):
                        app.send_task(INFER, queue=INFER)
                time.sleep(0.05)
            return time.monotonic() - start

        wait_for(is_running, LONGEST)
        backlog.add(warm_up)
        drain()
        frames = backlog.add(turns)
        seconds = drain()
        main = psutil.Process(worker.process.pid)
        memory = sum(process.memory_full_info().pss for process in (main, *main.children()))
        devices = {device for (device,) in sql(study, "SELECT device FROM workers WHERE device IS NOT NULL")}
        assert worker.stop() == 0
    assert sql(study, "SELECT sum(frames) FROM daily_counts") == sql(study, "SELECT count(*) FROM captures")
    return Run(frames / seconds, devices, memory)


@contextmanager
def delayed(port: int, seconds: float) -> Iterator[str]:
    """Yields the address of a relay to a local server, which holds back everything that a client sends for so long."""

    async def copy(source: asyncio.StreamReader, target: asyncio.StreamWriter, delay: float) -> None:
        with suppress(OSError):
            while data := await source.read(2**20):
                await asyncio.sleep(delay)
                target.write(data)
        target.close()

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, requests = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
        await asyncio.gather(copy(reader, requests, seconds), copy(answers, writer, 0))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        loop.call_soon_threadsafe(server.close)
