"""Notices a folder that is not one camera: one that holds several, or that is a date."""

import filecmp
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import combinations, groupby, starmap, zip_longest

from inference.pictures import MAX_BYTES, Unreadable, decode
from maskwatch.archive.evidence import sample_indexes
from maskwatch.archive.files import ArchiveFile
from maskwatch.archive.templates import generalise
from maskwatch.errors import InputError
from scheduler.views.changes import show_different_views
from scheduler.views.fingerprints import grey_of
from scheduler.views.scenes import scene_of

FEW_TEMPLATES = 8
MOST_COMPARED = 20
Pair = tuple[ArchiveFile, ArchiveFile]

_MONTH_OR_DAY = re.compile(r"(19|20)\d\d[-_.]?(0[1-9]|1[0-2])([-_.]?[0-3]\d)?|[0-3]\d([-_.])[0-3]\d\4(19|20)\d\d")
_DAY = re.compile(r"(?<!\d)(19|20)\d\d([-_.]?)(0[1-9]|1[0-2])\2[0-3]\d")
_LONG_NUMBER = re.compile(r"(?<![A-Za-z\d])\d{3,}")
_MOTION_EVENT = re.compile(r"^\d+(?=-+%Y.*%S-(?:\*|\d\d|snapshot)$)")  # motion numbers its events
_PIECES = re.compile(r"(/|%[a-zA-Z](?:[^/]*%[a-zA-Z])?)")


def refuse_dates(names: Iterable[str]) -> None:
    """Raise if a camera's folder is named like a date, or two differ by their dates alone."""
    undated: dict[str, str] = {}
    for name in names:
        if _MONTH_OR_DAY.fullmatch(name) or undated.setdefault(_DAY.sub("", name) + str(len(name)), name) != name:
            raise _date_error(name)


def refuse_year(name: str, files: Sequence[ArchiveFile]) -> None:
    """A camera may be numbered 2020, so a folder counts as a year only if its files or its folders bear that out."""
    first = files[0]
    has_months_and_days = re.fullmatch(r"(19|20)\d\d/[01]\d/[0-3]\d/.*", f"{name}/{first.folder.inner}")
    if has_months_and_days or (first.taken and name == str(first.taken.year)):
        raise _date_error(name)


def refuse_several_cameras(name: str, files: Sequence[ArchiveFile], *, among_others: bool) -> None:
    """`files` are in order of time."""
    if pair := _alternating_files(files):
        sign, remedy = "cover the same hours", "move thumbnails out, or import this camera alone with --camera NAME"
    elif found := _successive_cameras(files):
        (pair, sign), remedy = found, _one_camera_remedy(found[0][0])
    else:
        return
    raise InputError(
        f"{pair[0].path} and {pair[1].path} {sign}, so they may not be one camera, {name!r}: "
        f"split them with --pattern {_splitting_pattern(*pair, among_others)!r}, {remedy}"
    )


def _one_camera_remedy(file: ArchiveFile) -> str:
    return "or keep them together with " + ("--pattern '{camera}/**'" if file.folder.top else "--camera NAME")


def _alternating_files(files: Sequence[ArchiveFile]) -> Pair | None:
    """One camera's templates follow one another. Two that keep alternating are two cameras, or one and thumbnails."""
    runs = Counter(template for template, _ in groupby(file.template for file in files))
    hours = defaultdict[str, dict[int, ArchiveFile]](dict)  # for each recurring template, its first file in each hour
    all_hours = sorted({_hour(file.taken) for file in files if file.taken}) if len(runs) > 1 else []
    for file in files if len(runs) > 1 else ():
        if file.taken and runs[file.template] > 1:
            hours[file.template].setdefault(_hour(file.taken), file)

    def is_steady(own: dict[int, ArchiveFile]) -> bool:
        """Counters and fractions of a second recur too, but each of their many values only now and then."""
        span = bisect_right(all_hours, max(own)) - bisect_left(all_hours, min(own))
        return len(runs) <= FEW_TEMPLATES or (4 * len(own) >= span and (span > 1 or len(all_hours) == 1))

    steady = sorted(filter(is_steady, hours.values()), key=len, reverse=True)[:MOST_COMPARED]
    return next(filter(None, starmap(_rival_files, combinations(steady, 2))), None)


