"""What an archive says for or against one reading of its paths: EXIF, the folders, and the files' order and spacing."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

from maskwatch.archive.files import ArchiveFile
from maskwatch.archive.formats import Format
from maskwatch.archive.timestamps import EARLIEST_YEAR, Timestamp, exif_time, file_time, wall_clock

SAMPLE = 16  # files whose EXIF and file times are looked at
CLOCK_ERROR = timedelta(minutes=30)  # between two clocks in one zone
ZONE_DIFFERENCE = timedelta(hours=26)
SUMMER_TIME = timedelta(hours=1)
DAY = timedelta(days=1)

# Whole folders that are a day, or a month.
FOLDER_DATE = re.compile(
    r"(?<![^/])(?P<year>(?:19|20)\d\d)(?:[-_./]|(?=\d{4}/))(?P<month>\d\d)(?:[-_./]?(?P<day>\d\d))?(?=/)"
)


@dataclass(frozen=True, eq=False)
class Reading:
    """The times that one format gives a series of files: None for a file that it gives no possible time."""

    format: Format
    files: Sequence[ArchiveFile]
    timestamps: Sequence[Timestamp]
    times: Sequence[datetime | None]

    @cached_property
    def dated(self) -> list[tuple[ArchiveFile, datetime]]:
        return [(file, time) for file, time in zip(self.files, self.times, strict=True) if time]

    @cached_property
    def distinct_times(self) -> int:
        return len(set(self.times) - {None})

    @property
    def template(self) -> str:
        """The first file's path within its camera's folder, as a pattern."""
        return self.timestamps[0].template(self.files[0].inner_stem)

    def agrees_with(self, other: "Reading") -> bool:
        return all(a is b or (a and b and _is_near(a, b)) for a, b in zip(self.times, other.times, strict=True))


def sample_indexes(count: int) -> list[int]:
    return sorted({step * (count - 1) // (SAMPLE - 1) for step in range(SAMPLE)})


class Witnesses:
    """The other sources of a series' times."""

    def __init__(self, files: Sequence[ArchiveFile], *, zone_is_stated: bool) -> None:
        self._files = files
        self._zone_is_stated = zone_is_stated

    @cached_property
    def exif(self) -> dict[int, datetime]:
        """By index of the file. A clock that was never set, or that stands still, says nothing."""
        times = {at: time for at, time in self._sample(exif_time).items() if time.year >= EARLIEST_YEAR}
        return {} if len(times) > 2 and len(set(times.values())) == 1 else times

    @cached_property
    def _file_times(self) -> dict[int, datetime]:
        return self._sample(file_time)

    def objection(self, reading: Reading) -> str | None:
        return self._disagreement_with_exif(reading) or _folder_objection(reading.dated)

    def confirm(self, reading: Reading) -> bool:
        """For a reading with no objection. Copying changes a file's time, so that can confirm but never object."""
        if any(reading.times[at] for at in self.exif):
            return True
        if not reading.format.in_folders and any(_folder_days(file.folder.inner) for file, _ in reading.dated):
            return True
        pairs = [(time, other) for at, other in self._file_times.items() if (time := reading.times[at])]
        return bool(pairs) and all(_is_near(*pair) for pair in pairs)

    def _sample(self, read: Callable[[Path], datetime | None]) -> dict[int, datetime]:
        return {at: time for at in sample_indexes(len(self._files)) if (time := read(self._files[at].path))}

    def _disagreement_with_exif(self, reading: Reading) -> str | None:
        """The two may be in different zones if the name or the user says so, but they must keep in step."""
        gaps: list[timedelta] = []
        for at, exif in self.exif.items():
            if not (named := reading.times[at]):
                continue
            same_basis = bool(named.tzinfo) == bool(exif.tzinfo)
            gaps.append(named - exif if same_basis else wall_clock(named) - wall_clock(exif))
            zones_may_differ = not exif.tzinfo if named.tzinfo else self._zone_is_stated
            within = ZONE_DIFFERENCE if zones_may_differ else CLOCK_ERROR
            if abs(gaps[-1]) > within or max(gaps) - min(gaps) > SUMMER_TIME + CLOCK_ERROR:
                is_zone = (
                    not zones_may_differ and not named.tzinfo and len(gaps) == 1 and abs(gaps[0]) < ZONE_DIFFERENCE
                )
                return (
                    f"{self._files[at].path} reads as {named:%Y-%m-%d %H:%M}, but its EXIF says {exif:%Y-%m-%d %H:%M}"
                    + (" (if the names are in another time zone, give --clock-zone)" if is_zone else "")
                )
        return None


