"""Times from the fields of a path, from EXIF and from the file system. A time without a zone is left naive."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path

from PIL import ExifTags, Image

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
EARLIEST_YEAR = 1995
_OFFSET = re.compile(r"(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>[01]?\d)(?:[:_-]?(?P<minutes>[034][05]))?)?", re.I)


@dataclass(frozen=True, eq=False)
class Timestamp:
    """Where the fields of a time lie in a path."""

    fields: Mapping[str, slice]  # by strftime letter, in the path's order

    def read(self, path: str) -> datetime | None:
        """None if the fields are no real time. A time with no year gets a leap year's, so that any day is valid."""
        text = {letter: path[place] for letter, place in self.fields.items()}
        microseconds = int(text["f"][:6].ljust(6, "0")) if "f" in text else 0
        try:
            if "s" in text:
                # A recorder that starts without a clock counts from 0, but it never writes a leading zero.
                start = datetime.fromtimestamp(int(text["s"]), UTC)
                return None if text["s"][0] == "0" else start.replace(microsecond=microseconds)
            year = int(text["Y"]) if "Y" in text else 2000 + int(text.get("y", 0))
            hour = int(text["I"]) % 12 + 12 * (text["p"].lower() == "pm") if "p" in text else int(text["H"])
            clock = hour, int(text.get("M", 0)), int(text.get("S", 0)), microseconds
            zone = _zone(text["z"]) if "z" in text else None
            if "j" in text:
                return datetime(year, 1, 1, *clock, tzinfo=zone) + timedelta(int(text["j"]) - 1)
            month = MONTHS.index(text["b"][:3].lower()) + 1 if "b" in text else int(text["m"])
            return datetime(year, month, int(text["d"]), *clock, tzinfo=zone)
        except (ValueError, OverflowError):
            return None

    def template(self, path: str) -> str:
        """The path with strftime fields in place of the time."""
        return "".join([path[gap] + field for gap, field in self._pieces])

    @cached_property
    def _pieces(self) -> list[tuple[slice, str]]:
        starts = [0, *(place.stop for place in self.fields.values())]
        stops = [*(place.start for place in self.fields.values()), None]
        return list(zip(map(slice, starts, stops), [*(f"%{letter}" for letter in self.fields), ""], strict=True))


def wall_clock(time: datetime) -> datetime:
    """The time as written, without its zone, so that any two times can be compared."""
    return time.replace(tzinfo=None) if time.tzinfo else time


def exif_time(picture: Path) -> datetime | None:
    """When the shutter opened. EXIF's plain DateTime is when the file was last edited, so it comes second."""
    tags = ExifTags.Base
    with suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError), Image.open(picture) as image:
        exif = image.getexif()
        values = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        for time, offset in ((tags.DateTimeOriginal, tags.OffsetTimeOriginal), (tags.DateTime, tags.OffsetTime)):
            text = str(values.get(time, "")).strip("\0 ").replace(":", "-", 2)
            text += str(values.get(offset, "")).strip("\0 :")
            with suppress(ValueError):
                return datetime.fromisoformat(text)
    return None


def file_time(picture: Path) -> datetime | None:
    try:
        return datetime.fromtimestamp(picture.stat().st_mtime, UTC)
    except (OSError, ValueError, OverflowError):
        return None


def _zone(text: str) -> timezone:
    if not (offset := _OFFSET.fullmatch(re.sub(r"(?<=[A-Za-z])[ _]", "", text))):
        raise ValueError("no zone has this offset")
    size = timedelta(hours=int(offset["hours"] or 0), minutes=int(offset["minutes"] or 0))
    return timezone(-size if offset["sign"] == "-" else size)
