"""A file's template is its path with strftime fields for the time, and * for other parts that vary in one camera."""

import re
from functools import lru_cache

from maskwatch.archive.evidence import FOLDER_DATE, Reading

_VARYING = re.compile(
    "|".join(
        (
            r"(?<=%Y%m%d%H%M%S-)(?:\d\d|snapshot)$",  # motion's frame within the second
            r"(?<=_)(?:TIMING|[A-Z_]*(?:DETECTION|ALARM|TARGET|CROSSING)[A-Z_]*)$",  # Hikvision's kind of event
            r"\[[A-Z]\]\[\d+@\d+\]\[\d+\]$",  # Dahua's
            r"(?<![^/])(?:[MS]DAlarm|Schedule)(?=_%)",  # Foscam's
        )
    )
)
_TIME_FIELDS = re.compile(r"%[a-zA-Z](?:.*%[a-zA-Z])?")


@lru_cache(4096)
def template_of(path: str) -> str:
    """From a path whose time is already strftime fields. The cache also makes equal templates one string."""
    return _VARYING.sub("*", FOLDER_DATE.sub(lambda date: re.sub(r"[^/]+", "*", date[0]), path))


@lru_cache(4096)
def time_fields_in(template: str) -> str:
    """The part of a template from its first time field to its last."""
    return found[0] if (found := _TIME_FIELDS.search(template)) else ""


def as_pattern(reading: Reading) -> str:
    """A `--pattern` that states this reading."""
    template = reading.template if reading.format.in_folders else reading.template.rpartition("/")[2]
    top = "*/" if reading.format.in_folders and reading.files[0].folder.top else ""
    fields = time_fields_in(template)
    before, _, after = template.partition(fields)
    return top + generalise(before) + re.sub(r"(?<=/)[^/%]+(?=/)", "*", fields) + generalise(after)


def generalise(text: str, placeholder: str = "*") -> str:
    """Replace the text between slashes, but keep the separators at its ends, which mark where a time begins."""
    return re.sub(r"[^/_. -](?:[^/]*[^/_. -])?", lambda _: placeholder, text)
