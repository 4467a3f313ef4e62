"""Labelled pictures, from the files that annotation tools write."""

from maskwatch.research.labels.reader import read_labels
from maskwatch.research.labels.records import LabelledFace, LabelledImage

__all__ = ["LabelledFace", "LabelledImage", "read_labels"]
