"""YOLO: one text file a picture, with boxes as fractions of it."""

import logging
from collections.abc import Sequence
from pathlib import Path

import yaml

from inference.classes import class_of
from inference.faces import CLASSES
from inference.formats import files_under
from maskwatch.errors import InputError
from maskwatch.research.labels.files import SUBSETS, Pictures, blaming, picture_size, read_text
from maskwatch.research.labels.records import LabelledFace, LabelledImage

logger = logging.getLogger(__name__)

NAME_LISTS = ("classes.txt", "labels.txt")
LIST_SUFFIXES = (".yaml", ".yml", ".names", ".txt")
OTHER_TEXTS = (*SUBSETS, "readme", "license", "notes")


def label_files(texts: Sequence[Path]) -> list[Path]:
    return [
        file
        for file in texts
        if file.name.lower() not in NAME_LISTS and file.name.lower().split(".")[0] not in OTHER_TEXTS
    ]


def read_yolo(files: Sequence[Path], root: Path, pictures: Pictures) -> list[LabelledImage]:
    """As in YOLO itself, a picture that has no label file, in a folder where others have, has no faces."""
    names = class_names(root)
    images = [read_image(file, pictures, names) for file in files]
    if bare := pictures.without_labels(images):
        logger.info("%d pictures have no label file and are taken to have no faces, such as %s", len(bare), bare[0])
    return sorted(images + [LabelledImage(path, ()) for path in bare], key=lambda image: image.path)


def class_names(root: Path) -> dict[int, str]:
    """The data set's own list, which for one split lies a folder up, or else the webcam study's order."""
    above = sorted(root.resolve().parent.iterdir()) if root.resolve().name.lower() in OTHER_TEXTS else []
    beside = [file for file in above if file.suffix.lower() in LIST_SUFFIXES]
    for file in files_under(root, LIST_SUFFIXES) + beside:
        with blaming(file):
            if file.suffix.lower() == ".names" or file.name.lower() in NAME_LISTS:
                return dict(enumerate(filter(str.strip, read_text(file).splitlines())))
            if file.suffix.lower() != ".txt" and (names := yaml_names(file)):
                return names
    logger.info("%s has no list of classes, so 0 is mask, 1 is no_mask and 2 is unsure", root)
    return dict(enumerate(CLASSES))


def yaml_names(file: Path) -> dict[int, str]:
    try:
        settings = yaml.safe_load(read_text(file))
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    names = settings.get("names", []) if isinstance(settings, dict) else []
    return {int(index): str(name) for index, name in (names.items() if isinstance(names, dict) else enumerate(names))}


def read_image(file: Path, pictures: Pictures, names: dict[int, str]) -> LabelledImage:
    with blaming(file):
        path = pictures.find(f"{file.stem}.jpg", file)
    if not path.is_file():
        raise InputError(f"{file}: no picture of that name is under {pictures.root}, and YOLO boxes need its size")
    size, faces = picture_size(path), []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if line.strip():
            with blaming(f"{file}, line {number}"):
                faces.append(read_face(line, size, names))
    return LabelledImage(path, tuple(faces), size)


def read_face(line: str, size: tuple[int, int], names: dict[int, str]) -> LabelledFace:
    if len(fields := line.split()) != 5:
        raise ValueError("a YOLO line is class, centre x, centre y, width and height")
    index, x, y, width, height = map(float, fields)
    if index not in names:
        raise ValueError(f"class {fields[0]} is not among {names}")
    if max(x, y, width, height) > 1.5:
        raise ValueError("YOLO boxes are fractions of the picture, not pixels")
    box = (x - width / 2) * size[0], (y - height / 2) * size[1], (x + width / 2) * size[0], (y + height / 2) * size[1]
    return LabelledFace(box, class_of(names[int(index)]))
