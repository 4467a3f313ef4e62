"""Gives each inference worker on a machine a GPU of its own."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scheduler.errors import SettingsError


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
