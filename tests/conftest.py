import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from scheduler.study import Study
from tests import servers

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "AWS_EC2_METADATA_DISABLED": "true", "YOLO_OFFLINE": "true"}
# A shell starts background jobs with SIGINT ignored. The commands under test would inherit that, and survive Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
DATA = Path(folder).absolute() if (folder := os.environ.get("MASKWATCH_TEST_DATA")) else None


@pytest.fixture(autouse=True)
def private_settings(monkeypatch, tmp_path):
    """No test sees the settings or the study of the person who runs it."""
    for name in list(os.environ):
        if name.startswith(("MASKWATCH_", "AWS_")) and name != "AWS_EC2_METADATA_DISABLED":
            monkeypatch.delenv(name)
    monkeypatch.setenv("MASKWATCH_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    if DATA is None:
        pytest.skip("set MASKWATCH_TEST_DATA to a folder of the research photos, which are not ours to distribute")
    return DATA


@pytest.fixture(scope="session")
def postgres():
    with servers.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with servers.S3() as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    """One for all tests: it takes seconds to start, and a thread can run only one Playwright at a time."""
    from playwright.sync_api import expect, sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(params=["sqlite", "postgresql"])
def study(request, monkeypatch):
    """An empty study on each database. Commands that the test runs open the same one."""
    if request.param == "postgresql":
        monkeypatch.setenv("MASKWATCH_DATABASE_URL", request.getfixturevalue("postgres").new_database())
    with Study() as study:
        yield study


@pytest.fixture
def laptop():
    """An empty study on SQLite, for tests that are not about the database."""
    with Study() as study:
        yield study


@pytest.fixture
def camera_server():
    from maskwatch.simulation.server import CameraServer

    with CameraServer() as server:
        yield server
