"""The figures that the methods paragraph quotes, gathered while the tables are written."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from storage.schema import COUNTS


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)
    """The sums of frames and sightings, and of people if the model counts them."""
    flags: Counter[str | None] = field(default_factory=Counter)
    """Camera-days, by why they are not reliable."""
    widths: Counter[float] = field(default_factory=Counter)
    """Sightings, by their day's median face width."""
    first_day: date = date.max
    last_day: date = date.min
    corrected_days: int = 0
    exclusions: int = 0
    view_changes: int = 0
    checks: Mapping[str, Any] | None = None
    """The row of the validation report that is over all checks."""
    camera_ids: set[int] = field(default_factory=set)
    """Of the cameras that have counts. The remaining fields are about these alone."""
    scheduled_ids: set[int] = field(default_factory=set)
    verdicts: Counter[str] = field(default_factory=Counter)
    regions: set[str] = field(default_factory=set)
    intervals: set[int] = field(default_factory=set)
    """The shortest and longest seconds between frames, of the cameras that were fetched on a schedule."""

    def add_day(self, row: Mapping[str, Any]) -> None:
        for name in (*COUNTS, "people"):
            if row[name] is not None:
                self.counts[name] += row[name]
        self.flags[row["why_unreliable"]] += 1
        if row["face_width"] is not None:
            self.widths[row["face_width"]] += row["masked"] + row["unmasked"]
        self.first_day, self.last_day = min(self.first_day, row["day"]), max(self.last_day, row["day"])
        self.corrected_days += row.get("corrected_rate") is not None
        self.camera_ids.add(row["camera_id"])
        if row["frames_expected"]:
            self.scheduled_ids.add(row["camera_id"])

    def add_camera(self, camera_id: int, row: Mapping[str, Any]) -> None:
        if camera_id in self.camera_ids and row["region"]:
            self.regions.add(row["region"])
        if camera_id in self.camera_ids and row["verdict"]:
            self.verdicts[row["verdict"]] += 1
        if camera_id in self.scheduled_ids:
            self.intervals.update(filter(None, (row["min_interval"], row["max_interval"])))
