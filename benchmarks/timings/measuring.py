"""The time and peak memory of one process, or of one request to a server."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

# A child starts with its parent's peak memory, so the parent is a small one.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {used.ru_utime + used.ru_stime} {used.ru_maxrss * 1024}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float


class Failed(Exception):
    pass


def to_its_end(command: Sequence[str], status: int = 0) -> Cost:
    launched = [sys.executable, "-S", "-c", LAUNCHER, *command]
    done = subprocess.run(launched, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    said, _, figures = done.stderr.rstrip().rpartition("\n")
    if done.returncode != status:
        raise Failed(said[-500:])
    return Cost(*map(float, figures.split()))


def until_ready(command: Sequence[str], sign: str) -> tuple[psutil.Popen, Cost]:
    start = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if not any(sign in line for line in process.stdout):
        raise Failed(f"it ended before it said {sign!r}")
    return process, Cost(time.perf_counter() - start, *_used(process))


def stop(process: psutil.Popen) -> None:
    process.terminate()
    process.communicate(timeout=120)


def request(server: psutil.Process, url: str) -> Cost:
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # resets the peak
    with httpx.Client(timeout=600, trust_env=False, verify=False) as client:
        before, start = _used(server)[0], time.perf_counter()
        answer = client.get(url)
        seconds = time.perf_counter() - start
    if not answer.is_success:
        raise Failed(answer.text[-500:])
    cpu_seconds, peak = _used(server)
    return Cost(seconds, cpu_seconds - before, peak)


def _used(parent: psutil.Process) -> tuple[float, float]:
    family = [parent, *parent.children(recursive=True)]
    peaks = (Path(f"/proc/{each.pid}/status").read_text().partition("VmHWM:")[2].split()[0] for each in family)
    return sum(sum(each.cpu_times()[:2]) for each in family), 1024 * sum(map(int, peaks))
