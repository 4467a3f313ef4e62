"""Fills a study with totals, as the pipeline would have left them."""

from datetime import date, timedelta

from estimation.intervals import rate_interval
from scheduler.days import day_start
from scheduler.edits import adopt_edits
from scheduler.timing import utc_now
from storage import cameras, models, totals

MONDAY = date(2020, 11, 2)


def add_model(study, name="first", counting=True):
    with study.database.write() as connection:
        model_id = models.register(connection, name.encode().hex().ljust(64, "0"), name, b"")
        if counting:
            models.count_with(connection, model_id)
    return model_id


def add_camera(study, name, region=None, timezone="UTC", url="http://127.0.0.1:9/still.jpg"):
    with study.database.write() as connection:
        cameras.add(connection, [{"name": name, "url": url, "region": region, "timezone": timezone}])
        adopt_edits(connection, utc_now())
        return cameras.find(connection, name).id


def add_days(study, camera_id, percents, first=MONDAY, model_id=1, hours=10, expected=192):
    """One day for each percentage, with 100 sightings and 8 frames in each hour. None is a day with no frame."""
    with study.database.write() as connection:
        zone = totals.timezones(connection, [camera_id])[camera_id]
        hourly, daily = [], []
        for day, percent in ((first + timedelta(n), p) for n, p in enumerate(percents) if p is not None):
            key = {"camera_id": camera_id, "model_id": model_id, "day": day}
            counts = {"frames": 8, "masked": percent, "unmasked": 100 - percent, "unsure": 1}
            hourly += [key | counts | {"hour": day_start(day, zone) + timedelta(hours=8 + n)} for n in range(hours)]
            found = rate_interval([percent] * hours, [100 - percent] * hours)
            interval = {"rate_low": found.low, "rate_high": found.high, "reliable": found.reliable}
            daily.append(key | {k: v * hours for k, v in counts.items()} | interval | {"frames_expected": expected})
        totals.save_hours(connection, hourly)
        totals.save_days(connection, daily)
