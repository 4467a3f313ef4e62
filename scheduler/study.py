"""A study: one database and one frame store."""

from functools import cached_property
from typing import Self

from scheduler.settings import Settings, load_settings
from storage.database import Database
from storage.frames import FrameStore, open_frames
from storage.migrations import ensure_schema


class Study:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.database = Database(self.settings.database)
        try:
            ensure_schema(self.database)
        except BaseException:
            self.database.close()
            raise

    @cached_property
    def frames(self) -> FrameStore:
        return open_frames(self.settings.frames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
