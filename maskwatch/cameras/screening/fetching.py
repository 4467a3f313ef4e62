"""Fetches a few frames from each of many cameras, side by side and within the limits for their hosts."""

import heapq
import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from collector.address import host_key
from collector.fetch import fetch
from collector.outcome import Outcome, Result
from maskwatch.cameras.screening.candidates import Candidate
from scheduler.pipeline.collect import with_pin_command
from scheduler.pipeline.timing import host_pause
from scheduler.settings import Settings

log = logging.getLogger(__name__)
THREADS = 256  # Unless the user has set a number. A list of unknown cameras has many that only keep a thread waiting.
LONGEST_HOST_WAIT = 150  # The seconds that one host's pauses may add up to, before its cameras are given up.
TRIES_WITHOUT_A_FRAME, MOST_RETRIES_WHEN_BUSY = 2, 5
# Another try would end the same way, or make the whole list wait.
FINAL = {Outcome.BAD_ADDRESS, Outcome.BLOCKED, Outcome.DENIED, Outcome.RECORDING, Outcome.TIMEOUT, Outcome.TOO_LARGE}


class Fetched(NamedTuple):
    place: int  # The camera's, among the candidates.
    result: Result
    settled: int  # How many of the camera's planned attempts this one finishes, those that are given up included.


@dataclass
class _Job:
    place: int
    candidate: Candidate
    host: str
    attempts: int = 0
    retries: int = 0
    has_frame: bool = False
    started: float = 0
    memory: dict[str, Any] = field(default_factory=dict)


class Fetcher:
    def __init__(self, settings: Settings, frames: int, every: float, paused: Mapping[str, float]) -> None:
        """`paused` gives the seconds for which hosts have already asked to be left alone."""
        self._settings, self._frames, self._every = settings, frames, every
        self._threads = settings.fetch_threads if "fetch_threads" in settings.model_fields_set else THREADS
        self._paused_until = {host: time.monotonic() + seconds for host, seconds in paused.items()}
        self._waited = defaultdict(float, paused)
        self._refusals, self._busy = Counter[str](), Counter[str]()
        self._later: list[tuple[float, int, _Job]] = []
        self._due: dict[str, deque[_Job]] = defaultdict(deque)
        self._running: dict[Future[Result], _Job] = {}
        self._finished: deque[Fetched] = deque()

    def run(self, candidates: Sequence[Candidate]) -> Iterator[Fetched]:
        """Results that are not taken yet keep their threads' places, so a slow reader holds few pictures in memory."""
        self._later = [(0, n, _Job(n, c, host_key(c.url))) for n, c in enumerate(candidates) if not c.problem]
        pool = ThreadPoolExecutor(self._threads, "screen")
        try:
            while self._later or self._due or self._running or self._finished:
                for future in [future for future in self._running if future.done()]:
                    job = self._running.pop(future)
                    self._busy[job.host] -= 1
                    self._finish(job, future.result())
                self._start_due(pool)
                seconds = max(self._later[0][0] - time.monotonic(), 0) if self._later else None
                if self._finished:
                    yield self._finished.popleft()
                elif self._running:
                    wait(self._running, seconds, FIRST_COMPLETED)
                else:
                    time.sleep(seconds or 0)
        finally:
            pool.shutdown(wait=False)

    def _start_due(self, pool: ThreadPoolExecutor) -> None:
        now = time.monotonic()
        while self._later and self._later[0][0] <= now:
            job = heapq.heappop(self._later)[2]
            self._due[job.host].append(job)
        emptied = []
        for host, jobs in self._due.items():
            while jobs and self._has_room() and self._busy[host] < self._settings.host_fetches:
                self._start(jobs.popleft(), pool, now)
            if not jobs:
                emptied.append(host)
            if not self._has_room():
                break
        for host in emptied:
            del self._due[host]

    def _has_room(self) -> bool:
        return len(self._running) + len(self._finished) < self._threads

    def _start(self, job: _Job, pool: ThreadPoolExecutor, now: float) -> None:
        if (until := self._paused_until.get(job.host, 0)) <= now:
            job.started = now
            self._busy[job.host] += 1
            self._running[pool.submit(self._fetch, job)] = job
        elif self._waited[job.host] <= LONGEST_HOST_WAIT:
            heapq.heappush(self._later, (until, job.place, job))
        else:
            result = Result(Outcome.BLOCKED, "it was not asked, since its host wants to be left alone: screen it later")
            self._finished.append(Fetched(job.place, result, self._frames - job.attempts))

    def _fetch(self, job: _Job) -> Result:
        candidate = job.candidate
        result = fetch(candidate.url, memory=job.memory, seconds=self._settings.fetch_seconds, **candidate.options)
        return with_pin_command(result, ["add", candidate.name, "URL"])

    def _finish(self, job: _Job, result: Result) -> None:
        job.memory = result.memory
        if result.outcome is Outcome.BUSY and job.retries < MOST_RETRIES_WHEN_BUSY:  # That is not the camera's fault.
            job.retries += 1
            return heapq.heappush(self._later, (time.monotonic() + job.retries, job.place, job))
        if result.outcome is Outcome.BLOCKED:
            self._pause(job.host, result.retry_after)
        job.attempts += 1
        job.has_frame |= result.picture is not None
        hopeless = not job.has_frame and (result.outcome in FINAL or job.attempts >= TRIES_WITHOUT_A_FRAME)
        self._finished.append(Fetched(job.place, result, self._frames - job.attempts + 1 if hopeless else 1))
        if not hopeless and job.attempts < self._frames:
            heapq.heappush(self._later, (job.started + self._every, job.place, job))
        return None

    def _pause(self, host: str, retry_after: float | None) -> None:
        """A refusal during a pause answers a request from before it, so it is no further refusal."""
        now = time.monotonic()
        paused_until = max(self._paused_until.get(host, 0), now)
        self._refusals[host] += paused_until == now
        until = now + host_pause(max(self._refusals[host], 1), retry_after).total_seconds()
        if until > paused_until:
            self._paused_until[host] = until
            self._waited[host] += until - paused_until
        if paused_until == now:
            log.info("%s refuses us, so it is left alone for %.0f s", host, until - now)
