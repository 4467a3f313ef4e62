"""The ways in which recorders write a time into a path. A path may fit several, and `dating` chooses among them.

The patterns here are matched against a path's shape, in which every digit is 0. An archive has few shapes, so the
matching is done once for each and not once for each file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from maskwatch.archive.timestamps import MONTHS, Timestamp


class Trust(Enum):
    FULL = auto()  # read unless other evidence contradicts it
    PLAUSIBLE = auto()  # read only if other evidence confirms it, and otherwise a reason to doubt its rivals
    RARE = auto()  # as PLAUSIBLE, but it fits so many other names by chance that it must fit several days' files


@dataclass(frozen=True)
class Format:
    name: str  # the same in all the shapes of one recorder's paths
    trust: Trust
    in_folders: bool = False  # whether the date is read from the folders


_ZEROS = str.maketrans("123456789", "0" * 9)
_TWO = r"(?:00|(?<!0)0(?!0))"  # two digits, or one between separators
_MONTH = rf"(?:(?P<m>{_TWO})|(?P<b>(?<![a-z])(?:{'|'.join(MONTHS)})[a-z]*))"
_DAY, _FIRST_GAP, _SECOND_GAP = rf"(?P<d>{_TWO})", r"(?P<gap>[-_. /]?)", r"(?:(?P=gap)|/|, )"
_HOUR_MINUTE = rf"(?P<H>{_TWO})(?P<colon>[-_.:h ]?)(?P<M>{_TWO})"
_SECOND = (
    rf"(?:(?P=colon)|m)(?P<S>{_TWO})"
    r"(?:(?:[.,]|[-_](?=0+[ _-]?(?:Z|UTC|GMT)))(?P<f>0{1,9})|(?P<f2>000|000000|(?<=0{12})00))?s?"
)
_HALF_AND_ZONE = (
    r"(?!0)(?:[\s_-]?(?P<p>[AP]M)(?![a-z]))?"
    r"(?:[ _-]?(?P<z>(?:UTC|GMT)[ _]?[-+]00?(?::?00)?(?!0)|(?:Z|UTC|GMT)(?![a-z0]))"
    r"|[ _]?(?P<z2>\+00(?:[:_-]?00)?|-00[:_-]?00|(?<=:00)-00$)(?!0))?"
)
_JOIN = r"(?:[ _T@.,-]{1,3}| at |(?<=000000))"
_CLOCK, _FULL_CLOCK = f"{_HOUR_MINUTE}(?:{_SECOND})?{_HALF_AND_ZONE}", _HOUR_MINUTE + _SECOND + _HALF_AND_ZONE


def _dates(year: str) -> dict[str, str]:
    orders = {"ymd": (year, _MONTH, _DAY), "dmy": (_DAY, _MONTH, year), "mdy": (_MONTH, _DAY, year)}
    return {order: f"(?<!0){a}{_FIRST_GAP}{b}{_SECOND_GAP}{c}" for order, (a, b, c) in orders.items()}


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_AXIS_SHAPE = r"(?<=[a-z])00-00-00_00-00-00-00(?!0)"
_DATES = _dates("(?P<Y>0000)")
_IN_NAMES = [
    (Format(name, trust), _compile(pattern))
    for name, trust, pattern in (
        *((order, Trust.FULL, date + _JOIN + _CLOCK) for order, date in _DATES.items()),
        # Seconds since 1970, alone or after a word: inside a longer run of letters and digits they are part of a hash.
        (
            "epoch",
            Trust.FULL,
            r"(?<![a-z0])(?:[a-z]{3,})?(?P<s>0{10}|0{9}(?=[.0]*$))"
            r"(?:\.(?P<f>0+)(?![.0])|(?P<f2>000|0{6}|0{9}))?(?![a-z0])",
        ),
        # Axis appends this to the name that the user chose. The last two digits are hundredths of a second.
        ("axis", Trust.FULL, r"(?<=[a-z])(?P<y>00)-(?P<m>00)-(?P<d>00)_(?P<H>00)-(?P<M>00)-(?P<S>00)-(?P<f>00)(?!0)"),
        *(
            (f"short {order}", Trust.PLAUSIBLE, rf"(?<!0000[-_. ])(?!{_AXIS_SHAPE}){date}{_JOIN}{_FULL_CLOCK}")
            for order, date in _dates("(?P<y>00)").items()
        ),
        # The Raspberry Pi's camera tools write ten digits with no year, which also pass for epoch seconds.
        ("no year", Trust.PLAUSIBLE, r"(?<!0)(?P<m>00)(?P<d>00)(?P<H>00)(?P<M>00)(?P<S>00)(?!0)"),
        ("no seconds", Trust.RARE, r"(?<!0)(?P<y>00)(?P<m>00)(?P<d>00)(?P<H>00)(?P<M>00)(?!0)"),
    )
]
_FOLDER_DATES = {order: _compile(rf"{date}(?!0)(?=.*/)") for order, date in _DATES.items()}
_CLOCKS_AFTER_A_FOLDER_DATE = [
    # These look ahead, so that every place where a clock could start is found.
    _compile(rf"(?<!0)(?={_FULL_CLOCK})"),
    # Dahua has a folder for each hour, or for each minute.
    _compile(r"/(?P<H>00)/(?P<M>00)[/.-](?P<S>00)(?![./-]?0)"),
    # Four digits after IMG_ or a letter are a photo camera's counter.
    _compile(rf"(?<![0a-z])(?<!IMG_|DSC_)(?<!0[-_.:])(?<!/00/)(?P<H>00)[-_.:h]?(?P<M>00)(?![-.:x]00){_HALF_AND_ZONE}"),
    _compile(r"/(?P<H>00)/(?P<M>00)$(?<!/00/00/00)"),
]


def timestamps_in(path: str) -> tuple[tuple[Format, ...], tuple[Timestamp, ...]]:
    """The formats that a path without its ending has the shape of, and where the fields of each lie."""
    return _timestamps_in_shape(path.translate(_ZEROS))


@lru_cache(4096)
def _timestamps_in_shape(shape: str) -> tuple[tuple[Format, ...], tuple[Timestamp, ...]]:
    found = list(_in_name(shape))
    if not any(form.trust is Trust.FULL for form, _ in found):
        found += _in_folders(shape)
    return tuple(form for form, _ in found), tuple(Timestamp(fields) for _, fields in found)


def _in_name(shape: str) -> Iterator[tuple[Format, dict[str, slice]]]:
    start = shape.rfind("/") + 1
    for form, pattern in _IN_NAMES:
        for match in pattern.finditer(shape[start:]):
            fields = _fields(match, start)
            # Digits after a hyphen may be a counter. They are also tried as an offset if the name follows ISO 8601.
            if offset := match.groupdict().get("z2"):
                without = {letter: place for letter, place in fields.items() if letter != "z"}
                yield form, without
                if not (offset[0] == "+" or ":" in offset or re.search("0T0| -0", match[0])):
                    continue
            yield form, fields


def _in_folders(shape: str) -> Iterator[tuple[Format, dict[str, slice]]]:
    for order, dates in _FOLDER_DATES.items():
        for date in dates.finditer(shape):
            for number, clocks in enumerate(_CLOCKS_AFTER_A_FOLDER_DATE):
                for clock in clocks.finditer(shape[date.end() :]):
                    form = Format(f"{order}/{number}", Trust.FULL, in_folders=True)
                    yield form, _fields(date, 0) | _fields(clock, date.end())


def _fields(match: re.Match[str], shift: int) -> dict[str, slice]:
    """A group is named after its strftime letter, with a 2 where the pattern has that field twice."""
    letters = {name: name[0] for name, text in match.groupdict().items() if text and len(name) <= 2}
    if "p" in letters:
        letters["H"] = "I"
    return {letter: slice(match.start(name) + shift, match.end(name) + shift) for name, letter in letters.items()}
