"""Mistakes in a set of labels that would give a wrong number, not an error."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskwatch.errors import InputError
from maskwatch.labels.names import parse_sampled_name, sampled_stem
from maskwatch.labels.records import MODEL_LABELLED, LabelledImage, is_set

logger = logging.getLogger(__name__)


def check_present(images: Sequence[LabelledImage]) -> None:
    """Missing pictures are an error, since they may be the hard ones, and scores without them would be too high."""
    if missing := [image.path for image in images if not image.path.is_file()]:
        raise InputError(f"{len(missing)} of {len(images)} labelled pictures are missing, such as {missing[0]}")


def check_size(image: LabelledImage, width: int, height: int) -> None:
    if image.size and image.size != (width, height):
        raise InputError(f"{image.path} is {width}x{height}, but was labelled as {image.size[0]}x{image.size[1]}")


def check_bboxes(bboxes: NDArray[Any], pictures: NDArray[Any], images: Sequence[LabelledImage]) -> None:
    """Raises ValueError for COCO boxes in another convention. `pictures` are their indices in `images`."""
    if len(bboxes) and bboxes.max() <= 1:
        raise ValueError("a bbox is x, y, width and height in pixels, not in fractions of the picture")
    starts, sides = bboxes[:, :2], bboxes[:, 2:]
    if (sides >= starts).all():  # This holds for every box if they are really two corners.
        sizes = np.array([image.size or (np.inf, np.inf) for image in images]).reshape(-1, 2)[pictures]
        if (starts + sides > 1.25 * sizes).any(axis=1).sum() >= max(len(bboxes) / 10, 3):
            raise ValueError("a bbox is x, y, width and height, but these are two corners")


def count_model_labelled(images: Sequence[LabelledImage]) -> tuple[int, int]:
    """How many boxes are marked model-labelled, and how many there are."""
    marks = [is_set(face.attributes, MODEL_LABELLED) for image in images for face in image.faces]
    return sum(marks), len(marks)


def warn_of_model_labels(images: Sequence[LabelledImage]) -> None:
    marked, boxes = count_model_labelled(images)
    if marked:
        logger.warning("%d of %d boxes are marked model-labelled: unchecked, they flatter that model", marked, boxes)


def check_for_calibration(images: Sequence[LabelledImage]) -> None:
    """Frames from `dataset sample` must be a whole random draw, or its first part, and must have been corrected."""
    drawn = [frame for image in images if (frame := parse_sampled_name(image.path.stem))]
    if any(frame.among != "all" for frame in drawn):
        raise InputError(
            "these frames were drawn because the model found a face in them, which hides its misses: "
            "calibrate on a sample from `maskwatch dataset sample --among all`"
        )
    if len(set(drawn)) < len(drawn):  # Label Studio exports a picture once for each person who labelled it
        twice = sampled_stem(max(drawn, key=Counter(drawn).__getitem__))
        raise InputError(f"{twice} is in these labels twice, and would count twice: keep one labelling of each frame")
    numbers = {frame.number for frame in drawn}
    if gaps := max(numbers, default=0) - len(numbers):
        lacking = f"{gaps} of the sample's first {max(numbers)} frames are not in these labels"
        if all(image.faces for image in images):
            raise InputError(f"{lacking}, nor is any frame without faces: export again, with the empty ones")
        logger.warning("%s. Unless they were left out at random, the correction is biased", lacking)
    marked, boxes = count_model_labelled(images)
    if drawn and marked == boxes > 0:
        raise InputError(
            f"all {boxes} boxes are still marked {MODEL_LABELLED}, and a model cannot be measured against itself: "
            "correct them, and take the mark off those that were checked"
        )
    warn_of_model_labels(images)
