"""YOLO: one text file a picture, with boxes as fractions of it."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from inference.classes import class_of, normalise_name
from inference.faces import CLASSES
from inference.formats import files_under
from inference.texts import parse_yaml
from maskwatch.errors import InputError
from maskwatch.labels.files import SUBSETS, PictureIndex, errors_in, picture_size, read_bytes, read_text
from maskwatch.labels.records import LabelledImage, RawLabels
from maskwatch.labels.yolo_lines import YoloLine, have_keypoints, parse_line, read_face

logger = logging.getLogger(__name__)

YAML = (".yaml", ".yml")
SUFFIXES = (*YAML, ".names", ".labels", ".txt")
NAME_LISTS = ("classes", "labels", "predefined_classes", "class_names", "names")
OTHER_TEXTS = (*SUBSETS, "readme", "license", "notes")


def may_be_labels(file: Path) -> bool:
    return file.suffix.lower() == ".txt" and file.name.lower().split(".")[0] not in (*NAME_LISTS, *OTHER_TEXTS)


def read_yolo(folder: Path, root: Path, pictures: PictureIndex, by_number: bool) -> RawLabels:
    """As in YOLO itself, a picture that has no label file, in a folder where others have, has no faces.

    `by_number` says that the user gives the classes' meanings by number, so that no default order may be assumed.
    """
    texts = files_under(root, SUFFIXES)
    lists = class_lists(root, texts)
    names = class_names(lists)
    if not names and not by_number:
        logger.info("%s has no list of classes, so 0 is mask, 1 is no_mask and 2 is unsure", root)
        names = dict(enumerate(CLASSES))
    files = [
        file
        for file in (texts if folder == root else files_under(folder, SUFFIXES))
        if may_be_labels(file) or (file.suffix.lower() == ".txt" and file.stem in pictures.by_stem)
    ]
    lines = {file: read_lines(file) for file in files}
    keypoints = any("kpt_shape" in read_text(file) for file in lists) or have_keypoints(
        line for numbered in lines.values() for line in numbered.values()
    )
    images = [read_image(file, lines[file], pictures, names, keypoints) for file in files]
    if unlabelled := pictures.without_labels(images):
        logger.info(
            "%d pictures have no label file and are taken to have no faces, such as %s", len(unlabelled), unlabelled[0]
        )
    images += [LabelledImage(path, ()) for path in unlabelled]
    return RawLabels(sorted(images, key=lambda image: image.path), list(names.values()))


def class_lists(root: Path, texts: Sequence[Path]) -> dict[Path, dict[int, str]]:
    """The data set's lists of classes, which for one subset lie a folder up."""
    above = sorted(root.resolve().parent.iterdir()) if root.resolve().name.lower() in OTHER_TEXTS else []
    return {file: _listed(file) for file in (*texts, *above) if _is_list(file)}


def class_names(lists: dict[Path, dict[int, str]]) -> dict[int, str]:
    """The lists must agree: labelImg writes one in each folder, in the order in which the classes were first used."""

    def meaning(name: str) -> str:
        return class_of(name) or normalise_name(name)

    if not lists:
        return {}
    longest = max(lists, key=lambda file: len(lists[file]))
    for file, names in lists.items():
        if any(meaning(name) != meaning(lists[longest].get(number, "")) for number, name in names.items()):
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
            settings = parse_yaml(read_bytes(file))
            fields = {str(key).lower(): value for key, value in settings.items()} if isinstance(settings, dict) else {}
            names = fields.get("names")
        else:
            names = list(filter(str.strip, read_text(file).splitlines()))
        if not names or not isinstance(names, list | dict):
            raise ValueError("it lists no classes" + " under `names`" * (file.suffix.lower() in YAML))
        return {int(n): str(name) for n, name in (names.items() if isinstance(names, dict) else enumerate(names))}


def read_lines(file: Path) -> dict[int, YoloLine]:
    """By line number."""
    lines = {}
    for number, text in enumerate(read_text(file).splitlines(), 1):
        if text.strip():
            with errors_in(f"{file}, line {number}"):
                if line := parse_line(text):
                    lines[number] = line
    return lines


def read_image(
    file: Path, lines: dict[int, YoloLine], pictures: PictureIndex, names: dict[int, str], keypoints: bool
) -> LabelledImage:
    with errors_in(file):
        path = pictures.find(f"{file.stem}.jpg", file)
    if not path.is_file():
        raise InputError(f"{file}: no picture of that name is under {pictures.root}, and YOLO boxes need its size")
    size, faces = picture_size(path), []
    for number, line in lines.items():
        with errors_in(f"{file}, line {number}"):
            faces.append(read_face(line.values, _class_name(line.class_field, names), size, keypoints))
    return LabelledImage(path, tuple(faces), size)


def _class_name(field: str, names: dict[int, str]) -> str:
    """Without a list of names, a class is named by its number."""
    if field[0].isalpha():
        return field
    number = float(field)
    if not number.is_integer() or (names and number not in names):
        raise ValueError(f"class {field} is not among {names or 'the whole numbers'}")
    return names.get(int(number), f"{number:.0f}")
