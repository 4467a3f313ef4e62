"""Finds augmented copies of one picture by their names, so that no model is tested on a copy of what it learnt from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from maskwatch.labels.names import original_stem
from maskwatch.labels.records import LabelledImage

_EXTENSION = r"(?:jpe?g|png|bmp|webp|tiff?|gif|jfif)"
_CHANGE = (
    r"(?:aug(?:mented|mentation)?|[hv]?flip(?:ped|lr|ud)?|mirror(?:ed)?|rot(?:ated?|ation)?|blur(?:red)?|nois[ey]"
    r"|bright(?:ness|er)?|contrast|gr[ae]y(?:scale)?|shear(?:ed)?|crop(?:ped)?|copy)"
)
_COPY_MARK = re.compile(
    "|".join(
        (
            rf"(?:[_.-]{_EXTENSION})*[._-]rf[._-][0-9a-z]{{16,}}$",  # Roboflow: NAME_jpg.rf.HASH
            rf"^.*_original_(?=.+\.{_EXTENSION}_[0-9a-f-]{{36}}$)",  # Augmentor: FOLDER_original_NAME.jpg_UUID
            rf"\.{_EXTENSION}_[0-9a-f-]{{36}}$",
            rf"(?<=.)[ _-]+{_CHANGE}(?:[ _-]*\(?\d{{1,3}}\)?)?$",  # scripts: NAME_aug_3, NAME_rot90, NAME - Copy (2)
            rf"^{_CHANGE}(?:[_-]?\d{{1,3}})?[_-](?=.)",  # scripts: aug_3_NAME
        )
    ),
    re.IGNORECASE,
)


def source_stem(stem: str) -> str:
    """The name of the picture that this one was made from, or its own if it bears no mark of a copy."""
    stem, marks = original_stem(stem), 1
    while marks:
        stem, marks = _COPY_MARK.subn("", stem, count=1)
    return original_stem(stem)


def families(images: Sequence[LabelledImage]) -> list[int]:
    """For each picture, the index of the one picture that stands for it and all its copies.

    Cameras' folders may hold different pictures of one name, so a copy belongs to any original beside it.
    """
    by_source: dict[str, list[int]] = defaultdict(list)
    for index, image in enumerate(images):
        by_source[source_stem(image.path.stem)].append(index)
    family = list(range(len(images)))
    for source, indices in by_source.items():
        if len(indices) == 1:
            continue
        indices.sort(key=lambda index: images[index].path)
        paths = {index: images[index].path for index in indices}
        copies = [index for index in indices if original_stem(paths[index].stem) != source]
        originals: dict[Path, int] = {paths[index].parent: index for index in sorted(set(indices) - set(copies))}
        if all(paths[copy].parent in originals for copy in copies):
            for copy in copies:
                family[copy] = originals[paths[copy].parent]
        else:
            for index in indices:
                family[index] = indices[0]
    return family
