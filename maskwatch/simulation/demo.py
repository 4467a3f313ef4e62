"""A throwaway study of simulated cameras."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from maskwatch.cameras import editing
from maskwatch.cameras.validation import validate
from maskwatch.reports.query import Group, Period, Query
from maskwatch.reports.rates import rates
from maskwatch.simulation.history import simulate_history
from maskwatch.simulation.scenes import scenes
from maskwatch.simulation.server import CameraServer
from scheduler.models import pin_model
from scheduler.pipeline.timing import utc_now
from scheduler.settings import load_settings
from scheduler.study import Study

# Each camera's region, and the share of its figures that wear a mask.
CAMERAS = {
    "demo-harbour": ("coast", 0.55),
    "demo-market": ("centre", 0.75),
    "demo-pier": ("coast", 0.35),
    "demo-station": ("centre", 0.9),
}
COLUMNS = ("camera", "day", "frames", "masked", "unmasked", "unsure", "mask_rate", "simulated_rate")


@contextmanager
def simulated_study() -> Iterator[Study]:
    """Whatever the settings say, nothing here touches the user's own database or frames."""
    with (
        TemporaryDirectory(prefix="maskwatch-demo-") as folder,
        CameraServer() as server,
        Study(load_settings().in_folder(Path(folder))) as study,
    ):
        pin_model(study)
        for seed, (name, (region, share)) in enumerate(CAMERAS.items()):
            url = server.show(name, (scene.jpeg for scene in scenes(seed, share)))
            editing.add(study, validate(name=name, url=url, timezone="UTC", region=region, interval="2-3"))
        simulate_history(study, {name: share for name, (_, share) in CAMERAS.items()})
        yield study


def todays_rates(study: Study) -> list[dict[str, Any]]:
    """Empty until every camera has been counted."""
    query = Query.parse(None, None, utc_now().date().isoformat(), None, Period.day, None)
    rows = [
        {**row, "simulated_rate": CAMERAS[row["camera"]][1]} for row in rates(study.database, query, Group.camera).rows
    ]
    return rows if len(rows) == len(CAMERAS) else []
