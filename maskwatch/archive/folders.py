"""What an archive holds: its cameras' files, and whether its layout can be trusted."""

import filecmp
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from inference.formats import SUFFIXES
from maskwatch.archive.times import from_name
from maskwatch.cameras.validation import parse_name
from maskwatch.errors import InputError

# Hidden files, and what macOS, Synology and Windows leave behind, thumbnails and deleted pictures among it.
_LITTER = re.compile(r"\.|(__MACOSX|@eaDir|#recycle|\$RECYCLE\.BIN|Thumbs\.db|desktop\.ini)$", re.IGNORECASE)
_MONTH_OR_DAY = re.compile(r"(19|20)\d\d[-_.]?(0[1-9]|1[0-2])([-_.]?[0-3]\d)?")
_AMOS_NAME, _AMOS_CAMERA, _AMOS_MONTH = re.compile(r"\d{8}_\d{6}"), re.compile(r"\d+"), re.compile(r"\d{4}\.\d\d")
_SHARED_HOURS = 3


class Shot(NamedTuple):
    """A picture file. A million of these are held, so they are text and not `Path`s."""

    folder: str
    inner: str  # the folder's path within the camera's, ending in a slash unless empty
    name: str
    taken: datetime | None  # as its name says

    @property
    def path(self) -> Path:
        return Path(self.folder, self.name)

    @property
    def label(self) -> str:
        """What the database knows the file by. Names need not be valid text."""
        return (self.inner + self.name).encode(errors="replace").decode()


@dataclass
class Archive:
    cameras: dict[str, list[Shot]] = field(default_factory=lambda: defaultdict(list))  # each in order of time
    others: Counter[str] = field(default_factory=Counter)  # the files that are no pictures, by ending
    skipped: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by reason


def read_archive(root: Path, camera: str | None = None) -> Archive:
    """Each folder in `root` is a camera, and so is `root` for the pictures directly in it; or all is one `camera`."""
    if not root.is_dir():
        raise InputError(
            f"{root} is not a folder" + (": give the archive's folder, unpacked" if root.is_file() else "")
        )
    archive = Archive()
    for folder, names in _walk(root, archive):
        parts = Path(folder).relative_to(root).parts
        own, inner = (camera, parts) if camera else (parts[0] if parts else root.resolve().name, parts[1:])
        if shots := list(_shots(folder, "".join(f"{part}/" for part in inner), names, archive)):
            archive.cameras[_camera_name(own, folder)] += shots
    if not (archive.cameras or archive.skipped):
        only = f", only {endings(archive.others)}" if archive.others else ""
        raise InputError(
            f"{root} holds no pictures{only}: it should have a folder of JPEG or PNG files for each camera"
        )
    for name, shots in archive.cameras.items():
        shots.sort(key=lambda shot: (shot.taken is None, shot.taken and shot.taken.replace(tzinfo=None)))
        if not camera:
            _refuse_a_date(root, name, shots)
            _refuse_several_cameras(name, shots)
    return archive


def endings(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {ending}" for ending, count in counts.most_common(5))


def amos_file(archive: Archive) -> Path | None:
    """A file that is named and filed as in the AMOS collection, whose times are never the camera's own."""
    for name, shots in archive.cameras.items():
        for shot in shots:
            filed = _AMOS_CAMERA.fullmatch(name) or _AMOS_MONTH.search(shot.inner)
            if filed and _AMOS_NAME.fullmatch(shot.name.rpartition(".")[0]):
                return shot.path
    return None


def _walk(root: Path, archive: Archive) -> Iterator[tuple[str, list[str]]]:
    """Each folder once, with its files' names. Links are followed, since archives span disks."""

    def unreadable(error: OSError) -> None:
        archive.skipped[str(error.strerror)].append(Path(error.filename))

    seen = set()
    for folder, inner, names in os.walk(root, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            inner.clear()
            continue
        seen.add(real)
        kept = (name for name in inner if not _LITTER.match(name))
        inner[:] = sorted(kept, key=lambda name: (Path(folder, name).is_symlink(), name))
        yield folder, sorted(name for name in names if not _LITTER.match(name))


def _shots(folder: str, inner: str, names: Sequence[str], archive: Archive) -> Iterator[Shot]:
    stems = set()
    for name in names:
        stem, dot, ending = name.rpartition(".")
        if (suffix := dot + ending.lower() if dot else "with no ending") not in SUFFIXES:
            archive.others[suffix] += 1
            continue
        try:
            taken = from_name(stem)
            if taken and stem in stems:
                raise InputError("the same picture is there in another format")
        except InputError as error:
            archive.skipped[str(error)].append(Path(folder, name))
        else:
            stems.add(stem)
            yield Shot(folder, inner, name, taken)


def _camera_name(name: str, folder: str) -> str:
    try:
        return parse_name(name)
    except InputError as error:
        raise InputError(f"{folder!a} cannot name a camera: {error}") from None


def _refuse_a_date(root: Path, name: str, shots: Sequence[Shot]) -> None:
    if _MONTH_OR_DAY.fullmatch(name) or (shots[0].taken and name == str(shots[0].taken.year)):
        raise InputError(f"{name} looks like a date, not a camera: if all of {root} is one camera, add --camera NAME")


def _refuse_several_cameras(name: str, shots: Sequence[Shot]) -> None:
    """Inner folders of one camera take turns. Those that cover the same hours are other cameras, or thumbnails."""
    first_in: dict[datetime, Shot] = {}
    hours, shared = defaultdict[str, set[datetime]](set), Counter[tuple[str, str]]()
    examples = {}
    for shot in shots if len({shot.inner for shot in shots}) > 1 else ():
        if not shot.taken or (hour := shot.taken.replace(minute=0, second=0, microsecond=0)) in hours[shot.folder]:
            continue
        hours[shot.folder].add(hour)
        if (first := first_in.setdefault(hour, shot)) is not shot:
            shared[first.folder, shot.folder] += 1
            examples[first.folder, shot.folder] = first.path, shot.path
    for (one, other), count in shared.items():
        both = count + shared[other, one]
        overlap = both >= _SHARED_HOURS and 2 * both > min(len(hours[one]), len(hours[other]))
        if overlap and not filecmp.cmp(*examples[one, other], shallow=False):
            raise InputError(
                f"{one} and {other} cover the same hours, so they may not be one camera, {name!r}: import the folder "
                "that holds the cameras, move thumbnails out, or import this camera alone with --camera NAME"
            )
