"""When an archived picture was taken. A time without a zone is left naive, for the caller to place."""

import io
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from PIL import ExifTags, Image

from maskwatch.errors import InputError

EARLIEST = datetime(1995, 1, 1, tzinfo=UTC)

# ISO 8601, also as file systems force people to write it, and AMOS's 20200131_235959.
_CALENDAR = re.compile(
    r"(?<!\d)(?P<y>(?:19|20)\d\d)(?P<s>[-_.]?)(?P<m>\d\d)(?P=s)(?P<d>\d\d)(?:[T _-]| at )?"
    r"(?P<H>\d\d|(?<=at )\d)(?P<t>[-_.:h]?)(?P<M>\d\d)"
    r"(?:(?:(?P=t)|m)(?P<S>\d\d)(?:(?:[.,]|[-_](?=\d+[ _-]?(?:Z|UTC|GMT)))(?P<f>\d{1,9})|(?P<ms>\d{3}))?s?)?(?!\d)"
    r"(?:[\s_-]?(?P<half>[AP]M)(?![a-z]))?(?:[ _-]?(?P<utc>Z|UTC|GMT)(?![a-z\d]))?"
    # Digits after a hyphen may be a counter: they are an offset only in a name that follows ISO 8601.
    r"(?P<offset>[ _]?\+[01]\d(?:[:_-]?[034][05])?(?!\d)| ?-[01]\d[:_-]?[034][05](?!\d)|(?<=:\d\d)-[01]\d$"
    r"|(?<=UTC|GMT)[+-][01]?\d(?::[034][05])?(?!\d))?",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"(?:^|[_\- ])(?P<seconds>1\d{9}|9\d{8})(?P<fraction>\.\d+|\d{3})?$")


def from_name(stem: str) -> datetime | None:
    """None for a name with no time in it, such as the counter in cam_17."""
    written = None
    for found in _CALENDAR.finditer(stem):
        with suppress(ValueError):
            written = written or _calendar_time(found)
    if not (epoch := _EPOCH.search(stem)):
        return written
    exact = datetime.fromtimestamp(float(f"{epoch['seconds']}.{(epoch['fraction'] or '').lstrip('.')}"), UTC)
    # The ten digits may be a serial number, or the date that of a session's start.
    if written and abs(written.replace(tzinfo=UTC) - exact) > timedelta(days=1):
        raise InputError("the name holds two different times, a date and what may be epoch seconds")
    return exact


def from_exif(picture: bytes) -> datetime | None:
    """When the shutter opened. EXIF's plain DateTime is when the file was last edited, so it comes second."""
    tags = ExifTags.Base
    with (
        suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError),
        Image.open(io.BytesIO(picture)) as image,
    ):
        exif = image.getexif()
        values = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        for time, offset in ((tags.DateTimeOriginal, tags.OffsetTimeOriginal), (tags.DateTime, tags.OffsetTime)):
            text = str(values.get(time, "")).strip("\0 ").replace(":", "-", 2)
            text += str(values.get(offset, "")).strip("\0 :")
            with suppress(ValueError):
                return datetime.fromisoformat(text)
    return None


def _calendar_time(found: re.Match[str]) -> datetime:
    if not (found["S"] or found["t"] or "T" in found[0]):
        raise ValueError("four digits after a date may be a counter")
    hour = int(found["H"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].upper() == "PM")
    zone = "Z" if found["utc"] else ""
    if (offset := found["offset"]) and (offset[0] != "-" or zone or "T" in found[0] or ":" in offset):
        digits = re.sub(r"\D", "", offset)
        zone = offset.lstrip(" _")[0] + "0" * (len(digits) % 2) + digits
    clock = f"{hour:02}:{found['M']}:{found['S'] or '00'}.{found['f'] or found['ms'] or '0'}"
    return datetime.fromisoformat(f"{found['y']}-{found['m']}-{found['d']}T{clock}{zone}")