def may_be_a_number(reading: Reading) -> bool:
    """Whether the digits that it reads as the time of day, or as epoch seconds, behave like a counter or an id."""
    template, times = reading.template, [time for _, time in reading.dated]
    mostly_fails = 2 * len(times) < len(reading.files)
    if "%s" in template:
        return mostly_fails
    if not re.search(r"(?<!T)%H(%M|[-_./]%M(?!.?%S))", template):
        return False
    in_first_hour = all(time.hour == 0 for time in times)
    if "%S" in template:
        return mostly_fails or (in_first_hour and _counts_up({time.minute * 60 + time.second for time in times}))
    # Without seconds there are four digits or fewer, and a counter that stays under 60 fits them as well as a clock.
    in_one_hour = len({time.hour for time in times}) == 1
    if len(times) < len(reading.files) or (in_one_hour and _counts_up([time.minute for time in times])):
        return True
    return "%H%M" in template and "%d%H" not in template and (in_first_hour or len(times) == 1)


def spacing_objection(reading: Reading) -> str | None:
    """Why the times cannot be those of capture, judged by how they are spread."""
    hours, days = {time.hour for _, time in reading.dated}, {time.date() for _, time in reading.dated}
    if hours == set(range(1, 13)) and len(days) > 1:
        return f"{reading.files[0].path} and all files like it are from 1:00 to 12:59, as on a 12-hour clock"
    if 2 * reading.distinct_times > len(reading.dated):
        return None
    by_time = defaultdict(list)
    for file, time in reading.dated:
        by_time[time].append(file)
    time, files = max(by_time.items(), key=lambda group: len(group[1]))
    numbers = [found[0] for file in files if (found := re.search(r"\d+(?=[^\d/]*$)", file.template))]
    is_counter = _counts_up([int(number) for number in numbers])
    # Short numbers that come back at each time are more likely cameras, which `mixing` reports.
    recurs = sum(file.template == files[0].template for file in reading.files) > 1
    if (is_counter and (not recurs or max(map(len, numbers)) > 2)) or (len(by_time) == 1 and not recurs):
        return (
            f"{files[0].path} and {len(files) - 1:,} more all read as {time:%Y-%m-%d %H:%M:%S}, "
            "which may be when a recording started"
        )
    return None


def exif_objection(files: Sequence[ArchiveFile]) -> str | None:
    """Why the times that EXIF gave these files cannot be right, as when the camera's clock was never set."""
    dated = [(file, file.taken) for file in files if file.taken]
    if len(dated) > 2 and len({time for _, time in dated}) == 1:
        return f"the EXIF of {dated[0][0].path} and {len(dated) - 1:,} more says {dated[0][1]:%Y-%m-%d %H:%M:%S}"
    return (objection := _folder_objection(dated)) and f"by its EXIF, {objection}"


def _counts_up(numbers: Collection[int]) -> bool:
    """Whether most of the numbers follow another by one."""
    return len(numbers) > 1 and 2 * sum(b - a == 1 for a, b in pairwise(sorted(numbers))) >= len(numbers)


def _is_near(one: datetime, other: datetime) -> bool:
    if bool(one.tzinfo) == bool(other.tzinfo):
        return abs(one - other) <= CLOCK_ERROR
    return abs(wall_clock(one) - wall_clock(other)) <= ZONE_DIFFERENCE


def _folder_objection(dated: Iterable[tuple[ArchiveFile, datetime]]) -> str | None:
    """A folder may be named after the first of many days, so one file of its date is enough."""
    strays: dict[str, tuple[ArchiveFile, datetime]] = {}
    matched = set()
    for file, time in dated:
        if (inner := file.folder.inner) not in matched and (days := _folder_days(inner)):
            if days[0] - DAY <= time.date() <= days[1] + DAY:
                matched.add(inner)
                strays.pop(inner, None)
            else:
                strays.setdefault(inner, (file, time))
    return next((f"{f.path} reads as {t:%Y-%m-%d}, but its folder has another date" for f, t in strays.values()), None)


@lru_cache(1024)
def _folder_days(folder: str) -> tuple[date, date] | None:
    """The first and the last day that the folder's name stands for."""
    if not (found := FOLDER_DATE.search(folder)):
        return None
    try:
        first = date(int(found["year"]), int(found["month"]), int(found["day"] or 1))
    except ValueError:
        return None
    return first, first if found["day"] else first + 30 * DAY
