"""Keeps a laptop study collecting through a crash of its process, as compose's restart policy does for the stack."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

log = logging.getLogger(__name__)
LONGEST_WAIT = 60  # seconds before a restart; a process that has lived this long restarts at once


class Lifeline:
    """The supervised process's side. It never outlives its supervisor."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self.stopping = threading.Event()
        # A terminal or systemd signals both processes, and this one must not take that for a second interrupt.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        threading.Thread(target=self._listen, name="lifeline", daemon=True).start()

    def started(self) -> None:
        """Until this is called, an exit means that the settings are wrong, and ends the supervisor too."""
        self._pipe.send(None)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._pipe.recv()
                self.stopping.set()
        os._exit(1)


def supervise(work: Callable[[Lifeline], None]) -> int:
    """Run `work` in another process, again and again, until an interrupt. Returns the exit status."""
    has_started, wait = False, 0
    while True:
        pipe, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(target=_begin, args=(work, theirs))
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so that its start-up cannot be interrupted
        began = time.monotonic()
        process.start()
        with pipe:
            try:
                theirs.close()
                signal.signal(signal.SIGINT, handler)
                with suppress(EOFError, OSError):
                    pipe.recv()
                    has_started = True
                process.join()
                code = process.exitcode or 0
                how = f"by {signal.strsignal(-code)!r}" if code < 0 else f"with status {code}"
                if not has_started:
                    if code < 0:
                        log.error("Collection was ended %s before it had started", how)
                    return 1
                wait = 0 if time.monotonic() - began > LONGEST_WAIT else min(2 * wait + 1, LONGEST_WAIT)
                log.error("Collection was ended %s, and starts again in %d s", how, wait)
                time.sleep(wait)
            except KeyboardInterrupt:
                with suppress(OSError):
                    pipe.send(None)
                process.join()  # a second interrupt closes the pipe, which ends it at once
                return 0


def _begin(work: Callable[[Lifeline], None], pipe: Connection) -> None:
    work(Lifeline(pipe))
