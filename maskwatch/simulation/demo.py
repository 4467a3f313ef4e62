"""A throwaway study of simulated cameras: a mandate in one region, and another region as its control."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

from maskwatch.cameras import editing
from maskwatch.cameras.validation import validate
from maskwatch.reports.query import Group, Query
from maskwatch.reports.rates import rates
from maskwatch.simulation.history import DAYS, DAYS_SINCE_MANDATE, SimulatedCamera, simulate_history
from maskwatch.simulation.scenes import scenes
from maskwatch.simulation.server import CameraServer
from scheduler.models import pin_model
from scheduler.runners.maintenance import expire_before
from scheduler.settings import load_settings
from scheduler.study import Study
from scheduler.views.fixtures import LASTING
from storage import facts

REGION, CONTROL = "centre", "coast"
# One camera starts late and one has an outage, so the pooled trend jumps where the adjusted one does not.
CAMERAS = {
    "demo-campus": SimulatedCamera(REGION, 0.65, under_mandate=True),
    "demo-ferry": SimulatedCamera(CONTROL, 0.4),
    "demo-harbour": SimulatedCamera(CONTROL, 0.5),
    "demo-market": SimulatedCamera(REGION, 0.75, under_mandate=True),
    "demo-pier": SimulatedCamera(CONTROL, 0.25, absent=range(10, 17)),
    "demo-station": SimulatedCamera(REGION, 0.9, under_mandate=True, absent=range(DAYS - 9, DAYS + 1)),
}
COLUMNS = ("camera", "day", "frames", "masked", "unmasked", "unsure", "mask_rate", "simulated_rate")
# Every figure has the same face, and a face that is seen at one place for LASTING is taken for a poster. So the
# pictures expire before that, which also keeps a demo that is left running from filling the disk.
PICTURES_KEPT = 0.8 * LASTING


@contextmanager
def simulated_study() -> Iterator[Study]:
    """Whatever the settings say, nothing here touches the user's own database or frames."""
    with (
        TemporaryDirectory(prefix="maskwatch-demo-") as folder,
        Study(load_settings().in_folder(Path(folder))) as study,
        CameraServer() as server,
    ):
        pin_model(study)
        for seed, (name, camera) in enumerate(CAMERAS.items()):
            url = server.show(name, _pictures(study, seed, camera.share))
            editing.add(study, validate(name=name, url=url, timezone="UTC", region=camera.region, interval="3-4"))
        mandate = simulate_history(study, CAMERAS)
        with study.database.write() as connection:
            facts.put(connection, facts.OVERVIEW, urlencode({"control": CONTROL, "date": mandate}))
        yield study


def effect_command(study: Study) -> str:
    """A command for a POSIX shell that reads the demo's study, whichever study the user's own settings name."""
    mandate = study.now().date() - timedelta(DAYS_SINCE_MANDATE)
    places = (f"MASKWATCH_DATABASE_URL={study.settings.database}", f"MASKWATCH_FRAMES_URL={study.settings.frames}")
    return shlex.join(["env", *places, "maskwatch", "effect", str(mandate), "--region", REGION, "--control", CONTROL])


def todays_rates(study: Study) -> list[dict[str, Any]]:
    """Empty until every camera has been counted."""
    today = rates(study.database, Query(first=study.now().date()), Group.camera).rows
    rows = [{**row, "simulated_rate": CAMERAS[row["camera"]].share} for row in today if row["camera"] in CAMERAS]
    return rows if len(rows) == len(CAMERAS) else []


def _pictures(study: Study, seed: int, share: float) -> Iterator[bytes]:
    """Old pictures expire before each new one is served, since a timer would be late after the computer has slept."""
    for scene in scenes(seed, share):
        while expire_before(study, study.now() - PICTURES_KEPT):
            pass
        yield scene.jpeg
