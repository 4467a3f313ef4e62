"""Frames in a private folder."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from storage.errors import Unavailable, UnreadableFrame
from storage.frames import FrameStore, KnownKeys, StoredFile


class FolderStore(FrameStore):
    def __init__(self, root: Path, known_keys: KnownKeys = tuple) -> None:
        super().__init__(known_keys)
        self.root = root

    def __str__(self) -> str:
        return str(self.root)

    def put(self, key: str, data: bytes) -> None:
        path = self.root / key
        with self._explained():
            self._require_mounted()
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

    def find(self, stem: str) -> StoredFile | None:
        with self._explained():
            for path in self.root.glob(f"{stem}.*"):
                return StoredFile(path.relative_to(self.root).as_posix(), path.lstat().st_size)
            self._require_mounted()
        return None

    def size(self, key: str) -> int | None:
        with self._explained(), suppress(FileNotFoundError):
            return (self.root / key).lstat().st_size
        return None

    def delete(self, keys: Sequence[str]) -> None:
        with self._explained():
            self._require_mounted()
        super().delete(keys)
        for day in {(self.root / key).parent for key in keys}:
            with suppress(OSError):
                day.rmdir()

    def _read(self, key: str) -> bytes:
        with self._explained():
            try:
                return (self.root / key).read_bytes()
            except FileNotFoundError:
                self._require_mounted()
                raise UnreadableFrame(f"{key} is not in {self}") from None

    def _remove(self, key: str) -> None:
        with self._explained():
            (self.root / key).unlink(missing_ok=True)

    def _require_mounted(self) -> None:
        """A camera's folder is never removed, so a store that has held frames and shows none is not the real one."""
        with suppress(FileNotFoundError), os.scandir(self.root) as entries:
            if any(entry.name.isdigit() for entry in entries):
                return
        if self._known_keys():
            raise Unavailable(
                f"the frame folder {self} holds none of the study's frames: mount its disk, "
                f"or if they are gone for good, make the folder {self.root / '0'}"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"cannot use the frame folder {self}: {error.strerror}") from error
