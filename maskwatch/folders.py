"""Writes a folder of files completely or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from maskwatch.errors import InputError


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yields a place to write, whose contents appear in `folder` on success. Only its owner can read a new one."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder, and may hold earlier work: give a new one")
    made = not folder.exists()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=folder, prefix=".unfinished-") as scratch:
            yield Path(scratch)
            for entry in list(Path(scratch).iterdir()):
                entry.rename(folder / entry.name)
    finally:
        if made and not any(folder.iterdir()):
            folder.rmdir()
