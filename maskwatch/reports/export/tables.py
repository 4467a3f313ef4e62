"""The tables of a data package. Their rows are read as they are written, so that any study takes flat memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime
from itertools import chain
from typing import Any

from maskwatch.reports.camera_rates import local_time
from maskwatch.reports.export.privacy import Privacy
from maskwatch.reports.export.summary import Summary
from maskwatch.reports.query import Period, Query
from maskwatch.reports.rates import rates
from maskwatch.reports.scope import Scope
from maskwatch.reports.validation import MEANINGS, validation
from scheduler.corrections.applying import parse_calibration
from scheduler.days import hour_of
from scheduler.monitoring.verdicts import Verdict, assess_cameras
from storage import cameras, exclusions, reports, view_changes
from storage.cameras import split_tags
from storage.corrections import EARLIEST, LATEST
from storage.database import Database
from storage.schema import COUNTS

Row = dict[str, Any]
SETTINGS = ("camera", "region", "tags", "latitude", "longitude", "timezone", "min_interval", "max_interval")
ERRORS = ("mask_as_mask", "mask_as_bare", "bare_as_mask", "bare_as_bare", "false_mask", "false_bare")
UNFAIR = ("too_small", "too_dark")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    description: str
    columns: Sequence[str]
    rows: Iterable[Row]
    key: Sequence[str] = ()


class Contents:
    """`summary` is complete once the rows of all tables have been read, in their order."""

    def __init__(
        self, database: Database, query: Query, scope: Scope, now: datetime, advance: Callable[[int], None]
    ) -> None:
        self._database, self._query, self.scope, self._advance = database, query, scope, advance
        with database.read() as connection:
            self._zones = {each.id: each.timezone for each in reports.selected_cameras(connection, scope.selection)}
            self._cameras = [camera for camera in cameras.every(connection) if camera.id in self._zones]
            self._assessments = assess_cameras(connection, now, self._zones)
        self.privacy, self.summary = Privacy(self._cameras), Summary()

    def tables(self) -> Iterator[Table]:
        daily = rates(self._database, replace(self._query, by=Period.day))
        yield Table(
            "daily_counts",
            "One row for each camera and local day that has an analysed frame.",
            (*(name for name in daily.columns if name != "region"), *UNFAIR),
            self._days(daily.rows),
            ("camera", "day"),
        )
        yield Table(
            "hourly_counts",
            "One row for each camera and hour that has an analysed frame. A day's hours add up to its counts.",
            ("camera", "hour", "day", "local_time", *COUNTS, "people", "face_width", *UNFAIR),
            self._hours(),
            ("camera", "hour"),
        )
        yield Table(
            "cameras",
            "One row for each camera that was chosen for the package, whether or not it has counts.",
            (*SETTINGS, "verdict", "verdict_reason", "people_per_frame", "readable_share"),
            self._camera_rows(),
            ("camera",),
        )
        yield Table(
            "exclusions",
            "The days that the study left out. They are in no other table.",
            ("camera", "first_day", "last_day", "reason"),
            self._exclusions(),
        )
        yield Table(
            "view_changes",
            "When a camera was turned, zoomed or replaced. An adjusted trend gives each view its own effect.",
            ("camera", "old_view_at", "new_view_at"),
            self._view_changes(),
        )
        yield Table(
            "validation",
            "How the model did against checks by eye, on any dates. It is empty if nothing was checked.",
            tuple(MEANINGS),
            self._validation(),
        )
        yield Table(
            "corrections",
            "The model's errors as they were measured, from which the corrected rates follow.",
            ("camera", "first_day", "last_day", *ERRORS),
            self._corrections(),
        )

    def _days(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.summary.add_day(row)
            yield row | {"camera": self.privacy.names[row["camera_id"]]}

    def _hours(self) -> Iterator[Row]:
        for camera in self._cameras:
            name, zone = self.privacy.names[camera.id], self._zones[camera.id]
            with self._database.read() as connection:
                selection = replace(self.scope.selection, camera_ids=(camera.id,), regions=())
                hours = reports.camera_hours(connection, selection)
            for hour in hours:
                row = hour._asdict()
                row["camera"], row["local_time"] = name, local_time(hour.hour, zone)
                yield row
            self._advance(1)

    def _camera_rows(self) -> Iterator[Row]:
        for camera in self._cameras:
            scheduled, assessed = camera.url is not None, self._assessments[camera.id]
            # The words of a failure come from the camera's server, and may name it.
            reason = "it gave no frames" if assessed.verdict is Verdict.FAILING else assessed.reason
            row = {
                "camera": self.privacy.names[camera.id],
                "region": self.privacy.text(camera.id, camera.region),
                "tags": self.privacy.text(camera.id, ", ".join(split_tags(camera.tags))),
                "latitude": camera.latitude,
                "longitude": camera.longitude,
                "timezone": self._zones[camera.id],
                "min_interval": camera.min_interval if scheduled else None,
                "max_interval": camera.max_interval if scheduled else None,
                "verdict": assessed.verdict and assessed.verdict.value,
                "verdict_reason": reason,
                "people_per_frame": assessed.people_per_frame,
                "readable_share": assessed.readable_share,
            }
            self.summary.add_camera(camera.id, row)
            yield row

    def _exclusions(self) -> Iterator[Row]:
        with self._database.read() as connection:
            every = exclusions.of(connection, self._zones)
        for each in (each for each in every if self._within_dates(each.first_day, each.last_day)):
            self.summary.exclusions += 1
            reason = self.privacy.text(each.camera_id, each.reason)
            yield asdict(each) | {"camera": self.privacy.names[each.camera_id], "reason": reason}

    def _view_changes(self) -> Iterator[Row]:
        with self._database.read() as connection:
            every = view_changes.of(connection, self._zones)
        for each in every:
            zone = self._zones[each.camera_id] or "UTC"
            if self._within_dates(hour_of(each.old_view_at, zone).day, hour_of(each.new_view_at, zone).day):
                self.summary.view_changes += 1
                yield asdict(each) | {"camera": self.privacy.names[each.camera_id]}

    def _validation(self) -> Iterator[Row]:
        names = {camera.name: self.privacy.names[camera.id] for camera in self._cameras}
        for row in validation(self._database, self._query).rows:
            self.summary.checks = row  # The last row is over all checks.
            yield row | {"camera": names.get(row["camera"])}

    def _corrections(self) -> Iterator[Row]:
        for each in chain.from_iterable(self.scope.corrections.values()):
            if each.calibration and self._within_dates(each.first_day, each.last_day):
                ends = {name: getattr(each, name) for name in ("first_day", "last_day")}
                yield (
                    {"camera": self.privacy.names[each.camera_id]}
                    | {name: day if EARLIEST < day < LATEST else None for name, day in ends.items()}
                    | dict(zip(ERRORS, parse_calibration(each.calibration).parameters, strict=True))
                )

    def _within_dates(self, first: date | None, last: date | None) -> bool:
        """Whether any of these days is among the chosen ones. None leaves an end open."""
        starts, ends = (first, self._query.first), (last, self._query.last)
        return max(filter(None, starts), default=date.min) <= min(filter(None, ends), default=date.max)
