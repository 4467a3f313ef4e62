"""The frame store: what a folder and an S3 bucket have in common, and which of them an address names."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from storage.errors import NotDeleted, StorageError, Unavailable, UnreadableFrame

KnownKeys = Callable[[], Sequence[str]]
"""The keys of a few frames that the store should hold. They show whether a fault is one frame's or the store's."""
MOST_FAILED_DELETES = 32  # after these the store is taken to be away, and the remaining keys are not tried


class StoredFile(NamedTuple):
    key: str
    size: int


class FrameStore(ABC):
    """Every method raises `Unavailable` while the store as a whole is away."""

    def __init__(self, known_keys: KnownKeys) -> None:
        self._known_keys = known_keys
        # A study sets this to what turns a key and its stored bytes into the picture to use.
        self.correct: Callable[[str, bytes], bytes] = lambda _key, original: original

    @abstractmethod
    def put(self, key: str, data: bytes) -> None:
        """On return the frame is there, whole."""

    @abstractmethod
    def find(self, stem: str) -> StoredFile | None:
        """The frame whose key is this plus an extension."""

    @abstractmethod
    def size(self, key: str) -> int | None:
        """None where there is no such frame."""

    @abstractmethod
    def _read(self, key: str) -> bytes:
        """Raises `UnreadableFrame` for a missing frame, and `Unavailable` for any other failure."""

    @abstractmethod
    def _remove(self, key: str) -> None:
        """A missing frame is no failure."""

    def get(self, key: str) -> bytes:
        """The frame as it is counted and shown: stretched and turned, if its camera needed that."""
        return self.correct(key, self.get_original(key))

    def get_original(self, key: str) -> bytes:
        """Raises `UnreadableFrame` if the frame is missing, or fails twice while the store serves other frames."""
        try:
            return self._read(key)
        except Unavailable:
            if not self._serves_frames_other_than(key):
                raise
        try:
            return self._read(key)
        except Unavailable as error:
            raise UnreadableFrame(f"{key} cannot be read: {error}") from error

    def delete(self, keys: Sequence[str]) -> None:
        """Raises `NotDeleted` for the frames that stay, after it has deleted the others."""
        failures: dict[str, Unavailable] = {}

        def remove(key: str) -> None:
            if len(failures) >= MOST_FAILED_DELETES:
                failures[key] = Unavailable()
                return
            try:
                self._remove(key)
            except Unavailable as error:
                failures[key] = error

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(remove, keys))
        if failures:
            key, error = next(iter(failures.items()))
            raise NotDeleted(f"{key} cannot be deleted: {error}", set(failures))

    def _serves_frames_other_than(self, key: str) -> bool:
        others = [other for other in self._known_keys() if other != key]
        for other in others:
            with suppress(StorageError):
                self._read(other)
                return True
        # With no other frame to try, a store that can be listed must count as working.
        return not others and self.find(f"{key.partition('/')[0]}/none") is None


def frame_stem(camera_id: int, at: datetime, name: int | str) -> str:
    """A key without its extension. The time keeps a restored database's ids from overwriting later frames."""
    return f"{camera_id}/{at:%Y-%m-%d}/{name}_{int(at.timestamp())}"


def open_frames(url: str, known_keys: KnownKeys = tuple) -> FrameStore:
    # Each kind is imported here because it imports this module, and because a laptop study never loads boto3.
    if url.lower().startswith("s3://"):
        from storage.s3 import S3Store

        return S3Store(url, known_keys)
    from storage.folder import FolderStore

    folder = url.removeprefix("file://")
    if re.match(r"\w\w+:", folder):  # one letter is a drive
        raise StorageError(
            "the frames URL must be a folder or s3://bucket/prefix; an S3 server goes in AWS_ENDPOINT_URL"
        )
    return FolderStore(Path(folder).expanduser().absolute(), known_keys)
