"""Pictures' names. Only its name survives every annotation tool, so that is where a sampled frame's origin is kept."""

import re
import unicodedata
from datetime import datetime
from typing import NamedTuple

# Label Studio puts a hash before the name of each file that it stores or exports.
_TOOL_PREFIX = re.compile(r"^(?:[0-9a-f]{8}(?:-|__))+(?=.)")
_DATE = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d")
_SAMPLED = re.compile(r"(all|faces)-(\d{4,})_(.*)_(\d{8}T\d{6}Z)")
MAX_CAMERA_LENGTH = 50


class SampledName(NamedTuple):
    among: str
    number: int
    """Its place in the draw. The first n frames of a random draw are a random draw too."""
    camera: str
    at: datetime


def original_stem(stem: str) -> str:
    stem = unicodedata.normalize("NFC", stem)  # macOS stores accents apart from their letters.
    return stem if _DATE.match(stem) and stem[8:9] == "-" else _TOOL_PREFIX.sub("", stem)


def camera_in_names(camera: str) -> str:
    return re.sub(r"\W+", "-", camera)[:MAX_CAMERA_LENGTH]


def sampled_stem(frame: SampledName) -> str:
    return f"{frame.among}-{frame.number:04}_{frame.camera}_{frame.at:%Y%m%dT%H%M%SZ}"


def parse_sampled_name(stem: str) -> SampledName | None:
    if not (found := _SAMPLED.search(original_stem(stem))):
        return None
    try:
        return SampledName(found[1], int(found[2]), found[3], datetime.fromisoformat(found[4]))
    except ValueError:
        return None
