"""The study and the files that the manual's examples begin with. Add here whatever a new example needs."""

import json
import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import onnx
import pytest

from maskwatch.simulation.server import CameraServer
from tests.manual.running import run_command
from tests.studies import streets

REGIONS = {"times-square": "NY", "chicago": "Illinois", "peoria": "Illinois"}
DAYS = [datetime.fromisoformat("2020-11-02T12:00") + timedelta(days=7 * week) for week in range(9)]


def save_frames(folder, times, pictures):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for time, picture in zip(times, pictures, strict=True):
        Path(folder, f"{time:%Y%m%d_%H%M%S}.jpg").write_bytes(picture)


def make_study(server):
    for seed, (camera, region) in enumerate(REGIONS.items()):
        address = server.url(f"/still/{camera}.jpg")
        run_command("cameras", "add", camera, address, "--timezone", "America/Chicago", "--region", region)
        save_frames(f"history/{camera}", DAYS, streets(4, seed, 0.3) + streets(5, seed + 10, 0.7))
    # The faces of a scene that stays for an hour become fixtures. The padding makes each file a frame of its own.
    (poster,) = streets(1, seed=20)
    times = [DAYS[-1] + timedelta(days=1, minutes=30 * step) for step in range(3)]
    save_frames("history/times-square", times, [poster + bytes(step) for step in range(3)])
    run_command("import", "history")


def make_labels():
    run_command("dataset", "sample", "sample", "--among", "all", "--count", "15", "--seed", "1")
    Path("sample/images").rename("images")
    labels = json.loads(Path("sample/annotations.json").read_text())
    labels["annotations"] = [face | {"attributes": {}} for face in labels["annotations"]]
    for name in ("labels.json", "second.json"):
        Path(name).write_text(json.dumps(labels))
    Path("other.json").write_text(json.dumps([face | {"score": 0.9} for face in labels["annotations"]]))


def make_other_files(server):
    Path("cameras.csv").write_text(f"name,url\nstation,{server.url('/still/station.jpg')}\n")
    shares = "".join(f"Illinois,{day:%Y-%m-%d},{30 + 5 * week}\n" for week, day in enumerate(DAYS))
    Path("survey.csv").write_text(f"place,date,percent\n{shares}")
    Path("street.jpg").write_bytes(streets(1)[0])
    save_frames("archive/quay", DAYS[:2], streets(2, seed=30))
    run_command("models", "pack", "shipped", "mine.onnx")
    model = onnx.load("mine.onnx")
    model.doc_string = "This text gives the shipped model another hash."
    onnx.save(model, "mine.onnx")


@pytest.fixture(scope="session")
def example_cameras():
    with CameraServer() as server:
        yield server


@pytest.fixture(scope="session")
def original_folder(tmp_path_factory, example_cameras):
    folder = tmp_path_factory.mktemp("manual")
    with pytest.MonkeyPatch.context() as patch:
        # A fixture of the session is made before `private_settings` has hidden the user's own study.
        for name in [name for name in os.environ if name.startswith("MASKWATCH_")]:
            patch.delenv(name)
        patch.setenv("MASKWATCH_HOME", str(folder / "home"))
        patch.chdir(folder)
        make_study(example_cameras)
        make_labels()
        make_other_files(example_cameras)
    return folder


@pytest.fixture
def example_folder(original_folder, tmp_path, monkeypatch):
    """The working folder holds a fresh copy of the files, and MASKWATCH_HOME a fresh copy of the study."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    shutil.copytree(original_folder, tmp_path, dirs_exist_ok=True)
