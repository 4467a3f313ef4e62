"""The tables of an evaluation. Light enough for `--help` to import."""

from enum import StrEnum


class Table(StrEnum):
    summary = "summary"
    iou = "iou"
    sensitivity = "sensitivity"
    attributes = "attributes"
    rate = "rate"
    confusion = "confusion"
