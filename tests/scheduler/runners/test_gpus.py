import os

import pytest

from inference.runtime.gpu_support import Gpu
from scheduler.errors import SettingsError
from scheduler.runners import gpus
from scheduler.settings import Settings

GB = 2**30


@pytest.fixture(autouse=True)
def two_gpus(monkeypatch):
    monkeypatch.setattr(gpus, "_gpu_ids", lambda: ["GPU-a", "GPU-b"])


def test_each_worker_gets_a_gpu_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with gpus.claim_gpu(tmp_path), gpus.claim_gpu(tmp_path):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-b"
        with pytest.raises(SettingsError, match="all 2 GPUs"), gpus.claim_gpu(tmp_path):
            pass
    with gpus.claim_gpu(tmp_path):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-a"


@pytest.mark.parametrize(
    ("machine", "settings", "wanted"),
    [
        ({}, {}, (8, 2)),
        ({}, {"threads": 64}, (8, 8)),
        ({}, {"threads": 9}, (4, 2)),
        ({}, {"threads": 2}, (1, 2)),
        ({}, {"device": "cpu"}, (1, 16)),
        ({}, {"device": "cpu", "infer_processes": 32}, (32, 1)),
        ({"gpu": 0}, {}, (1, 16)),
        ({"gpu": 8}, {}, (2, 8)),
        ({"gpu": 2}, {}, (1, 16)),
        ({"exclusive": True}, {}, (1, 16)),
        ({"host": 16}, {"gpu_locks": "locks"}, (2, 8)),
        ({"limit": str(12 * GB)}, {}, (3, 5)),
    ],
)
def test_a_gpu_is_fed_by_as_many_processes_as_fit(monkeypatch, tmp_path, machine, settings, wanted):
    machine = {"gpu": 80, "exclusive": False, "host": 128, "limit": "max"} | machine
    gpu = Gpu("H100", "9.0", 13, machine["gpu"] * GB, machine["exclusive"]) if machine["gpu"] else None
    memory = gpus.psutil.virtual_memory()._replace(total=machine["host"] * GB)
    (tmp_path / "memory.max").write_text(f"{machine['limit']}\n")
    monkeypatch.setattr(gpus.gpu_support, "first_gpu", lambda: gpu)
    monkeypatch.setattr(gpus.psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(gpus, "CONTAINER_MEMORY_LIMIT", tmp_path / "memory.max")
    assert gpus.processes_and_threads(Settings(**{"threads": 16} | settings)) == wanted
