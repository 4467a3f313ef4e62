import os
from pathlib import Path

import pytest

from scheduler.errors import SettingsError
from scheduler.gpus import own_gpu
from scheduler.settings import load_settings


def test_an_env_file_as_windows_saves_it(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy() | {"MASKWATCH_THREADS": "3"})
    lines = [
        "MASKWATCH_DEVICE = CPU",
        "MASKWATCH_THREADS=8",
        "MASKWATCH_KEEP_DAYS=",
        'export AWS_ACCESS_KEY_ID="id"',
        "OTHER=1",
    ]
    Path(".env").write_text("\r\n".join(lines), encoding="utf-8-sig")
    settings = load_settings()
    assert (settings.device, settings.threads, settings.keep_days) == ("cpu", 3, None)
    assert os.environ["AWS_ACCESS_KEY_ID"] == "id"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("MASKWATCH_DEVICE", "'auto', 'cpu' or 'cuda'"), ("MASKWATCH_DATABSE_URL", "MASKWATCH_DATABASE_URL")],
)
def test_mistakes_are_named(monkeypatch, name, cause):
    monkeypatch.setenv(name, "tpu")
    with pytest.raises(SettingsError, match=f"{name}.*{cause}"):
        load_settings()


def test_each_worker_gets_a_gpu_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr("scheduler.gpus._gpus", lambda: ["GPU-a", "GPU-b"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with own_gpu(tmp_path), own_gpu(tmp_path):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-b"
        with pytest.raises(SettingsError, match="all 2 GPUs"), own_gpu(tmp_path):
            pass
    with own_gpu(tmp_path):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-a"
