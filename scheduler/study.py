"""A study: one database and one frame store."""

from datetime import datetime
from functools import cached_property
from typing import Self

from scheduler.settings import Settings, load_settings
from storage import captures, migrations
from storage.database import Database
from storage.frames import FrameStore, open_frames


class Study:
    def __init__(self, settings: Settings | None = None, *, migrate: bool = False) -> None:
        """With `migrate`, an earlier version's PostgreSQL database is upgraded, where otherwise it is refused."""
        self.settings = settings or load_settings()
        self.database = Database(self.settings.database)
        try:
            if migrate:
                migrations.migrate(self.database)
            if migrate or migrations.ensure_schema(self.database):
                from scheduler.upgrade import finish_upgrade  # it loads OpenCV, which most commands do without

                finish_upgrade(self)
        except BaseException:
            self.database.close()
            raise

    @cached_property
    def frames(self) -> FrameStore:
        from scheduler.frame_geometry import correct_frame  # it loads Pillow, which most commands do without

        store = open_frames(self.settings.frames, self._known_keys)
        store.correct = correct_frame
        return store

    def now(self) -> datetime:
        """The database's time. Schedules, leases and heartbeats use it, so a worker's own clock does not matter."""
        return self.database.now()

    def _known_keys(self) -> list[str]:
        with self.database.read() as connection:
            return captures.newest_and_oldest_keys(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
