"""YOLO: one text file a picture, with boxes as fractions of it."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from inference.classes import class_of, model_class_of
from inference.faces import CLASSES
from inference.formats import files_under
from inference.texts import parse_yaml
from maskwatch.errors import InputError
from maskwatch.labels.checks import check_face_class
from maskwatch.labels.files import SUBSETS, PictureIndex, errors_in, picture_size, read_text
from maskwatch.labels.records import LabelledFace, LabelledImage

logger = logging.getLogger(__name__)

YAML = (".yaml", ".yml")
SUFFIXES = (*YAML, ".names", ".labels", ".txt")
NAME_LISTS = ("classes", "labels", "predefined_classes", "class_names", "names")
OTHER_TEXTS = (*SUBSETS, "readme", "license", "notes")


def may_be_labels(file: Path) -> bool:
    return file.suffix.lower() == ".txt" and file.name.lower().split(".")[0] not in (*NAME_LISTS, *OTHER_TEXTS)


def read_yolo(folder: Path, root: Path, pictures: PictureIndex) -> list[LabelledImage]:
    """As in YOLO itself, a picture that has no label file, in a folder where others have, has no faces."""
    texts = files_under(root, SUFFIXES)
    names = class_names(root, texts)
    files = [
        file
        for file in (texts if folder == root else files_under(folder, SUFFIXES))
        if may_be_labels(file) or (file.suffix.lower() == ".txt" and file.stem in pictures.by_stem)
    ]
    images = [read_image(file, pictures, names) for file in files]
    check_face_class(root, images, names.values())
    if unlabelled := pictures.without_labels(images):
        logger.info(
            "%d pictures have no label file and are taken to have no faces, such as %s", len(unlabelled), unlabelled[0]
        )
    return sorted(images + [LabelledImage(path, ()) for path in unlabelled], key=lambda image: image.path)


def class_names(root: Path, texts: Sequence[Path]) -> dict[int, str]:
    """The data set's own list, which for one split lies a folder up, or else the webcam study's order."""
    above = sorted(root.resolve().parent.iterdir()) if root.resolve().name.lower() in OTHER_TEXTS else []
    lists = {file: _listed(file) for file in (*texts, *above) if _is_list(file)}
    if not lists:
        logger.info("%s has no list of classes, so 0 is mask, 1 is no_mask and 2 is unsure", root)
        return dict(enumerate(CLASSES))
    longest = max(lists, key=lambda file: len(lists[file]))
    # labelImg writes a list in each folder, in the order in which the classes were first used there.
    for file, names in lists.items():
        if any(
            model_class_of(name) != model_class_of(lists[longest].get(number, "")) for number, name in names.items()
        ):
            raise InputError(f"{longest} and {file} number the classes differently: keep the one that the labels use")
    return lists[longest]


def _is_list(file: Path) -> bool:
    """Other YAML files hold a training run's settings or, with a backbone, a network's design."""
    suffix, stem = file.suffix.lower(), file.name.lower().split(".")[0]
    if suffix not in YAML:
        return suffix in (".names", ".labels") or (suffix == ".txt" and stem in NAME_LISTS)
    keys = set(re.findall(r"(\w+)\W*:", read_text(file).lower()))
    return "backbone" not in keys and (stem.startswith("data") or not keys.isdisjoint(("names", "nc")))


def _listed(file: Path) -> dict[int, str]:
    """A list that is there but cannot be read must not give way to the default order."""
    with errors_in(file):
        if file.suffix.lower() in YAML:
            settings = parse_yaml(file.read_bytes())
            fields = {str(key).lower(): value for key, value in settings.items()} if isinstance(settings, dict) else {}
            names = fields.get("names")
        else:
            names = list(filter(str.strip, read_text(file).splitlines()))
        if not names or not isinstance(names, list | dict):
            raise ValueError("it lists no classes" + " under `names`" * (file.suffix.lower() in YAML))
        return {int(n): str(name) for n, name in (names.items() if isinstance(names, dict) else enumerate(names))}


def read_image(file: Path, pictures: PictureIndex, names: dict[int, str]) -> LabelledImage:
    with errors_in(file):
        path = pictures.find(f"{file.stem}.jpg", file)
    if not path.is_file():
        raise InputError(f"{file}: no picture of that name is under {pictures.root}, and YOLO boxes need its size")
    size, faces = picture_size(path), []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if line.strip():
            with errors_in(f"{file}, line {number}"):
                faces.append(read_face(line, size, names))
    return LabelledImage(path, tuple(faces), size)


def read_face(line: str, size: tuple[int, int], names: dict[int, str]) -> LabelledFace:
    # A comma inside one of five fields is a decimal one, as tools write it on a French or German Windows.
    if len(fields := [field.rstrip(",").replace(",", ".") for field in line.split()]) != 5:
        raise ValueError("a YOLO line is class, centre x, centre y, width and height, with spaces between")
    index, x, y, width, height = map(float, fields)
    if index not in names:
        raise ValueError(f"class {fields[0]} is not among {names}")
    if max(x, y, width, height) > 1.5:
        raise ValueError("YOLO boxes are fractions of the picture, not pixels")
    box = (x - width / 2) * size[0], (y - height / 2) * size[1], (x + width / 2) * size[0], (y + height / 2) * size[1]
    return LabelledFace(box, class_of(names[int(index)]))
