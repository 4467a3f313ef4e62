"""Labelled pictures, from the files that annotation tools write."""

from maskwatch.labels.reader import read_labels
from maskwatch.labels.records import LabelledFace, LabelledImage

__all__ = ["LabelledFace", "LabelledImage", "read_labels"]
