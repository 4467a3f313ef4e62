"""WIDER FACE: one text file, with a picture's name, its number of faces, and then a line for each."""

from pathlib import Path, PurePosixPath

from inference.formats import SUFFIXES
from inference.texts import decode_text
from maskwatch.errors import InputError
from maskwatch.labels.files import MAX_LIST_BYTES, PictureIndex, errors_in, read_text
from maskwatch.labels.records import LabelledFace, LabelledImage

ATTRIBUTES = ("blur", "expression", "illumination", "invalid", "occlusion", "pose")

Line = tuple[int, str]


def is_wider(file: Path) -> bool:
    with file.open("rb") as start:
        lines = [line.strip() for line in decode_text(start.read(4000)).splitlines() if line.strip()]
    return len(lines) > 1 and names_picture(lines[0]) and lines[1].isdecimal()


def names_picture(line: str) -> bool:
    return line[-1].isalpha() and PurePosixPath(line).suffix.lower() in SUFFIXES


def read_wider(file: Path, pictures: PictureIndex) -> list[LabelledImage]:
    blocks: list[list[Line]] = []
    for number, line in enumerate(map(str.strip, read_text(file, MAX_LIST_BYTES).splitlines()), 1):
        if line and names_picture(line):
            blocks.append([])
        if line:
            blocks[-1].append((number, line))
    return [read_image(block, file, pictures) for block in blocks]


def read_image(block: list[Line], file: Path, pictures: PictureIndex) -> LabelledImage:
    (start, name), rest = block[0], block[1:]
    if not rest or not rest[0][1].isdecimal():
        raise InputError(f"{file}, line {start}: the number of faces must follow {name}")
    count, lines = int(rest[0][1]), rest[1:]
    # A picture without faces still has one line, of zeros.
    if count == 0 and all(set(line.split()) == {"0"} for _, line in lines):
        lines = []
    if len(lines) != count:
        raise InputError(f"{file}, line {start}: {name} should have {count} faces, but has {len(lines)}")
    faces = []
    for number, line in lines:
        with errors_in(f"{file}, line {number}"):
            faces.append(read_face(line))
    with errors_in(file):
        return LabelledImage(pictures.find(name, file), tuple(faces))


def read_face(line: str) -> LabelledFace:
    if len(fields := line.split()) != 4 + len(ATTRIBUTES):
        raise ValueError(f"a WIDER FACE line is x, y, width, height, {', '.join(ATTRIBUTES)}")
    x, y, width, height = map(float, fields[:4])
    attributes = dict(zip(ATTRIBUTES, map(int, fields[4:]), strict=True))
    ignore = bool(attributes.pop("invalid")) or min(width, height) <= 0
    return LabelledFace((x, y, x + max(width, 0), y + max(height, 0)), None, ignore, attributes)
