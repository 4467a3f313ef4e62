"""Measures the time and peak memory of one process, or of one request to a server."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

# Linux starts a child's peak memory at its parent's, so commands are started from this small process.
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


class CaseFailed(Exception):
    pass


def run_to_exit(command: Sequence[str], status: int = 0) -> Cost:
    launched = [sys.executable, "-S", "-c", LAUNCHER, *command]
    done = subprocess.run(launched, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    messages, _, figures = done.stderr.rstrip().rpartition("\n")
    if done.returncode != status:
        raise CaseFailed(messages[-500:])
    return Cost(*map(float, figures.split()))


def start_until_ready(command: Sequence[str], ready_text: str) -> tuple[psutil.Popen, Cost]:
    start = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if not any(ready_text in line for line in process.stdout):
        raise CaseFailed(f"it ended before it printed {ready_text!r}")
    return process, Cost(time.perf_counter() - start, *_cpu_and_peak_memory(process))


def stop(process: psutil.Popen) -> None:
    process.terminate()
    process.communicate(timeout=120)


def request(server: psutil.Process, url: str) -> Cost:
    # Writing 5 to this file resets the process's peak memory.
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")
    with httpx.Client(timeout=600, trust_env=False) as client:
        before, start = _cpu_and_peak_memory(server)[0], time.perf_counter()
        answer = client.get(url)
        seconds = time.perf_counter() - start
    if not answer.is_success:
        raise CaseFailed(answer.text[-500:])
    cpu_seconds, peak = _cpu_and_peak_memory(server)
    return Cost(seconds, cpu_seconds - before, peak)


def _cpu_and_peak_memory(parent: psutil.Process) -> tuple[float, float]:
    family = [parent, *parent.children(recursive=True)]
    peaks = (Path(f"/proc/{each.pid}/status").read_text().partition("VmHWM:")[2].split()[0] for each in family)
    return sum(sum(each.cpu_times()[:2]) for each in family), 1024 * sum(map(int, peaks))
