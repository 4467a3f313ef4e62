"""The frame store: a private folder, or S3."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Protocol

from storage.errors import MissingFrame, StorageError, Unavailable


class FrameStore(Protocol):
    def put(self, key: str, data: bytes) -> None:
        """On return the frame is there, whole."""

    def get(self, key: str) -> bytes: ...

    def find(self, stem: str) -> tuple[str, int] | None:
        """The key and size of the frame whose key is this plus an extension."""

    def size(self, key: str) -> int | None:
        """None where there is no such frame."""

    def delete(self, keys: Sequence[str]) -> None: ...


def frame_stem(camera_id: int, at: datetime, name: int | str) -> str:
    """A key without its extension. The time keeps a restored database's ids from overwriting later frames."""
    return f"{camera_id}/{at:%Y-%m-%d}/{name}_{int(at.timestamp())}"


def open_frames(url: str) -> FrameStore:
    if url.lower().startswith("s3://"):
        from storage.s3 import S3Store

        return S3Store(url)
    folder = url.removeprefix("file://")
    if re.match(r"\w\w+:", folder):  # one letter is a drive
        raise StorageError(
            "the frames URL must be a folder or s3://bucket/prefix; an S3 server goes in AWS_ENDPOINT_URL"
        )
    return FolderStore(Path(folder).expanduser().absolute())


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def __str__(self) -> str:
        return str(self.root)

    def put(self, key: str, data: bytes) -> None:
        path = self.root / key
        with self._explained():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(dir=path.parent, prefix=".")
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(handle)
                Path(name).replace(path)
            finally:
                Path(name).unlink(missing_ok=True)

    def get(self, key: str) -> bytes:
        with self._explained():
            try:
                return (self.root / key).read_bytes()
            except FileNotFoundError:
                # Without its folder, the store is more likely unmounted than the frame lost.
                if not self.root.is_dir():
                    raise
                raise MissingFrame(f"{key} is not in {self}") from None

    def find(self, stem: str) -> tuple[str, int] | None:
        with self._explained():
            for path in self.root.glob(f"{stem}.*"):
                return stem + path.suffix, path.stat().st_size
        return None

    def size(self, key: str) -> int | None:
        with self._explained(), suppress(FileNotFoundError):
            return (self.root / key).stat().st_size
        return None

    def delete(self, keys: Sequence[str]) -> None:
        with self._explained():
            for key in keys:
                (self.root / key).unlink(missing_ok=True)
        for day in {(self.root / key).parent for key in keys}:
            with suppress(OSError):
                day.rmdir()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"cannot use the frame folder {self}: {error.strerror}") from error
