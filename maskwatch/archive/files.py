"""The picture files under an archive's folder."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from inference.formats import SUFFIXES

EXIF, FILE_TIME = "EXIF", "file time"
# Hidden files, and what macOS, Synology and Windows leave behind, which includes thumbnails and deleted pictures.
_SYSTEM_FILES = re.compile(r"\.|(__MACOSX|@eaDir|#recycle|\$RECYCLE\.BIN|Thumbs\.db|desktop\.ini)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Folder:
    """A folder's path in three parts. `top` and `inner` end in a slash unless they are empty."""

    root: Path
    top: str  # the archive's folder for one camera
    inner: str  # the rest


@dataclass(slots=True)
class ArchiveFile:
    """A picture file. A million of these may be held, so they share their folder and keep no `Path`."""

    folder: Folder
    name: str
    taken: datetime | None = None  # naive where the path or EXIF names no zone
    time_from: str = ""  # EXIF, FILE_TIME, or the strftime fields of the path
    template: str = ""  # its path with strftime fields in place of the time; one camera's files mostly share one

    @property
    def path(self) -> Path:
        return self.folder.root / (self.folder.top + self.folder.inner + self.name)

    @property
    def inner_stem(self) -> str:
        """Its path within the camera's folder, without the ending."""
        return self.folder.inner + self.name.rpartition(".")[0]

    @property
    def label(self) -> str:
        """What the database knows the file by. File names need not be valid text."""
        return (self.folder.inner + self.name).encode(errors="replace").decode()


@dataclass
class Archive:
    cameras: dict[str, list[ArchiveFile]] = field(default_factory=lambda: defaultdict(list))  # each in order of time
    others: Counter[str] = field(default_factory=Counter)  # the files that are no pictures, by ending
    skipped: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by reason

    @property
    def size(self) -> int:
        return sum(map(len, self.cameras.values()))

    @property
    def other_endings(self) -> str:
        return ", ".join(f"{count:,} {ending}" for ending, count in self.others.most_common(5))


def walk(root: Path, archive: Archive, *, one_camera: bool) -> Iterator[ArchiveFile]:
    """Each picture once, in order of path. Other files and unreadable folders are noted in `archive`."""

    def unreadable(error: OSError) -> None:
        archive.skipped[str(error.strerror)].append(Path(error.filename))

    seen = set()
    # Links are followed, since archives span disks.
    for path, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(path)) in seen:
            folders.clear()
            continue
        seen.add(real)
        kept = (name for name in folders if not _SYSTEM_FILES.match(name))
        folders[:] = sorted(kept, key=lambda name: (Path(path, name).is_symlink(), name))
        parts = [f"{part}/" for part in Path(path).relative_to(root).parts]
        depth = 0 if one_camera else 1
        folder = Folder(root, "".join(parts[:depth]), "".join(parts[depth:]))
        for name in sorted(name for name in names if not _SYSTEM_FILES.match(name)):
            _, dot, ending = name.rpartition(".")
            if (suffix := dot + ending.lower() if dot else "with no ending") in SUFFIXES:
                yield ArchiveFile(folder, name)
            else:
                archive.others[suffix] += 1
