"""The choices of `maskwatch import`, apart from the code so that the command line starts quickly."""

from enum import StrEnum

LOCAL = "local"  # as a clock's zone: each camera's own


class TimeSource(StrEnum):
    path = "path"
    exif = "exif"
    file = "file"
