"""Reads what `maskwatch detect` writes, as JSON or CSV. It serves as results to score, and as model-labelled labels."""

import math
from pathlib import Path
from typing import Any

import msgspec

from inference.classes import FACE
from inference.faces import AWAY, CLASSES, CORNERS, Face
from maskwatch.errors import InputError
from maskwatch.labels.files import PictureIndex, errors_in
from maskwatch.labels.records import MODEL_LABELLED, LabelledFace, LabelledImage, RawLabels
from maskwatch.tables.reading import heading, read_sheets
from maskwatch.tables.writing import FORMULA_STARTS

FacesByFile = dict[str, list[Face] | None]
"""None for a picture that `detect` could not read."""

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
COLUMNS = ("file", *CORNERS, "label", "score", "counted_as")
EMPTY_CELLS = ("", "na", "nan", "null")
"""How R and pandas write the empty `counted_as` of a candidate."""


class _Record(msgspec.Struct):
    file: str
    faces: list[Face] | None


def is_detect_json(parsed: Any) -> bool:
    return isinstance(parsed, list) and bool(parsed) and isinstance(parsed[0], dict) and "faces" in parsed[0]


def from_json(parsed: Any, file: Path) -> FacesByFile:
    pictures: FacesByFile = {}
    with errors_in(file):
        for record in msgspec.convert(parsed, list[_Record], strict=False):
            if record.file in pictures:
                raise ValueError(f"{record.file} is listed twice")
            pictures[record.file] = record.faces and list(map(_checked, record.faces))
    return pictures


def from_table(file: Path) -> FacesByFile:
    """A table has a row for each face, and so lacks the pictures without one."""
    lines = [line for sheet in read_sheets(file).values() for line in sheet]
    wanted = [heading(name) for name in COLUMNS]
    header = next((line for line in lines if set(wanted) <= set(map(heading, line.cells))), None)
    if header is None:
        raise InputError(f"{file} lacks the columns of `maskwatch detect --format csv`: {', '.join(COLUMNS)}")
    columns = [list(map(heading, header.cells)).index(name) for name in wanted]
    pictures: dict[str, list[Face]] = {}
    for line in lines[lines.index(header) + 1 :]:
        if line.cells == header.cells:  # The output of several runs was joined.
            continue
        name, *edges, label, score, counted_as = map(line.cell, columns)
        if name.startswith("'") and name[1:].lstrip(" ").startswith(FORMULA_STARTS):
            name = name[1:]
        with errors_in(f"{file}, row {line.number}"):
            x1, y1, x2, y2, confidence = (float(cell.lstrip("'").replace(",", ".")) for cell in (*edges, score))
            counted = None if counted_as.lower() in EMPTY_CELLS else counted_as.lower()
            pictures.setdefault(name, []).append(_checked(Face((x1, y1, x2, y2), label.lower(), confidence, counted)))
    return dict(pictures)


def _checked(face: Face) -> Face:
    (x1, y1, x2, y2), label, score, counted_as = face.box, face.label, face.score, face.counted_as
    if not (math.isfinite(x1 + y1 + x2 + y2) and x1 <= x2 and y1 <= y2 and 0 <= score <= 1):
        raise ValueError(f"{face.box} is not a rectangle, or its score, {score:g}, is not from 0 to 1")
    if label not in (*CLASSES, AWAY, FACE) or counted_as not in (*CLASSES, AWAY, None):
        raise ValueError(
            f"`label` and `counted_as` are each one of {', '.join(CLASSES)}, not {label!r}, {counted_as!r}"
        )
    return face


def as_labels(found: FacesByFile, file: Path, pictures: PictureIndex) -> RawLabels:
    """The counted faces, marked model-labelled. Candidates and unreadable pictures are left out."""

    def labelled(face: Face) -> LabelledFace:
        return LabelledFace(face.box, None if face.label == FACE else face.counted_as, False, {MODEL_LABELLED: True})

    with errors_in(file):
        images = [
            LabelledImage(
                # `detect` writes paths as they were typed, which are relative to the working folder.
                Path(name) if Path(name).is_file() else pictures.find(name, file),
                tuple(labelled(face) for face in faces if face.counted_as in CLASSES),
            )
            for name, faces in found.items()
            if faces is not None
        ]
    return RawLabels(images, CLASSES)
