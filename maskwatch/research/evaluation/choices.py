"""The tables of an evaluation. They are apart so that `--help` imports nothing slow."""

from enum import StrEnum


class Table(StrEnum):
    summary = "summary"
    iou = "iou"
    sensitivity = "sensitivity"
    attributes = "attributes"
    rate = "rate"
    confusion = "confusion"
