"""Scores the output of `maskwatch detect`, which names pictures by their paths."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath, PurePosixPath

from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import Predictions
from maskwatch.labels.detect_output import FacesByFile
from maskwatch.labels.names import original_stem

logger = logging.getLogger(__name__)


def to_predictions(found: FacesByFile, images: Sequence[LabelledImage], file: Path, *, complete: bool) -> Predictions:
    """If the output is `complete`, it lists pictures without faces too, so one that it lacks was never analysed."""
    names = _pair_by_path(found, images, file)
    if found and not names:
        raise InputError(f"{file} names no picture of the labels: it has {next(iter(found))}, they {images[0].path}")
    analysed = {index: faces for index, name in names.items() if (faces := found[name]) is not None}
    if complete and (lacking := [image.path for index, image in enumerate(images) if index not in analysed]):
        raise InputError(
            f"{file} has no result for {len(lacking)} of {len(images)} labelled pictures, such as {lacking[0]}, "
            "whose faces would count as missed: run `maskwatch detect` on them all"
        )
    if others := found.keys() - names.values():
        logger.warning("%d pictures of %s are not in the labels and are left out: %s", len(others), file, min(others))
    by_picture = [analysed.get(index, []) for index in range(len(images))]
    if all(face.counted_as for picture in by_picture for face in picture):
        logger.info("%s holds only counted faces, which lowers AP: `detect --min-score 0.05` lists the others", file)
    return Predictions.of(by_picture)


def _pair_by_path(names: Collection[str], images: Sequence[LabelledImage], file: Path) -> dict[int, str]:
    """Each labelled picture's name in the output. The two may have been made in different folders or machines.

    Pictures pair by their file's name. Where several folders use a name, those whose paths end most alike pair.
    """
    paths = [Path(os.path.normpath(image.path.absolute())) for image in images]
    by_stem = defaultdict(list)
    for index, path in enumerate(paths):
        by_stem[original_stem(path.stem)].append(index)
    pairs = []
    for name in names:
        written = PurePosixPath(name.replace("\\", "/"))
        depths = {
            index: _common_folders(written, paths[index]) for index in by_stem.get(original_stem(written.stem), ())
        }
        deepest = [index for index, depth in depths.items() if depth == max(depths.values())]
        for index in [index for index in deepest if paths[index].name == written.name] or deepest:
            pairs.append((index, name, depths[index]))
    best: dict[Path, int] = defaultdict(int)
    for index, _, depth in pairs:
        best[paths[index].parent] = max(best[paths[index].parent], depth)
    name_of: dict[int, str] = {}
    index_of: dict[str, int] = {}
    for index, name, depth in pairs:
        if depth < best[paths[index].parent]:  # Another folder of the output is the one that was labelled.
            continue
        if name_of.setdefault(index, name) != name:
            raise InputError(f"{file}: the labelled {images[index].path} could be {name_of[index]} or {name}")
        if index_of.setdefault(name, index) != index:
            raise InputError(f"{file}: {name} could be {images[index_of[name]].path} or {images[index].path}")
    return name_of


def _common_folders(one: PurePath, other: PurePath) -> int:
    """How many folders have the same names, counting up from the files."""
    alike = [first == second for first, second in zip(one.parts[-2::-1], other.parts[-2::-1], strict=False)]
    return [*alike, False].index(False)
