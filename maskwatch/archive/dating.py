"""Finds when each of a camera's files was taken, and stops where the evidence disagrees."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from maskwatch.archive.choices import TimeSource
from maskwatch.archive.evidence import (
    Reading,
    Witnesses,
    exif_objection,
    may_be_a_number,
    sample_indexes,
    spacing_objection,
)
from maskwatch.archive.files import EXIF, FILE_TIME, ArchiveFile
from maskwatch.archive.formats import Format, Trust, timestamps_in
from maskwatch.archive.templates import as_pattern, template_of, time_fields_in
from maskwatch.archive.timestamps import EARLIEST_YEAR, Timestamp, exif_time, file_time
from maskwatch.errors import InputError

NO_TIME = f"no time from {EARLIEST_YEAR} to now in the path or in EXIF (see --pattern and --file-times)"


@dataclass(frozen=True)
class Dater:
    time_from: TimeSource | None = None
    file_times: bool = False  # whether the file's time serves where there is no other
    zone_is_stated: bool = False  # whether the user gave the zone of the times in names
    # A day for zones ahead of UTC, and for a recorder's clock that runs fast.
    _latest: tuple[int, ...] = field(default_factory=lambda: (datetime.now(UTC) + timedelta(days=1)).timetuple()[:3])

    def date_by_pattern(self, file: ArchiveFile, timestamp: Timestamp, skipped: dict[str, list[Path]]) -> None:
        """The user has stated the time's place, so it is checked against nothing else."""
        path = file.folder.top + file.folder.inner + file.name
        if time := self._possible(timestamp.read(path)):
            _set_time(file, time, timestamp.template(path).rpartition(".")[0])
        else:
            skipped[f"the pattern gives no time from {EARLIEST_YEAR} to now"].append(file.path)

    def date(self, files: Sequence[ArchiveFile], skipped: dict[str, list[Path]]) -> None:
        """Set each file's time, or add the file to `skipped`."""
        # Files that fit the same formats are a series, which is read in one way.
        series = defaultdict[tuple[Format, ...], list[tuple[ArchiveFile, tuple[Timestamp, ...]]]](list)
        for file in files:
            formats, timestamps = timestamps_in(file.inner_stem)
            series[formats].append((file, timestamps))
        for formats, members in series.items():
            own = [file for file, _ in members]
            reason = self._date_by_path(own, self._readings(formats, own, [found for _, found in members]))
            for file in own:
                if not file.taken and not self._date_by_content(file):
                    skipped[reason].append(file.path)
            if not self.time_from and (objection := exif_objection([file for file in own if file.time_from == EXIF])):
                raise _disagreement(objection)

    def _readings(
        self, formats: Sequence[Format], files: Sequence[ArchiveFile], timestamps: Sequence[Sequence[Timestamp]]
    ) -> list[Reading]:
        paths, readings = [file.inner_stem for file in files], []
        for at, form in enumerate(formats):
            # Most rivals fail on every file, and a sample shows that at little cost.
            if form.trust is Trust.FULL or any(timestamps[n][at].read(paths[n]) for n in sample_indexes(len(files))):
                own = [found[at] for found in timestamps]
                times = [self._possible(stamp.read(path)) for stamp, path in zip(own, paths, strict=True)]
                readings += [Reading(form, files, own, times)] if any(times) else []
        return _fullest(readings)

    def _date_by_path(self, files: Sequence[ArchiveFile], readings: Sequence[Reading]) -> str:
        """Returns the reason to give for the files that stay without a time."""
        witnesses = Witnesses(files, zone_is_stated=self.zone_is_stated)
        if not readings or self.time_from is TimeSource.file or (self.time_from is TimeSource.exif and witnesses.exif):
            return NO_TIME
        if not (reading := self._choose(readings, witnesses)):
            return f"the path may hold a time: if so, state it, as in --pattern {as_pattern(readings[0])!r}"
        for file, timestamp, time in zip(files, reading.timestamps, reading.times, strict=True):
            if time:
                _set_time(file, time, file.folder.top + timestamp.template(file.inner_stem))
        if self.time_from is not TimeSource.path and (objection := spacing_objection(reading)):
            raise _disagreement(objection)
        return NO_TIME

    def _choose(self, readings: Sequence[Reading], witnesses: Witnesses) -> Reading | None:
        readings = [reading for reading in readings if not may_be_a_number(reading)]
        trusted = [reading for reading in readings if reading.format.trust is Trust.FULL]
        objections = {reading: witnesses.objection(reading) for reading in readings}
        standing = [reading for reading in readings if not objections[reading]]
        if not (best := [reading for reading in standing if witnesses.confirm(reading)]):
            if not trusted:
                return None
            if not set(trusted) & set(standing):
                if self.time_from is not TimeSource.path:
                    raise _disagreement(str(objections[trusted[0]]))
                standing = trusted
            best = [reading for reading in standing if reading.format.trust is not Trust.RARE or _spans_days(reading)]
        # Of readings that agree, one that knows its zone says most.
        chosen = max(best, key=lambda reading: (reading.dated[0][1].tzinfo is not None, reading in trusted))
        if rival := next((other for other in best if other is not chosen and not chosen.agrees_with(other)), None):
            raise _ambiguity(chosen, rival)
        return chosen

    def _date_by_content(self, file: ArchiveFile) -> bool:
        sources = {EXIF: exif_time, FILE_TIME: file_time} if self.file_times else {EXIF: exif_time}
        for name, read in ({FILE_TIME: file_time} if self.time_from is TimeSource.file else sources).items():
            if time := self._possible(read(file.path)):
                # The last number in such a name is its counter.
                stem = re.sub(r"\d+(?=[^\d/]*$)", "*", file.inner_stem)
                file.taken, file.time_from, file.template = time, name, template_of(file.folder.top + stem)
                return True
        return False

    def _possible(self, time: datetime | None) -> datetime | None:
        return time if time and (EARLIEST_YEAR,) <= (time.year, time.month, time.day) <= self._latest else None


def _set_time(file: ArchiveFile, time: datetime, path_with_fields: str) -> None:
    file.taken, file.template = time, template_of(path_with_fields)
    file.time_from = time_fields_in(file.template)


def _fullest(readings: Sequence[Reading]) -> list[Reading]:
    """Drops a reading that stands still while another advances, as a serial number does, or that dates fewer files."""
    most = max((reading.distinct_times for reading in readings), default=0)
    readings = [reading for reading in readings if 2 * reading.distinct_times > most]
    dated = {reading: {at for at, time in enumerate(reading.times) if time} for reading in readings}
    return [reading for reading in readings if not any(dated[reading] < other for other in dated.values())]


def _spans_days(reading: Reading) -> bool:
    return len(reading.dated) > 2 and len({time.date() for _, time in reading.dated}) > 1


def _disagreement(objection: str) -> InputError:
    return InputError(f"{objection}: say which is right with --time-from path, exif or file, or with --pattern")


def _ambiguity(one: Reading, other: Reading) -> InputError:
    at = next(at for at in range(len(one.files)) if one.times[at] != other.times[at])

    def shown(reading: Reading) -> str:
        has_year = reading.timestamps[at].fields.keys() & {"Y", "y", "s"}
        time = reading.times[at]
        return "no time" if not time else f"{time:%Y-%m-%d %H:%M}" if has_year else f"{time:%d %B %H:%M} of some year"

    return InputError(
        f"{one.files[at].path} could be {shown(one)} or {shown(other)}: "
        f"say which with --pattern {as_pattern(one)!r} or --pattern {as_pattern(other)!r}"
    )
