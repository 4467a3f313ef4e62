"""Made-up weeks of frames and faces, so that the demo's charts have something to show.

They are stored as frames whose pictures have expired. So the totals are derived as any others are, and a recount, a
zone or a change of time zone does to them what it does to a real history.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from inference.faces import AWAY
from maskwatch.errors import InputError
from maskwatch.simulation.scenes import SIZE
from scheduler.days import day_start, hour_of
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.totals import rebuild
from scheduler.study import Study
from storage import captures, faces, facts, models, reports, totals
from storage.database import Connection
from storage.faces import AnalysisRow, FaceRow
from storage.models import StudyModel

DAYS, DAYS_SINCE_MANDATE = 63, 28
SPACING = timedelta(hours=1)  # Real cameras give eight times as many frames, which would take too long to make up.
BUSIEST, QUIETEST = 24, 1.5  # The mean number of heads in a frame.
UNSURE_SHARE, AWAY_SHARE = 0.05, 0.12
FACE_WIDTH = 25  # The median, in pixels, as in the live scenes.
DARK_HOURS = (2, 3)
# In logits: what the mandate adds, what rush hours add, and what weekends take away.
MANDATE, RUSH_HOUR, WEEKEND = 1.25, 0.35, 0.2
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class SimulatedCamera:
    region: str
    share: float
    """The share of faces with a mask at the end of the history."""
    under_mandate: bool = False
    absent: range = range(0)
    """How many days ago it gave no frames."""


def simulate_history(study: Study, cameras: Mapping[str, SimulatedCamera], seed: int = 0) -> date:
    """Fills the days before each camera's today, and marks the study as simulated. Returns the mandate's first day."""
    random, now = np.random.default_rng(seed), study.now()
    # The weather and the news move every camera alike, which is what a control region takes out.
    ages = np.arange(DAYS + 1)
    shared = random.normal(0, 0.04, DAYS + 1) - 0.25 * ages / DAYS
    with study.database.write() as connection:
        model = models.counting_model(connection)
        if model is None:
            raise InputError("a study needs its model before a history can be simulated")
        facts.put(connection, facts.SIMULATED, "true")
        adopt_edits(connection, now)
        ids = reports.camera_ids(connection, list(cameras))
        zones = totals.timezones(connection, list(ids.values()))
        for name, camera in cameras.items():
            levels = logit(camera.share) + shared - MANDATE * camera.under_mandate * (ages > DAYS_SINCE_MANDATE)
            zone = zones[ids[name]] or "UTC"
            today = hour_of(now, zone).day
            days = {today - timedelta(age): levels[age] for age in range(DAYS, 0, -1) if age not in camera.absent}
            _add_frames(connection, random, model, ids[name], zone, days)
            rebuild(connection, ids[name])
    return today - timedelta(DAYS_SINCE_MANDATE)


def _add_frames(
    connection: Connection,
    random: np.random.Generator,
    model: StudyModel,
    camera_id: int,
    zone: str,
    levels: Mapping[date, float],
) -> None:
    """`levels` holds the logit of each day's rate."""
    times: list[datetime] = []
    clock, logits = [], []
    for day, level in levels.items():
        start = day_start(day, zone)
        for number in range((day_start(day + timedelta(1), zone) - start) // SPACING):
            times.append(start + (number + 0.5) * SPACING)
            clock.append((times[-1] - start) / timedelta(hours=1))
            logits.append(level - WEEKEND * (day.weekday() >= 5))
    hours = np.array(clock)
    rush = _peak(hours, 8.5, 1.5) + _peak(hours, 17.5, 1.5)
    shares = expit(logits + RUSH_HOUR * (rush - rush.mean()) + random.normal(0, 0.1, len(hours)))
    heads = random.poisson(QUIETEST + (BUSIEST - QUIETEST) * _peak(hours, 14, 5))
    ids = captures.add_expired(connection, camera_id, times, SPACING.total_seconds())
    frames = [
        AnalysisRow(capture_id, *SIZE, light="dark" if int(hour) in DARK_HOURS else "good")
        for capture_id, hour in zip(ids, clock, strict=True)
    ]
    found = _faces(random, np.repeat(ids, heads), np.repeat(shares, heads), model)
    faces.replace(connection, model.id, frames, found)


def _faces(
    random: np.random.Generator, capture_ids: NDArray[np.int64], shares: Floats, model: StudyModel
) -> list[FaceRow]:
    """One head for each of the ids, which come in order, with its chance of wearing a mask."""
    count = len(capture_ids)
    draws = random.random(count)
    kinds = np.select(
        [draws < UNSURE_SHARE, draws > 1 - AWAY_SHARE, random.random(count) < shares],
        ["unsure", AWAY, "mask"],
        "no_mask",
    )
    widths = FACE_WIDTH * random.lognormal(0, 0.12, count)
    corners = random.uniform((0, 0.3), (0.95, 0.55), (count, 2)) * SIZE
    boxes = np.hstack([corners, corners + np.outer(widths, (1, 1.25))]).round(1).tolist()
    numbers = np.arange(count) - capture_ids.searchsorted(capture_ids)
    return [
        FaceRow(capture_id, number, x1, y1, x2, y2, 0.9, kind, kind)
        for capture_id, number, (x1, y1, x2, y2), kind in zip(
            capture_ids.tolist(), numbers.tolist(), boxes, kinds.tolist(), strict=True
        )
        if kind != AWAY or model.counts_people
    ]


def _peak(hours: Floats, middle: float, width: float) -> Floats:
    return np.exp(-(((hours - middle) / width) ** 2))
