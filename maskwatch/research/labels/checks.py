"""Mistakes in a set of labels that would give a wrong number, not an error."""

import logging
from collections.abc import Sequence

from maskwatch.errors import InputError
from maskwatch.research.labels.names import as_sampled
from maskwatch.research.labels.records import MODEL_LABELLED, LabelledImage

logger = logging.getLogger(__name__)


def check_present(images: Sequence[LabelledImage]) -> None:
    """To leave some pictures out could leave out the hard ones."""
    if missing := [image.path for image in images if not image.path.is_file()]:
        raise InputError(f"{len(missing)} of {len(images)} labelled pictures are missing, such as {missing[0]}")


def check_size(image: LabelledImage, width: int, height: int) -> None:
    if image.size and image.size != (width, height):
        raise InputError(f"{image.path} is {width}x{height}, but was labelled as {image.size[0]}x{image.size[1]}")


def model_labelled(images: Sequence[LabelledImage]) -> tuple[int, int]:
    """How many boxes are marked model-labelled, and how many there are."""
    marks = [bool(face.attributes.get(MODEL_LABELLED)) for image in images for face in image.faces]
    return sum(marks), len(marks)


def warn_of_model_labels(images: Sequence[LabelledImage]) -> None:
    marked, boxes = model_labelled(images)
    if marked:
        logger.warning("%d of %d boxes are marked model-labelled: unchecked, they flatter that model", marked, boxes)


def check_for_calibration(images: Sequence[LabelledImage]) -> None:
    """Frames from `dataset sample` must be a whole random draw, or its first part, and must have been corrected."""
    drawn = [frame for image in images if (frame := as_sampled(image.path.stem))]
    if any(frame.among != "all" for frame in drawn):
        raise InputError(
            "these frames were drawn because the model found a face in them, which hides its misses: "
            "calibrate on a sample from `maskwatch dataset sample --among all`"
        )
    numbers = {frame.number for frame in drawn}
    if gaps := max(numbers, default=0) - len(numbers):
        lacking = f"{gaps} of the sample's first {max(numbers)} frames are not in these labels"
        if all(image.faces for image in images):
            raise InputError(f"{lacking}, nor is any frame without faces: export again, with the empty ones")
        logger.warning("%s. Unless they were left out at random, the correction is biased", lacking)
    marked, boxes = model_labelled(images)
    if drawn and marked == boxes > 0:
        raise InputError(
            f"all {boxes} boxes are still marked {MODEL_LABELLED}, and a model cannot be measured against itself: "
            "correct them, and take the mark off those that were checked"
        )
    warn_of_model_labels(images)
