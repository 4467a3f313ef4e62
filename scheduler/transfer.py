"""Moves a laptop study to the distributed stack. The laptop's copy stays as it is."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scheduler.errors import SettingsError
from scheduler.study import Study
from scheduler.timing import utc_now
from storage import cameras, captures, transfer, workers
from storage.database import Record
from storage.errors import MissingFrame

log = logging.getLogger(__name__)


def laptop_study(home: Path, target: Study) -> Study:
    settings = target.settings.model_copy(update={"home": home.absolute(), "database_url": None, "frames_url": None})
    if not settings.sqlite_file.is_file():
        raise SettingsError(f"{home} is not a study's data folder: it has no {settings.sqlite_file.name}")
    if settings.database == target.settings.database:
        raise SettingsError("set MASKWATCH_DATABASE_URL and MASKWATCH_FRAMES_URL to where the study should go")
    return Study(settings)


def copy_study(source: Study, target: Study, advance: Callable[[int], None]) -> tuple[int, int]:
    """Returns how many cameras and frames it has. The rows go last, all or none, so this can be run again."""

    def copy(frame: Record) -> None:
        try:
            if target.frames.find(frame.frame_key.rpartition(".")[0]) != (frame.frame_key, frame.frame_bytes):
                target.frames.put(frame.frame_key, source.frames.get(frame.frame_key))
        except MissingFrame as error:
            log.warning("%s; its counts are copied all the same", error)

    with target.database.read() as connection:
        transfer.require_empty(connection)
    with source.database.read() as connection:
        if workers.alive(connection, utc_now()):
            raise SettingsError("that study is running: stop `maskwatch run` first")
    # Holding the source's write lock keeps it still from the first frame to the last row.
    with source.database.write() as old, ThreadPoolExecutor(8) as pool:
        count = last = 0
        while frames := captures.stored(old, last, 200):
            advance(len(list(pool.map(copy, frames))))
            count, last = count + len(frames), frames[-1].id
        with target.database.write() as new:
            transfer.copy_rows(old, new)
        return len(cameras.every(old)), count
