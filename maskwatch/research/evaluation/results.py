"""COCO results files: a list of boxes, each with its picture, category and score."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from inference.classes import class_of
from inference.texts import decode_text
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import FACE, UNCOUNTED, Ints, Predictions, class_index
from maskwatch.labels.checks import check_bboxes
from maskwatch.labels.files import errors_in, gc_paused
from maskwatch.labels.names import original_stem

logger = logging.getLogger(__name__)

MAX_BYTES = 2_000_000_000
NO_CLASS = 0


class Result(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]
    score: float


@gc_paused()
def read_results(file: Path, images: Sequence[LabelledImage]) -> Predictions:
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over {MAX_BYTES // 10**9} GB: keep only the boxes that score 0.05 or more")
    data = file.read_bytes()
    with errors_in(f"{file} is not a list of COCO results, each with image_id, category_id, bbox and score"):
        results = msgspec.json.decode(decode_text(data), type=list[Result], strict=False)
    corners = np.fromiter(chain.from_iterable([result.bbox for result in results]), float).reshape(-1, 4)
    score = np.array([result.score for result in results], float)
    with errors_in(file):
        if (bad := ~np.isfinite(corners.sum(axis=1) + score) | (corners[:, 2:] < 0).any(axis=1)).any():
            raise ValueError(f"result {bad.argmax()} has a negative width or height, or a value that is no number")
        picture = _pictures([result.image_id for result in results], images)
        check_bboxes(corners, picture, images)
        corners[:, 2:] += corners[:, :2]
        label = _labels([result.category_id for result in results], images[0].categories)
    return Predictions(picture, corners, label, score, np.full(len(results), UNCOUNTED))


def _pictures(ids: list[int | str], images: Sequence[LabelledImage]) -> Ints:
    """By the labels' own ids or, as Ultralytics writes them, by name: without its suffix, and a number if it is one."""
    used = set(ids)
    by_id = {str(image.attributes["id"]): n for n, image in enumerate(images) if "id" in image.attributes}
    known = by_id if all(str(key) in by_id for key in used) else _by_name(images)
    if unknown := sorted(key for key in map(str, used) if key not in known):
        example = next((key for key in unknown if key not in by_id), unknown[0])
        how = "one of their ids" if by_id else "a picture's name, since these labels have no ids,"
        raise ValueError(f"image_id must be {how} but {example!r} names no one picture of the labels")
    places = {key: known[str(key)] for key in used}
    return np.fromiter(map(places.__getitem__, ids), np.int64)


def _by_name(images: Sequence[LabelledImage]) -> dict[str, int]:
    names = [
        {image.path.name, stem, original_stem(stem), str(int(stem)) if stem.isdecimal() else stem}
        for image in images
        if (stem := image.path.stem)
    ]
    uses = Counter(chain.from_iterable(names))
    return {name: number for number, own in enumerate(names) for name in own if uses[name] == 1}


def _labels(ids: list[int], categories: Mapping[int, str]) -> Ints:
    """Categories are the labels' own. A file with category 0 alone is a face detector's."""
    used = set(ids)
    if used == {NO_CLASS}:
        if NO_CLASS in categories:
            logger.info("Results with category 0 alone are read as faces with no class, not as %r", categories[0])
        return np.full(len(ids), FACE)
    if unlisted := used - categories.keys():
        listed = ", ".join(f"{number} {name}" for number, name in categories.items())
        raise ValueError(f"category {min(unlisted)} is not among the labels' ({listed}); 0 alone is for faces only")
    labels = {number: class_index(class_of(categories[number])) for number in used}
    return np.fromiter(map(labels.__getitem__, ids), np.int64)
