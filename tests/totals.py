"""Fills a study with totals, as the pipeline would have left them."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from estimation.intervals import rate_interval
from scheduler.days import HOUR, day_length, day_start
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.totals import sum_days
from storage import cameras, models, totals
from storage.schema import COUNTS

MONDAY = date(2020, 11, 2)


def add_model(study, name="first", counting=True):
    with study.database.write() as connection:
        model_id = models.register(
            connection, name.encode().hex().ljust(64, "0"), name, b"", models.Abilities(False, 20, None)
        )
        if counting:
            models.count_with(connection, model_id)
    return model_id


def add_camera(study, name, region=None, timezone="UTC", url="http://127.0.0.1:9/still.jpg", **more):
    with study.database.write() as connection:
        cameras.add(connection, [{"name": name, "url": url, "region": region, "timezone": timezone, **more}])
        adopt_edits(connection, datetime.now(UTC))
        return cameras.find(connection, name).id


def add_days(study, camera_id, percents, first=MONDAY, model_id=1, hours=10, expected=192):
    """Adds a day of `hours` hours from 08:00 for each masked percentage. None is a day with no frame."""
    days = [{} if percent is None else dict.fromkeys(range(8, 8 + hours), percent) for percent in percents]
    add_hours(study, camera_id, days, first, model_id, expected)


def add_hours(study, camera_id, days, first=MONDAY, model_id=1, expected=192):
    """Each of `days` maps its hours to a masked percentage. Every hour has 100 sightings and 8 frames."""
    with study.database.write() as connection:
        zone = totals.timezones(connection, [camera_id])[camera_id]
        hourly, daily = [], []
        for day, percents in ((first + timedelta(n), hours) for n, hours in enumerate(days) if hours):
            key, start = {"camera_id": camera_id, "model_id": model_id, "day": day}, day_start(day, zone)
            rows = [
                key | {"hour": start + timedelta(hours=n), "frames": 8, "masked": p, "unmasked": 100 - p, "unsure": 1}
                for n, p in percents.items()
            ]
            found = rate_interval([row["masked"] for row in rows], [row["unmasked"] for row in rows])
            interval = {"rate_low": found.low, "rate_high": found.high, "reliable": found.reliable}
            sums = {name: sum(row[name] for row in rows) for name in COUNTS}
            hourly += rows
            daily.append(key | sums | interval | {"frames_expected": expected})
        totals.save_hours(connection, hourly)
        totals.save_days(connection, daily)


def add_counts(study, camera_id, masked, unmasked, watched=None, first=MONDAY, model_id=1):
    """The arrays are days by the 24 hours of the local clock. Hours that are `watched` have 8 frames."""
    with study.database.write() as connection:
        zone, rows = totals.timezones(connection, [camera_id])[camera_id], []
        for number in range(len(masked)):
            day = first + timedelta(number)
            for start in (day_start(day, zone) + n * HOUR for n in range(day_length(day, zone) // HOUR)):
                at = number, start.astimezone(ZoneInfo(zone)).hour
                if watched is None or watched[at]:
                    key = {"camera_id": camera_id, "model_id": model_id, "day": day, "hour": start, "spacing": 450}
                    rows.append(key | dict(zip(COUNTS, (8, int(masked[at]), int(unmasked[at]), 0), strict=True)))
        totals.save_hours(connection, rows)
        sum_days(connection, model_id, {(camera_id, row["day"]) for row in rows}, {camera_id: zone})
