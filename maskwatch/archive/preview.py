"""What an import would do, for `--dry-run`."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from maskwatch.archive.clocks import in_utc
from maskwatch.archive.files import Archive, ArchiveFile
from maskwatch.archive.importing import timezone_for
from scheduler.study import Study
from storage import cameras


class Series(NamedTuple):
    """Those of a camera's files whose times come from the same place."""

    camera: str
    new: bool  # whether the import would create the camera
    timezone: str
    files: int
    first: datetime  # in the camera's time zone
    last: datetime
    spacing: float | None  # the median seconds between files
    time_from: str
    example: str  # the first file


def preview(study: Study, archive: Archive, timezone: str | None, clock_zone: str | None) -> Iterator[Series]:
    with study.database.read() as connection:
        known = {camera.name: camera for camera in cameras.every(connection)}
    for name, files in archive.cameras.items():
        zone = timezone_for(known.get(name), timezone)
        by_source = defaultdict[str, list[tuple[datetime, ArchiveFile]]](list)
        for file in files:
            if file.taken:
                by_source[file.time_from].append((in_utc(file.taken, zone, clock_zone), file))
        for source, dated in by_source.items():
            first, last = (dated[end][0].astimezone(ZoneInfo(zone or "UTC")) for end in (0, -1))
            gaps = [(later[0] - earlier[0]).total_seconds() for earlier, later in pairwise(dated)]
            spacing, example = median(gaps) if gaps else None, dated[0][1].label
            yield Series(name, name not in known, zone or "UTC", len(dated), first, last, spacing, source, example)
