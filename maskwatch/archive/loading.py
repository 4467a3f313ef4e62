"""Puts an archive's files into the frame store and the backlog. The archive itself is only read."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from inference.pictures import MAX_BYTES
from maskwatch.archive.folders import Shot
from maskwatch.archive.times import EARLIEST, from_exif
from maskwatch.errors import InputError
from scheduler.pipeline.timing import utc_now
from scheduler.study import Study
from storage import archives, backlog, captures
from storage.database import Record
from storage.frames import frame_stem

AT_ONCE = 32
MOST_AHEAD = 5000  # frames stored and not yet analysed
LOCAL = "local"


@dataclass(frozen=True)
class Folder:
    camera_id: int
    timezone: str | None
    shots: Sequence[Shot]


@dataclass(frozen=True)
class _File:
    shot: Shot
    data: bytes
    digest: str
    taken: datetime
    clock: datetime | None  # the time as written, where that names no zone


@dataclass
class Loader:
    study: Study
    file_times: bool
    clock_zone: str | None  # of times that name no zone: a zone, or LOCAL or None for each camera's own
    skipped: dict[str, list[Path]]  # by reason
    handled: int = 0
    added: int = 0
    known: int = 0  # files that an earlier import took
    repeats: int = 0  # files with the bytes of another
    zoneless: set[str | None] = field(default_factory=set)  # the zones of the cameras that have times without one
    # By camera and capture, the times that `clock_zone` corrects.
    moves: dict[int, dict[int, datetime]] = field(default_factory=lambda: defaultdict(dict))

    def load(self, folders: Sequence[Folder], stopped: Callable[[], bool]) -> None:
        with ThreadPoolExecutor(4) as writers:
            for folder in folders:
                met = set[int]()
                for first in range(0, len(folder.shots), AT_ONCE):
                    while not stopped() and self._waiting() > MOST_AHEAD:
                        time.sleep(1)
                    if stopped():
                        return
                    shots = folder.shots[first : first + AT_ONCE]
                    files = [file for shot in shots if (file := self._read(folder, shot))]
                    self._store(folder, self._new(folder, files, met), writers)
                    self.handled += len(shots)

    def _new(self, folder: Folder, files: Sequence[_File], met: set[int]) -> list[_File]:
        """By content: a copy under another name, or a frozen picture saved again and again, is one frame."""
        with self.study.database.read() as connection:
            stored = archives.known(connection, folder.camera_id, [file.digest for file in files])
        new: dict[str, _File] = {}
        for file in files:
            frame = stored.get(file.digest)
            if frame and frame.id not in met and _came_from(frame, file, folder):
                met.add(frame.id)
                self.known += 1
                if file.clock and file.taken != frame.captured_at:
                    self._move(folder, frame, file)
            elif frame or new.setdefault(file.digest, file) is not file:
                self.repeats += 1
        return list(new.values())

    def _move(self, folder: Folder, frame: Record, file: _File) -> None:
        if not self.clock_zone:
            raise InputError(
                f"{file.shot.path} was imported as {frame.captured_at:%H:%M} UTC, and would now be "
                f"{file.taken:%H:%M}: say which zone its time is in with --clock-zone ZONE, or --clock-zone {LOCAL}"
            )
        self.moves[folder.camera_id][frame.id] = file.taken

    def _store(self, folder: Folder, files: Sequence[_File], writers: ThreadPoolExecutor) -> None:
        if not files:
            return
        rows = [_row(folder, file) for file in files]
        list(writers.map(self.study.frames.put, [row["frame_key"] for row in rows], [file.data for file in files]))
        with self.study.database.write() as connection:
            self.added += captures.add_archived(connection, sorted(rows, key=lambda row: row["captured_at"]))

    def _read(self, folder: Folder, shot: Shot) -> _File | None:
        path = shot.path
        try:
            facts = path.stat()
            if not 0 < facts.st_size <= MAX_BYTES:
                raise InputError(f"empty, or over {MAX_BYTES // 10**6} MB")
            data = path.read_bytes()
            written = shot.taken or from_exif(data)
            if written is None and not self.file_times:
                raise InputError("no time in the name or in EXIF (--file-times uses when the file was last changed)")
            written = written or datetime.fromtimestamp(facts.st_mtime, UTC)
            taken = self._placed(folder, written)
        except (InputError, OSError) as error:
            self.skipped[str(error.strerror if isinstance(error, OSError) else error)].append(path)
            return None
        return _File(shot, data, hashlib.sha256(data).hexdigest()[:32], taken, None if written.tzinfo else written)

    def _placed(self, folder: Folder, taken: datetime) -> datetime:
        if taken.tzinfo is None:
            self.zoneless.add(folder.timezone)
            zone = folder.timezone if self.clock_zone in (None, LOCAL) else self.clock_zone
            taken = taken.replace(tzinfo=ZoneInfo(zone or "UTC"))
        if not EARLIEST <= taken <= utc_now() + timedelta(days=1):
            raise InputError(f"dated before {EARLIEST.year} or in the future")
        return taken.astimezone(UTC)

    def _waiting(self) -> int:
        with self.study.database.read() as connection:
            return backlog.size(connection, backlog.Priority.ARCHIVE)


def _came_from(frame: Record, file: _File, folder: Folder) -> bool:
    if frame.detail == file.shot.label or frame.captured_at == file.taken:
        return True
    # Version 0.1.0 kept no file names, and by default read such a time in the camera's zone, or in UTC for lack of one.
    readings = [file.clock.replace(tzinfo=zone) for zone in (ZoneInfo(folder.timezone or "UTC"), UTC) if file.clock]
    return frame.detail is None and frame.captured_at in readings


def _row(folder: Folder, file: _File) -> dict[str, Any]:
    key = frame_stem(folder.camera_id, file.taken, file.digest[:16]) + file.shot.path.suffix.lower()
    row = {"camera_id": folder.camera_id, "due_at": utc_now(), "captured_at": file.taken, "outcome": "ok"}
    return row | {"frame_key": key, "frame_bytes": len(file.data), "digest": file.digest, "detail": file.shot.label}
