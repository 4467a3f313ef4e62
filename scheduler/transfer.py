"""Copies a whole study: out to a backup, or in from a laptop's data folder. The original stays as it is."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from scheduler.errors import SettingsError
from scheduler.settings import Settings
from scheduler.study import Study
from scheduler.worker import require_own_store
from storage import cameras, captures, facts, transfer, workers
from storage.captures import StoredFrame
from storage.database import Connection
from storage.errors import UnreadableFrame
from storage.frames import FrameStore, open_frames

log = logging.getLogger(__name__)
Advance = Callable[[int], None]
LOCK_FILE = ".backup.lock"


class Copied(NamedTuple):
    cameras: int
    frames: int


def copy_in(folder: Path, target: Study, advance: Advance) -> Copied:
    """The rows go last, all or none, so this can be run again."""
    settings = target.settings.in_folder(folder)
    if not settings.sqlite_file.is_file():
        raise SettingsError(f"{folder} is not a study's data folder: it has no {settings.sqlite_file.name}")
    if settings.database == target.settings.database:
        raise SettingsError("set MASKWATCH_DATABASE_URL and MASKWATCH_FRAMES_URL to where the study should go")
    with target.database.read() as connection:
        transfer.require_empty(connection)
    # Holding the source's write lock keeps it still from the first frame to the last row.
    with Study(settings) as source, source.database.write() as old:
        if workers.alive(old, source.now()):
            raise SettingsError("that study is running: stop `maskwatch run` first")
        copied = _copy_frames(old, source.frames, target.frames, advance)
        with target.database.write(time_limits=False) as new:
            transfer.copy_rows(old, new)
    return copied


def back_up(source: Study, folder: Path, advance: Advance) -> Copied:
    """An earlier backup in that folder gives way only once the new one is whole."""
    settings = source.settings.in_folder(folder)
    if folder.is_file():
        raise SettingsError(f"{folder} is a file: a backup is a folder")
    require_own_store(source)
    with source.database.read() as connection:
        if not cameras.every(connection):
            raise SettingsError(f"the study at {source.database} has no cameras, so there is nothing to back up")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(folder / LOCK_FILE, blocking=False):
            _require_replaceable(source, settings)
            return _replace_backup(source, settings, advance)
    except Timeout:
        raise SettingsError(f"another backup into {folder} is running: this one has changed nothing") from None


def _replace_backup(source: Study, settings: Settings, advance: Advance) -> Copied:
    unfinished = settings.sqlite_file.with_suffix(".unfinished")
    for left in settings.home.glob(f"{unfinished.name}*"):
        left.unlink()
    with Study(settings.model_copy(update={"database_url": f"sqlite:///{unfinished}"})) as copy:
        transfer.copy_to_file(source.database, copy.database)
        with copy.database.write() as rows:
            facts.put(rows, facts.BACKUP_OF, str(source.database))
            copied = _copy_frames(rows, source.frames, open_frames(settings.frames), advance)
    unfinished.replace(settings.sqlite_file)
    return copied


def _require_replaceable(source: Study, settings: Settings) -> None:
    """A backup that is run with the wrong settings, or after a loss, must not take the good one's place."""
    with source.database.read() as connection:
        newest = captures.newest_id(connection)
    if settings.sqlite_file.exists():
        with Study(settings) as earlier, earlier.database.read() as connection:
            if facts.get(connection, facts.BACKUP_OF) != str(source.database):
                raise SettingsError(f"{settings.home} holds a study that is no backup of this one: name a new folder")
            if captures.newest_id(connection) > newest:
                raise SettingsError(f"the backup in {settings.home} has later frames than the study: name a new folder")


def _copy_frames(rows: Connection, source: FrameStore, target: FrameStore, advance: Advance) -> Copied:
    """Those that `rows` names and that the target lacks."""

    def copy(frame: StoredFrame) -> None:
        try:
            if target.size(frame.frame_key) != frame.frame_bytes:
                target.put(frame.frame_key, source.get_original(frame.frame_key))
        except UnreadableFrame as error:
            log.warning("%s; its counts are copied all the same", error)

    count = last = 0
    with ThreadPoolExecutor(8) as pool:
        while frames := captures.stored(rows, last, 2000):
            # In slices, since handing a thread one frame costs more than finding that it is there already.
            list(pool.map(lambda first: [*map(copy, frames[first : first + 25])], range(0, len(frames), 25)))
            advance(len(frames))
            count, last = count + len(frames), frames[-1].id
    return Copied(len(cameras.every(rows)), count)
