"""Labelled pictures, from the files that annotation tools write."""

from maskwatch.labels.classes import ClassMap
from maskwatch.labels.reader import read_label_sets, read_labels
from maskwatch.labels.records import LabelledFace, LabelledImage

__all__ = ["ClassMap", "LabelledFace", "LabelledImage", "read_label_sets", "read_labels"]
