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

from inference.formats import files_under
from inference.pictures import MAX_BYTES
from maskwatch import cameras as editing
from maskwatch.archive.times import EARLIEST, from_exif, from_name
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.edits import adopt_edits
from scheduler.recounting import catch_up
from scheduler.study import Study
from scheduler.timing import utc_now
from storage import backlog, cameras, captures
from storage.frames import frame_stem

AT_ONCE = 32
MOST_AHEAD = 5000  # frames stored and not yet analysed


@dataclass(frozen=True)
class Folder:
    camera_id: int
    name: str
    timezone: str | None
    files: Sequence[Path]


def find_folders(root: Path) -> dict[str, list[Path]]:
    """Pictures by camera name. Those directly in `root` belong to a camera of its name."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    found = defaultdict(list)
    for file in files_under(root):
        first, *rest = file.relative_to(root).parts
        if first != "__MACOSX":
            found[editing.checked(name=first if rest else root.resolve().name)["name"]].append(file)
    if not found:
        raise InputError(f"{root} holds no pictures: it should have one folder of JPEG or PNG files for each camera")
    return found


def register(study: Study, found: dict[str, list[Path]], timezone: str | None) -> list[Folder]:
    """A folder joins the camera of its name, or becomes one that is never fetched."""
    timezone = timezone and zone_name(timezone)
    folders = []
    with study.database.write() as connection:
        for name, files in found.items():
            if not cameras.named(connection, name):
                editing.insert(connection, [{"name": name, "url": None, "enabled": False}])
            camera = cameras.find(connection, name)
            own = camera.timezone and zone_name(camera.timezone)
            if timezone and own and own != timezone:
                raise InputError(f"{name!r} is in {own}: leave out --timezone, or change it with `cameras edit`")
            if timezone:
                cameras.change(connection, camera.id, {"timezone": timezone})
            folders.append(Folder(camera.id, name, timezone or own, files))
        adopt_edits(connection, utc_now())
    catch_up(study)
    return folders


@dataclass
class Loader:
    study: Study
    file_times: bool
    clock_zone: str | None  # of times that name no zone; by default each camera's own
    handled: int = 0
    added: int = 0
    repeats: int = 0
    zoneless: int = 0
    skipped: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by reason

    def load(self, folders: Sequence[Folder], stopped: Callable[[], bool]) -> None:
        with ThreadPoolExecutor(4) as writers:
            for folder in folders:
                for first in range(0, len(folder.files), AT_ONCE):
                    while not stopped() and self._waiting() > MOST_AHEAD:
                        time.sleep(1)
                    if stopped():
                        return
                    self._load(folder, folder.files[first : first + AT_ONCE], writers)

    def _load(self, folder: Folder, files: Sequence[Path], writers: ThreadPoolExecutor) -> None:
        read = [found for file in files if (found := self._read(folder, file))]
        # By content: a copy under another name, or a frozen picture saved again and again, is one frame.
        fresh = {row["digest"]: (row, data) for row, data in reversed(read)}
        with self.study.database.read() as connection:
            for digest in captures.known_digests(connection, folder.camera_id, fresh):
                del fresh[digest]
        list(writers.map(lambda pair: self.study.frames.put(pair[0]["frame_key"], pair[1]), fresh.values()))
        with self.study.database.write() as connection:
            added = captures.add_archived(
                connection, sorted((row for row, _ in fresh.values()), key=lambda row: row["captured_at"])
            )
        self.added += added
        self.repeats += len(read) - added
        self.handled += len(files)

    def _read(self, folder: Folder, file: Path) -> tuple[dict[str, Any], bytes] | None:
        try:
            if not 0 < file.stat().st_size <= MAX_BYTES:
                raise InputError(f"empty, or over {MAX_BYTES // 10**6} MB")
            data = file.read_bytes()
            taken = self._time(folder, file, data)
        except (InputError, OSError) as error:
            self.skipped[str(error.strerror if isinstance(error, OSError) else error)].append(file)
            return None
        digest = hashlib.sha256(data).hexdigest()[:32]
        key = frame_stem(folder.camera_id, taken, digest[:16]) + file.suffix.lower()
        row = {"camera_id": folder.camera_id, "due_at": utc_now(), "captured_at": taken, "outcome": "ok"}
        return row | {"frame_key": key, "frame_bytes": len(data), "digest": digest}, data

    def _time(self, folder: Folder, file: Path, data: bytes) -> datetime:
        taken = from_name(file.stem) or from_exif(data)
        if taken is None and not self.file_times:
            raise InputError("no time in the name or in EXIF (--file-times uses when the file was last changed)")
        taken = taken or datetime.fromtimestamp(file.stat().st_mtime, UTC)
        if taken.tzinfo is None:
            self.zoneless += 1
            taken = taken.replace(tzinfo=ZoneInfo(self.clock_zone or folder.timezone or "UTC"))
        if not EARLIEST <= taken <= utc_now() + timedelta(days=1):
            raise InputError(f"dated before {EARLIEST.year} or in the future")
        return taken.astimezone(UTC)

    def _waiting(self) -> int:
        with self.study.database.read() as connection:
            return backlog.size(connection, backlog.Priority.ARCHIVE)
