"""Made-up weeks of totals, so that the demo's charts have something to show."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta

import numpy as np

from maskwatch.errors import InputError
from scheduler.days import day_length, day_start, hour_of
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.timing import utc_now
from scheduler.pipeline.totals import sum_days
from scheduler.study import Study
from storage import facts, models, reports, totals

FRAMES_AN_HOUR = 8
# How far the logit of the rate climbs over the history, most of it around a mandate in the middle.
RISE = 2.2


def simulate_history(
    study: Study,
    cameras: Sequence[str] | Mapping[str, float],
    days: int = 90,
    seed: int = 0,
    now: datetime | None = None,
) -> None:
    """Fills the days before each camera's today, and marks the study as simulated.

    A mapping gives each camera's rate at the end, so that the history leads up to its live scenes. The camera with the
    lowest rate has an outage, and the one with the highest starts late: the pooled trend jumps, the adjusted does not.
    """
    random, now = np.random.default_rng(seed), now or utc_now()
    shares = dict(cameras) if isinstance(cameras, Mapping) else {name: random.uniform(0.5, 0.9) for name in cameras}
    ranked = sorted(shares, key=shares.__getitem__)
    absences = {ranked[0]: (0.66, 0.8), ranked[-1]: (0, 0.2)} if len(ranked) > 2 else {}
    weather = random.normal(0, 0.06, days)
    with study.database.write() as connection:
        model = models.counting_model(connection)
        if model is None:
            raise InputError("a study needs its model before a history can be simulated")
        facts.put(connection, "simulated", "true")
        # Settles each camera's zone now: settling it later would rebuild the totals from faces, and there are none.
        adopt_edits(connection, now)
        ids = reports.camera_ids(connection, list(shares))
        zones = totals.timezones(connection, list(ids.values()))
        for name, camera_id in sorted(ids.items()):
            zone = zones[camera_id] or "UTC"
            today = hour_of(now, zone).day
            share, volume = min(max(shares[name], 0.02), 0.98), random.uniform(4, 9)
            gone_from, gone_to = absences.get(name, (0, 0))
            hourly: list[totals.HourRow] = []
            for age in range(days, 0, -1):
                if gone_from <= (progress := 1 - age / days) < gone_to:
                    continue
                logit = np.log(share / (1 - share)) - RISE / (1 + np.exp(14 * (progress - 0.42))) + weather[age - 1]
                hourly += _hours(random, camera_id, model.id, today - timedelta(age), zone, logit, volume)
            totals.save_hours(connection, hourly)
            sum_days(connection, model.id, {(camera_id, hour["day"]) for hour in hourly}, {camera_id: zone})


def _hours(
    random: np.random.Generator, camera_id: int, model_id: int, day: date, zone: str, logit: float, volume: float
) -> Iterator[totals.HourRow]:
    start, count = day_start(day, zone), day_length(day, zone) // timedelta(hours=1)
    frames = np.maximum(random.binomial(FRAMES_AN_HOUR, random.uniform(0.9, 1), count), 1)
    faces = random.poisson(volume * frames * np.exp(-(((np.arange(count) - 14) / 5) ** 2)))
    masked = random.binomial(faces, 1 / (1 + np.exp(-logit - random.normal(0, 0.3, count))))
    counts = np.column_stack([frames, masked, faces - masked, random.poisson(0.05 * faces)]).tolist()
    for number, (seen, covered, bare, unsure) in enumerate(counts):
        yield totals.HourRow(
            camera_id=camera_id,
            model_id=model_id,
            day=day,
            hour=start + timedelta(hours=number),
            spacing=3600 / FRAMES_AN_HOUR,
            frames=seen,
            masked=covered,
            unmasked=bare,
            unsure=unsure,
        )
