"""Notices a folder that is not one camera: one that holds several, or that is a date."""

import filecmp
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import combinations, groupby, zip_longest

from maskwatch.archive.files import ArchiveFile
from maskwatch.archive.templates import generalise
from maskwatch.errors import InputError

FEW_TEMPLATES = 8
MOST_COMPARED = 20

_MONTH_OR_DAY = re.compile(r"(19|20)\d\d[-_.]?(0[1-9]|1[0-2])([-_.]?[0-3]\d)?|[0-3]\d([-_.])[0-3]\d\4(19|20)\d\d")
_DAY = re.compile(r"(?<!\d)(19|20)\d\d([-_.]?)(0[1-9]|1[0-2])\2[0-3]\d")
_LONG_NUMBER = re.compile(r"(?<![A-Za-z\d])\d{3,}")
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
    """One camera's templates follow one another. Two that keep alternating are two cameras, or one and its thumbnails.

    `files` are in order of time.
    """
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
    for one, other in combinations(steady, 2):
        if pair := _rival_files(one, other):
            raise InputError(
                f"{pair[0].path} and {pair[1].path} cover the same hours, so they may not be one camera, {name!r}: "
                f"split them with --pattern {_splitting_pattern(*pair, among_others)!r}, move thumbnails out, "
                "or import this camera alone with --camera NAME"
            )


def _rival_files(one: dict[int, ArchiveFile], other: dict[int, ArchiveFile]) -> tuple[ArchiveFile, ArchiveFile] | None:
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
