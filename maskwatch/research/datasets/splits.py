"""Folds as files: `fold-1/train.json` and `fold-1/test.json`, which point to the pictures where they are."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from inference.faces import CLASSES
from maskwatch.folders import new_folder
from maskwatch.labels import ClassMap, LabelledImage, read_label_sets
from maskwatch.labels.reader import fold_files
from maskwatch.research.datasets.choices import Grouping
from maskwatch.research.datasets.folds import assign_folds, groups_of
from maskwatch.research.datasets.formats import coco_text
from maskwatch.research.datasets.writing import write_files

COLUMNS = ("fold", "groups", "pictures", *CLASSES, "face", "names")
MAX_NAMES_SHOWN = 5


def split(
    images: Sequence[LabelledImage], folder: Path, count: int = 3, by: Grouping = Grouping.camera, seed: int = 0
) -> list[dict[str, Any]]:
    """Writes the folds, and returns a row about each one's test part."""
    folds, groups = assign_folds(images, count, by, seed), groups_of(images, by)
    home = (folder / "fold").resolve()
    listed = [
        replace(
            image,
            path=Path(os.path.relpath(image.path.parent.resolve() / image.path.name, home)),
            attributes={"id": number, **image.attributes},
        )
        for number, image in enumerate(images, 1)
    ]
    rows = []
    with new_folder(folder) as scratch:
        for fold in range(1, count + 1):
            test = [image for image, own in zip(listed, folds, strict=True) if own == fold]
            train = [image for image, own in zip(listed, folds, strict=True) if own != fold]
            for name, part in (("train", train), ("test", test)):
                write_files(scratch, {f"fold-{fold}/{name}.json": coco_text(part, images[0].categories)})
            names = sorted({group for group, own in zip(groups, folds, strict=True) if own == fold})
            faces = Counter(face.label or "face" for image in test for face in image.faces if not face.ignore)
            shown = (
                ""
                if by is Grouping.picture
                else ", ".join(names[:MAX_NAMES_SHOWN] + ["..."][: len(names) > MAX_NAMES_SHOWN])
            )
            values = (fold, len(names), len(test), *(faces[name] for name in (*CLASSES, "face")), shown)
            rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows


def read_folds(
    path: Path, pictures: Path | None, *, locate: bool, classes: ClassMap | None = None
) -> tuple[list[LabelledImage], list[int]]:
    """The pictures and their folds, from a folder that `split` wrote. Any other labels have no folds."""
    files = fold_files(path)
    parts = read_label_sets(files or [path], pictures, locate=locate, classes=classes)
    folds = [number for number, part in enumerate(parts, 1) for _ in part]
    return [image for part in parts for image in part], folds if files else []