def _successive_cameras(files: Sequence[ArchiveFile]) -> tuple[Pair, str] | None:
    """Finds cameras that share a folder and never overlap in time. Returns a file of each, and what gave them away.

    A recorder names all its cameras' files in one way, so another name in the same form is another camera. A new form
    or a new folder may be the same camera, and there the pictures decide.
    """
    by_template = defaultdict[str, list[ArchiveFile]](list)
    for file in files:
        by_template[file.template].append(file)
    # A template with one file holds a counter or a fraction of a second, and so do many templates side by side.
    series = sorted((own for own in by_template.values() if len(own) > 1), key=len, reverse=True)[:MOST_COMPARED]
    for ones, others in combinations(series, 2) if len(by_template) <= FEW_TEMPLATES else ():
        one, other = ones[0], others[0]
        if one.time_from == other.time_from and _name_in(one) != _name_in(other) and not _share_a_time(ones, others):
            return (one, other), "are named differently"
    scenes = [_scenes_of(own) for own in series] if len(series) > 1 else []
    for own, own_scenes in zip(series[1:], scenes[1:], strict=True):
        if show_different_views(scenes[0], own_scenes):
            return (series[0][0], own[0]), "show different places"
    return None


def _share_a_time(ones: Sequence[ArchiveFile], others: Sequence[ArchiveFile]) -> bool:
    """True of files and their copies, which are named like `1604318400 (1).jpg`."""
    return not {file.taken for file in ones}.isdisjoint(file.taken for file in others)


def _name_in(file: ArchiveFile) -> list[str]:
    """The words and numbers in the file's name, apart from its time."""
    return re.findall(r"[^\W_]+", _MOTION_EVENT.sub("", file.template.rpartition("/")[2]).lower())


def _scenes_of(files: Sequence[ArchiveFile]) -> list[bytes]:
    scenes = []
    for path in (files[at].path for at in sample_indexes(len(files))):
        with suppress(OSError):  # The import reports the files that cannot be read.
            if path.stat().st_size <= MAX_BYTES and not isinstance(pixels := decode(path.read_bytes()), Unreadable):
                scenes.append(scene_of(grey_of(pixels)))
    return list(filter(None, scenes))


def _rival_files(one: dict[int, ArchiveFile], other: dict[int, ArchiveFile]) -> Pair | None:
    shared = one.keys() & other.keys()
    if 2 * len(shared) > min(len(one), len(other)):
        pair = one[min(shared)], other[min(shared)]
        # A folder of copies does no harm, since equal files are one frame.
        return None if filecmp.cmp(pair[0].path, pair[1].path, shallow=False) else pair
    # Folders may take turns, as those for days and nights do, but one camera's files do not change their name so.
    pair = one[min(one)], other[min(other)]
    names = {_LONG_NUMBER.sub("", file.template.rpartition("/")[2]) for file in pair}
    return pair if len(names) > 1 and min(one) < max(other) and min(other) < max(one) else None


def _splitting_pattern(one: ArchiveFile, other: ArchiveFile, keep_top: bool) -> str:
    """Puts {camera} where the two templates differ. `keep_top` keeps apart the cameras of different top folders."""
    pieces = []
    for at, (own, theirs) in enumerate(zip_longest(*(_PIECES.split(f.template) for f in (one, other)), fillvalue="")):
        is_camera = own != theirs or (at == 0 and keep_top and one.folder.top)
        pieces.append(own if at % 2 else generalise(own, "{camera}" if is_camera else "*"))
    return "".join(pieces)


def _hour(time: datetime) -> int:
    return time.toordinal() * 24 + time.hour


def _date_error(name: str) -> InputError:
    return InputError(
        f"{name} looks like a date, not a camera: if the whole archive is one camera, add --camera NAME; "
        "otherwise show where the camera is, as in --pattern '*/{camera}/**'"
    )
