"""Gives each inference worker on a machine a GPU of its own, and says how many processes it needs to feed it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from inference.detector import default_threads
from inference.runtime import gpu_support
from scheduler.errors import SettingsError
from scheduler.settings import Settings

# A frame full of faces holds the GIL for about 5 ms, so 850 frames a second take more than four processes.
THREADS_A_PROCESS, MOST_PROCESSES = 2, 8
# What one process is allowed, in bytes. Both are estimates, with room for frames of many sizes and for two models.
GPU_MEMORY_A_PROCESS, HOST_MEMORY_A_PROCESS = 3 * 2**30, 4 * 2**30
CONTAINER_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")


def processes_and_threads(settings: Settings) -> tuple[int, int]:
    """How many processes an inference worker runs, and the threads of each. Call it after `claim_gpu`."""
    threads = settings.threads or default_threads()
    processes = settings.infer_processes or _processes_for_gpu(settings, threads)
    return processes, max(threads // processes, 1)


def _processes_for_gpu(settings: Settings, threads: int) -> int:
    """On the CPU one process is enough, since the networks run without the GIL and take most of the time."""
    if settings.device == "cpu" or not (gpu := gpu_support.first_gpu()) or gpu.exclusive:
        return 1
    host_share = _host_memory() // (len(_gpu_ids()) if settings.gpu_locks else 1)
    fitting = gpu.memory // GPU_MEMORY_A_PROCESS, host_share // HOST_MEMORY_A_PROCESS
    return max(min(threads // THREADS_A_PROCESS, MOST_PROCESSES, *fitting), 1)


def _host_memory() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # The file is missing outside a container, and says "max" without a limit.
        return min(total, int(CONTAINER_MEMORY_LIMIT.read_text()))
    return total


@contextmanager
def claim_gpu(locks: Path | None) -> Iterator[None]:
    """Locks a free GPU with a file in the folder `locks`, and hides the other GPUs. Call it before CUDA starts."""
    if locks is None:
        yield
        return
    import fcntl  # Windows has no fcntl, and must still be able to import this module.

    gpus = _gpu_ids()
    locks.mkdir(parents=True, exist_ok=True)
    for gpu in gpus:
        with (locks / gpu).open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            yield
            return
    raise SettingsError(f"all {len(gpus)} GPUs have an inference worker: run no more workers than GPUs")


def _gpu_ids() -> list[str]:
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        return subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout.split()
    except (OSError, subprocess.SubprocessError) as error:
        raise SettingsError(f"cannot list the GPUs with nvidia-smi: {error}") from None
