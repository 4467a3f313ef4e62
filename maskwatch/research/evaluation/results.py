"""Results files: COCO's list of boxes, each with its picture, category and score, or `maskwatch detect`'s output."""

import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from inference.classes import IGNORE
from inference.texts import decode_text
from maskwatch.errors import InputError
from maskwatch.labels import ClassMap, LabelledImage, detect_output
from maskwatch.labels.boxes import FACE, UNCOUNTED, Ints, Predictions, class_index
from maskwatch.labels.checks import check_bboxes
from maskwatch.labels.classes import DROP
from maskwatch.labels.files import MAX_JSON_BYTES, errors_in, gc_paused
from maskwatch.labels.names import original_stem
from maskwatch.research.evaluation.detect_results import to_predictions

logger = logging.getLogger(__name__)

MAX_BYTES = 2_000_000_000
NO_CLASS = 0
NOT_A_FACE = -1


class Result(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]
    score: float


class Results(NamedTuple):
    predictions: Predictions
    counted: bool
    """Whether the file says which boxes count, as `detect`'s output does."""


@gc_paused()
def read_results(file: Path, images: Sequence[LabelledImage], chosen: Ints | None = None) -> Results:
    """The boxes in the `chosen` pictures, or in all."""
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over {MAX_BYTES // 10**9} GB: keep only the boxes that score 0.05 or more")
    chosen = np.arange(len(images)) if chosen is None else chosen
    if is_table := file.suffix.lower() in detect_output.TABLE_SUFFIXES:
        found = detect_output.from_table(file)
    else:
        text = decode_text(file.read_bytes())
        try:
            results = msgspec.json.decode(text, type=list[Result], strict=False)
        except msgspec.DecodeError as error:
            found = _detect_json(file, text, error)
        else:
            predictions = _from_coco(results, images, file)
            return Results(predictions.select(np.isin(predictions.picture, chosen)), counted=False)
    predictions = to_predictions(found, [images[index] for index in chosen], file, complete=not is_table)
    return Results(replace(predictions, picture=chosen[predictions.picture]), counted=True)


def _detect_json(file: Path, text: str, coco_error: msgspec.DecodeError) -> detect_output.FacesByFile:
    with suppress(ValueError, RecursionError):
        if len(text) <= MAX_JSON_BYTES and detect_output.is_detect_json(parsed := json.loads(text)):
            return detect_output.from_json(parsed, file)
    raise InputError(
        f"{file} is neither `maskwatch detect`'s .json or .csv, nor a list of COCO results, each with image_id, "
        f"category_id, bbox and score: {coco_error}"
    )


def _from_coco(results: list[Result], images: Sequence[LabelledImage], file: Path) -> Predictions:
    corners = np.fromiter(chain.from_iterable([result.bbox for result in results]), float).reshape(-1, 4)
    score = np.array([result.score for result in results], float)
    with errors_in(file):
        if (bad := ~np.isfinite(corners.sum(axis=1) + score) | (corners[:, 2:] < 0).any(axis=1)).any():
            raise ValueError(f"result {bad.argmax()} has a negative width or height, or a value that is no number")
        picture = _pictures([result.image_id for result in results], images)
        check_bboxes(corners, picture, images)
        corners[:, 2:] += corners[:, :2]
        label = _labels([result.category_id for result in results], images[0].categories)
    return Predictions(picture, corners, label, score, np.full(len(results), UNCOUNTED)).select(label != NOT_A_FACE)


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
    labels = {}
    for number in used:
        if not (target := ClassMap().target(categories[number])):
            raise ValueError(f"the class {categories[number]!r} is unknown: say what is meant with --class THEIRS=OURS")
        labels[number] = NOT_A_FACE if target in (IGNORE, DROP) else class_index(target)
    return np.fromiter(map(labels.__getitem__, ids), np.int64)
