"""Writes a data set into a folder of its own, never over anybody's work."""

import logging
import os
import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from maskwatch.errors import InputError
from maskwatch.folders import new_folder
from maskwatch.labels import LabelledImage
from maskwatch.labels.files import picture_size
from maskwatch.research.datasets.choices import LabelFormat
from maskwatch.research.datasets.folds import cameras_of
from maskwatch.research.datasets.formats import WRITERS

logger = logging.getLogger(__name__)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", newline="\n")


def convert(
    images: Sequence[LabelledImage],
    folder: Path,
    label_format: LabelFormat,
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """The labels in another layout, with a copy of each picture."""
    pictures, write = WRITERS[label_format]
    missing = {image.path for image in images if not image.path.is_file()}
    absent = f"{len(missing)} of {len(images)} pictures were not found, such as {min(missing, default='')}"
    if label_format in (LabelFormat.yolo, LabelFormat.darknet) and missing:
        raise InputError(f"{absent}, and YOLO labels cannot be read without them: give --pictures")
    renamed = []
    with new_folder(folder) as scratch:
        (scratch / pictures).mkdir()
        for image, name in zip(images, flat_names(images), strict=True):
            size = image.size
            if image.path not in missing:
                shutil.copyfile(image.path, scratch / pictures / name)
                size = size or picture_size(image.path)
            renamed.append(replace(image, path=Path(name), size=size))
            advance(1)
        write_files(scratch, write(with_cameras(renamed, images)))
    if missing:
        logger.warning("%s: their labels are written without them", absent)


def flat_names(images: Sequence[LabelledImage]) -> list[str]:
    """Names for one folder. Those that would share a label file take their folders' names, and then a number."""
    paths = [image.path.resolve() for image in images]
    root = os.path.commonpath([path.parent for path in paths])
    stems = [image.path.stem for image in images]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = ["_".join((*path.parent.relative_to(root).parts, path.stem)) for path in paths]
    uses = Counter(stem.casefold() for stem in stems)
    if max(uses.values()) > 1:
        stems = [f"{stem}_{number}" for number, stem in enumerate(stems, 1)]
    return [stem + image.path.suffix for stem, image in zip(stems, images, strict=True)]


def with_cameras(renamed: Sequence[LabelledImage], originals: Sequence[LabelledImage]) -> list[LabelledImage]:
    """Writes a picture's camera into its labels where only its old folder showed it."""
    return [
        image if camera == guessed_anew else replace(image, attributes={**image.attributes, "camera": camera})
        for image, camera, guessed_anew in zip(renamed, cameras_of(originals), cameras_of(renamed), strict=True)
    ]
