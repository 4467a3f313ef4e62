"""Puts an archive's files into the frame store and the backlog. The archive itself is only read."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from inference.pictures import MAX_BYTES
from maskwatch.archive.choices import LOCAL
from maskwatch.archive.clocks import in_utc
from maskwatch.archive.evidence import ZONE_DIFFERENCE
from maskwatch.archive.files import FILE_TIME, ArchiveFile
from maskwatch.errors import InputError
from scheduler.study import Study
from storage import archives, backlog, captures
from storage.archives import ImportedFrame
from storage.frames import frame_stem

BATCH_SIZE = 32
MOST_AHEAD = 5000  # frames stored and not yet analysed
ZONE_STEP = timedelta(minutes=15)  # all time zones differ by multiples of this


@dataclass(frozen=True)
class CameraFiles:
    camera_id: int
    timezone: str | None
    files: Sequence[ArchiveFile]


@dataclass(frozen=True)
class _Picture:
    file: ArchiveFile
    data: bytes
    digest: str
    written: datetime  # as the path or EXIF has it
    taken: datetime  # in UTC


@dataclass
class Loader:
    study: Study
    clock_zone: str | None  # of times that name no zone: a zone, or LOCAL or None for each camera's own
    times_are_stated: bool  # whether the user said where the times are, which then correct an earlier import's
    skipped: dict[str, list[Path]]  # by reason
    handled: int = 0
    added: int = 0
    imported_before: int = 0
    duplicates: int = 0  # files with the bytes of another
    zones_assumed: set[str | None] = field(default_factory=set)  # those of the cameras whose times name none
    corrections: dict[int, dict[int, datetime]] = field(default_factory=lambda: defaultdict(dict))  # by camera, capture

    def load(self, cameras: Sequence[CameraFiles], stopped: Callable[[], bool]) -> None:
        with ThreadPoolExecutor(4) as writers:
            for camera in cameras:
                matched = set[int]()
                for first in range(0, len(camera.files), BATCH_SIZE):
                    while not stopped() and self._backlog_size() > MOST_AHEAD:
                        time.sleep(1)
                    if stopped():
                        return
                    files = camera.files[first : first + BATCH_SIZE]
                    pictures = [picture for file in files if (picture := self._read(camera, file))]
                    self._store(camera, self._new_ones(camera, pictures, matched), writers)
                    self.handled += len(files)

    def _new_ones(self, camera: CameraFiles, pictures: Sequence[_Picture], matched: set[int]) -> list[_Picture]:
        """Judged by content: a copy under another name, or a frozen picture saved again and again, is one frame.

        `matched` collects the stored frames whose own file has been seen.
        """
        with self.study.database.read() as connection:
            stored = archives.by_digest(connection, camera.camera_id, [picture.digest for picture in pictures])
        new: dict[str, _Picture] = {}
        for picture in pictures:
            frame = stored.get(picture.digest)
            if frame and frame.id not in matched and _is_same_file(frame, picture, camera):
                matched.add(frame.id)
                self.imported_before += 1
                self._correct_time(camera, frame, picture)
            elif frame or new.setdefault(picture.digest, picture) is not picture:
                self.duplicates += 1
        return list(new.values())

    def _correct_time(self, camera: CameraFiles, frame: ImportedFrame, picture: _Picture) -> None:
        """A stored frame gets another time only through an option that accounts for the difference."""
        shift = abs(picture.taken - frame.captured_at)
        if shift < ZONE_STEP:
            return
        is_zone = not picture.written.tzinfo and shift <= ZONE_DIFFERENCE and not shift % ZONE_STEP
        if self.clock_zone if is_zone else self.times_are_stated:
            self.corrections[camera.camera_id][frame.id] = picture.taken
        elif picture.file.time_from != FILE_TIME:
            remedy = (
                f"say which time zone its time is in with --clock-zone ZONE, or --clock-zone {LOCAL}"
                if is_zone
                else "say where its time is with --time-from or --pattern"
            )
            raise InputError(
                f"{picture.file.path} was imported as {frame.captured_at:%H:%M UTC on %Y-%m-%d}, "
                f"and would now be {picture.taken:%H:%M on %Y-%m-%d}: {remedy}"
            )

    def _store(self, camera: CameraFiles, pictures: Sequence[_Picture], writers: ThreadPoolExecutor) -> None:
        if not pictures:
            return
        now = self.study.now()
        rows = [_capture_row(camera, picture, now) for picture in pictures]
        list(writers.map(self.study.frames.put, [row["frame_key"] for row in rows], [p.data for p in pictures]))
        with self.study.database.write() as connection:
            self.added += captures.add_archived(connection, sorted(rows, key=lambda row: row["captured_at"]))

    def _read(self, camera: CameraFiles, file: ArchiveFile) -> _Picture | None:
        path, written = file.path, file.taken
        assert written, "scanning keeps only the files that have a time"
        try:
            if not 0 < path.stat().st_size <= MAX_BYTES:
                raise InputError(f"empty, or over {MAX_BYTES // 10**6} MB")
            data = path.read_bytes()
        except (InputError, OSError) as error:
            self.skipped[str(error.strerror if isinstance(error, OSError) else error)].append(path)
            return None
        if written.tzinfo is None:
            self.zones_assumed.add(camera.timezone)
        taken = in_utc(written, camera.timezone, self.clock_zone)
        return _Picture(file, data, hashlib.sha256(data).hexdigest()[:32], written, taken)

    def _backlog_size(self) -> int:
        with self.study.database.read() as connection:
            return backlog.size(connection, backlog.Priority.ARCHIVE)


def _is_same_file(frame: ImportedFrame, picture: _Picture, camera: CameraFiles) -> bool:
    """Whether the frame was imported from this very file, and not from a copy of it under another time."""
    if frame.detail == picture.file.label or frame.captured_at == picture.taken:
        return True
    # Version 0.1.0 stored no file name, which no migration can supply. It read times in the camera's zone or in UTC.
    as_read_then = (in_utc(picture.written, zone, None) for zone in (camera.timezone, None))
    return frame.detail is None and frame.captured_at in as_read_then


def _capture_row(camera: CameraFiles, picture: _Picture, now: datetime) -> dict[str, Any]:
    stem = frame_stem(camera.camera_id, picture.taken, picture.digest[:16])
    return {
        "camera_id": camera.camera_id,
        "due_at": now,
        "captured_at": picture.taken,
        "outcome": "ok",
        "frame_key": stem + picture.file.path.suffix.lower(),
        "frame_bytes": len(picture.data),
        "digest": picture.digest,
        "detail": picture.file.label,
    }
