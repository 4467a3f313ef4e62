"""Runs an inference worker as several processes, since one Python process cannot keep a GPU busy."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait

from scheduler.runners.supervisor import how_it_ended

log = logging.getLogger(__name__)


def run_in_processes(work: Callable[[], None], count: int) -> int:
    """Runs `work` in each process until an interrupt, or until one of them ends. Returns the exit status.

    They end together, so that whatever restarts the worker also mends a GPU that only a new container can reach.
    """
    spawn = multiprocessing.get_context("spawn")  # CUDA does not survive a fork.
    processes = [spawn.Process(target=_run_child, args=(work,)) for _ in range(count)]
    status = 0
    try:
        with suppress(KeyboardInterrupt):
            for process in processes:
                process.start()
            ended = wait([process.sentinel for process in processes])
            first = next(process for process in processes if process.sentinel in ended)
            first.join()
            if status := int(first.exitcode != 0):
                log.error("One of the worker's processes was ended %s, so the others stop too", how_it_ended(first))
    finally:
        running = [process for process in processes if process.is_alive()]
        for process in running:
            process.terminate()
        try:
            for process in running:
                process.join()
        finally:  # after a second interrupt
            for process in running:
                process.kill()
    return status


def _run_child(work: Callable[[], None]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_exit_with_parent, name="parent watch", daemon=True).start()
    with suppress(KeyboardInterrupt):
        work()


def _exit_with_parent() -> None:
    """A killed parent no longer holds the GPU's lock, and its successor will start processes of its own."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
