"""When an archived picture was taken. A time without a zone is left naive, for the caller to place."""

import io
import re
from contextlib import suppress
from datetime import UTC, datetime

from PIL import ExifTags, Image

EARLIEST = datetime(1995, 1, 1, tzinfo=UTC)

# ISO 8601, also as file systems force people to write it, and AMOS's 20200131_235959.
_CALENDAR = re.compile(
    r"(?<!\d)(?P<y>(?:19|20)\d\d)(?P<s>[-_.]?)(?P<m>\d\d)(?P=s)(?P<d>\d\d)(?:[T _-]| at )?"
    r"(?P<H>\d\d|(?<=at )\d)(?P<t>[-_.:h]?)(?P<M>\d\d)"
    r"(?:(?:(?P=t)|m)(?P<S>\d\d)(?:[.,](?P<f>\d{1,9})|(?P<ms>\d{3}))?)?(?!\d)"
    r"(?:\s?(?P<half>[AP]M)\b)?(?:[ _]?(?P<utc>Z|UTC|GMT)(?![a-z\d]))?"
    # Digits after a hyphen may be a counter: they are an offset only in a name that follows ISO 8601.
    r"(?P<offset>\+[01]\d(?:[:_-]?[034][05])?(?!\d)|-[01]\d[:_-]?[034][05](?!\d)|(?<=:\d\d)-[01]\d$)?",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"(?:^|[_\- ])(?P<seconds>1\d{9}|9\d{8})(?P<fraction>\.\d+|\d{3})?$")


def from_name(stem: str) -> datetime | None:
    """None for a name with no time in it, such as the counter in cam_17."""
    if epoch := _EPOCH.search(stem):
        fraction = epoch["fraction"] or ""
        return datetime.fromtimestamp(float(f"{epoch['seconds']}.{fraction.lstrip('.')}"), UTC)
    for found in _CALENDAR.finditer(stem):
        with suppress(ValueError):
            return _calendar_time(found)
    return None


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
            text = str(values.get(time, "")).strip("\0 ").replace(":", "-", 2) + str(values.get(offset, "")).strip(
                "\0 :"
            )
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
    if (offset := found["offset"]) and (offset[0] == "+" or zone or "T" in found[0] or ":" in offset):
        zone = offset[0] + re.sub(r"\D", "", offset)
    clock = f"{hour:02}:{found['M']}:{found['S'] or '00'}.{found['f'] or found['ms'] or '0'}"
    return datetime.fromisoformat(f"{found['y']}-{found['m']}-{found['d']}T{clock}{zone}")
