"""Restarts a laptop study's process after a crash, as compose's restart policy does for the distributed stack."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)
# The delay before a restart doubles up to this many seconds. A process that ran for longer restarts at once.
MAX_RESTART_DELAY = 60


class SupervisorLink:
    """The child's end of the pipe. A message sets `stopping`, and the child exits at once if the pipe closes."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self.stopping = threading.Event()
        # A terminal or systemd signals both processes. The child ignores that, and stops when the supervisor asks.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        threading.Thread(target=self._listen, name="supervisor link", daemon=True).start()

    def started(self) -> None:
        """Reports a good start. An exit before the first one means wrong settings, and ends the supervisor too."""
        self._pipe.send(None)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._pipe.recv()
                self.stopping.set()
        os._exit(1)


def supervise(work: Callable[[SupervisorLink], None]) -> int:
    """Runs `work` in a child process, and restarts it when it exits, until an interrupt. Returns the exit status."""
    has_started, delay = False, 0
    while True:
        pipe, child_pipe = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(target=_run_child, args=(work, child_pipe))
        # The child inherits this, so that Ctrl-C cannot interrupt its imports.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        began = time.monotonic()
        process.start()
        with pipe:
            try:
                child_pipe.close()
                signal.signal(signal.SIGINT, handler)
                with suppress(EOFError, OSError):
                    pipe.recv()
                    has_started = True
                _join(process)
                how = how_it_ended(process)
                if not has_started:
                    if (process.exitcode or 0) < 0:
                        log.error("Collection was ended %s before it had started", how)
                    return 1
                delay = 0 if time.monotonic() - began > MAX_RESTART_DELAY else min(2 * delay + 1, MAX_RESTART_DELAY)
                log.error("Collection was ended %s, and starts again in %d s", how, delay)
                time.sleep(delay)
            except KeyboardInterrupt:
                with suppress(OSError):
                    pipe.send(None)
                _join(process)  # A second interrupt closes the pipe, which ends the child at once.
                return 0


def how_it_ended(process: BaseProcess) -> str:
    code = process.exitcode or 0
    return f"by {signal.strsignal(-code)!r}" if code < 0 else f"with status {code}"


def _join(process: BaseProcess) -> None:
    """Waits for the process to exit. On Windows, Ctrl-C interrupts `wait`, and does not interrupt `join`."""
    wait([process.sentinel])
    process.join()


def _run_child(work: Callable[[SupervisorLink], None], pipe: Connection) -> None:
    work(SupervisorLink(pipe))
