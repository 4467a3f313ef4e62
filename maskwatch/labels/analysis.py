"""Runs a detector over labelled pictures."""

from collections.abc import Iterator, Sequence

from inference.detector import Detector
from inference.pictures import Analysis, Unreadable
from maskwatch.detection import analyse_files
from maskwatch.errors import InputError
from maskwatch.labels.checks import check_present, check_size
from maskwatch.labels.records import LabelledImage


def analyse_labelled(
    detector: Detector, images: Sequence[LabelledImage], min_score: float | None = None
) -> Iterator[tuple[LabelledImage, Analysis]]:
    """Raises InputError for a picture that is missing, unreadable, or not of the size that was labelled."""
    check_present(images)
    results = analyse_files(detector, [image.path for image in images], min_score)
    for image, (path, analysis) in zip(images, results, strict=True):
        if isinstance(analysis, Unreadable):
            raise InputError(f"{path}: {analysis.reason}")
        check_size(image, analysis.width, analysis.height)
        yield image, analysis
