"""Reads what an archive holds: its cameras, and their files in order of time. Nothing is stored."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from maskwatch.archive import mixing
from maskwatch.archive.dating import Dater
from maskwatch.archive.files import Archive, ArchiveFile, walk
from maskwatch.archive.patterns import Match, Pattern
from maskwatch.archive.timestamps import wall_clock
from maskwatch.cameras.validation import parse_name
from maskwatch.errors import InputError

_AMOS_NAME, _AMOS_CAMERA, _AMOS_MONTH = re.compile(r"\d{8}_\d{6}"), re.compile(r"\d+"), re.compile(r"\d{4}\.\d\d")


def read_archive(
    root: Path, camera: str | None = None, patterns: Sequence[str] = (), dater: Dater | None = None
) -> Archive:
    """Each folder in `root` is a camera, and so is `root` for the pictures directly in it.

    With `camera` all of it is that one camera, and a pattern's {camera} names a file's camera in place of its folder.
    """
    if not root.is_dir():
        raise InputError(
            f"{root} is not a folder" + (": give the archive's folder, unpacked" if root.is_file() else "")
        )
    if camera and any("{camera}" in pattern for pattern in patterns):
        raise InputError("give either --camera or a pattern with {camera}")
    archive, dater, compiled = Archive(), dater or Dater(), [Pattern(pattern) for pattern in patterns]
    undated = defaultdict[str, list[ArchiveFile]](list)
    guessed = set()  # the cameras that are known only from their folder's name
    name_of, root_name = cache(_camera_name), root.resolve().name
    for file in walk(root, archive, one_camera=bool(camera)):
        if not (match := _first_match(compiled, file)):
            archive.skipped["the path fits no --pattern"].append(file.path)
            continue
        name = name_of(camera or match.camera or file.folder.top[:-1] or root_name)
        if not (camera or match.camera):
            guessed.add(name)
        archive.cameras[name].append(file)
        if match.timestamp:
            dater.date_by_pattern(file, match.timestamp, archive.skipped)
        else:
            undated[name].append(file)
    _require_pictures(root, archive, patterns)
    mixing.refuse_dates(sorted(guessed))
    for name, files in list(archive.cameras.items()):
        dater.date(undated.pop(name, []), archive.skipped)
        if name in guessed:
            mixing.refuse_year(name, files)
        files[:] = _in_order(files, archive)
        if name in guessed:
            mixing.refuse_several_cameras(name, files, among_others=len(guessed) > 1)
    archive.cameras = {name: files for name, files in archive.cameras.items() if files}
    return archive


def amos_file(archive: Archive) -> Path | None:
    """A file that is named and filed as in the AMOS collection, whose times are never the camera's own."""
    for name, files in archive.cameras.items():
        is_numbered = _AMOS_CAMERA.fullmatch(name)
        for file in files:
            if _AMOS_NAME.fullmatch(file.name.rpartition(".")[0]) and (
                is_numbered or _AMOS_MONTH.search(file.folder.inner)
            ):
                return file.path
    return None


def _first_match(patterns: Sequence[Pattern], file: ArchiveFile) -> Match | None:
    if not patterns:
        return Match("", None)
    path = file.folder.top + file.folder.inner + file.name
    return next((match for pattern in patterns if (match := pattern.match(path))), None)


def _require_pictures(root: Path, archive: Archive, patterns: Sequence[str]) -> None:
    if not archive.cameras and patterns and archive.skipped:
        example = next(iter(archive.skipped.values()))[0].relative_to(root).as_posix()
        raise InputError(f"no picture in {root} fits --pattern {patterns[0]!r}: the paths there are like {example}")
    if not (archive.cameras or archive.skipped):
        only = f", only {archive.other_endings}" if archive.others else ""
        raise InputError(
            f"{root} holds no pictures{only}: it should have a folder of JPEG or PNG files for each camera"
        )


def _in_order(files: Sequence[ArchiveFile], archive: Archive) -> list[ArchiveFile]:
    """The files that have a time, without second formats of one picture."""
    dated = [(wall_clock(file.taken), file.folder.top + file.inner_stem, file) for file in files if file.taken]
    dated.sort(key=lambda item: item[:2])
    kept = []
    for at, (time, stem, file) in enumerate(dated):
        if at and dated[at - 1][:2] == (time, stem):
            archive.skipped["the same picture is there in another format"].append(file.path)
        else:
            kept.append(file)
    return kept


def _camera_name(name: str) -> str:
    try:
        return parse_name(name)
    except InputError as error:
        raise InputError(f"{name!a} cannot name a camera: {error}") from None
