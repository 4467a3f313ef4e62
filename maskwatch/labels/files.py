"""Finding a data set's files, and naming the one at fault."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from PIL import ExifTags, Image

from inference.formats import SUFFIXES, files_under
from inference.texts import decode_text
from maskwatch.errors import InputError
from maskwatch.labels.names import original_stem
from maskwatch.labels.records import LabelledImage

LABEL_FOLDERS = ("annotations", "labels", "wider_face_split", "mafa-label-test", "mafa-label-train")
PICTURE_FOLDERS = ("images", "JPEGImages")
SUBSETS = ("train", "val", "valid", "validation", "test", "default")


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Turns whatever a malformed file raises into an error that names `place`."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, SyntaxError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error


@contextmanager
def without_collection() -> Iterator[None]:
    """A third of the time to read a large file would go to looking for cycles, of which it has none."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def read_text(file: Path) -> str:
    return decode_text(file.read_bytes())


def picture_size(path: Path) -> tuple[int, int]:
    """Upright, as the detector sees it."""
    try:
        with Image.open(path) as header:
            # PNG's own method decodes the whole picture, in case a tag follows it.
            turned = Image.Image.getexif(header).get(ExifTags.Base.Orientation, 1) >= 5
            return (header.height, header.width) if turned else header.size
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {error}") from error


def data_set_root(folder: Path) -> Path:
    """Labels in a folder of their own, such as `labels` or `labels/train`, have their pictures beside that folder."""
    for inner in (folder.resolve(), folder.resolve().parent):
        if inner.name.lower() in LABEL_FOLDERS and not files_under(folder):
            return inner.parent
    return folder


class Pictures:
    """The pictures under a data set's root, by name. Unless `wanted`, they are not looked for."""

    def __init__(self, root: Path, wanted: bool = True) -> None:
        self.root, self.wanted = root, wanted

    @cached_property
    def by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in files_under(self.root, SUFFIXES):
            found[original_stem(file.stem)].append(file)
        return dict(found)

    def find(self, name: str, label_file: Path) -> Path:
        """The picture that `label_file` calls `name`. Tools write paths of other machines, or drop the suffix."""
        name = name.replace("\\", "/")
        if not self.wanted:
            return self.root / name
        # Label Studio names a file on its own disk by a URL.
        given = PurePosixPath(unquote(name.partition("?d=")[2]) or name)
        for folder in (label_file.parent, self.root, *(self.root / folder for folder in PICTURE_FOLDERS)):
            if (folder / given).is_file():
                return folder / given
        stem = given.stem if given.suffix.lower() in SUFFIXES else given.name
        alike = self.by_stem.get(original_stem(stem), [])
        alike = [file for file in alike if file.stem == stem] or alike
        hints = {*given.parts, *label_file.parts, label_file.stem.removeprefix("instances_")}
        fits = [len(hints.intersection(file.parts)) for file in alike]
        best = [file for file, fit in zip(alike, fits, strict=True) if fit == max(fits)]
        if len(best) > 1:
            raise ValueError(f"{name} could be {best[0]} or {best[1]}")
        return best[0] if best else self.root / given

    def without_labels(self, images: Sequence[LabelledImage]) -> list[Path]:
        """The other pictures in the folders of `images`."""
        labelled = {image.path.absolute() for image in images}
        folders = {path.parent for path in labelled}
        paths = [(path, path.absolute()) for alike in self.by_stem.values() for path in alike]
        return [path for path, whole in paths if whole.parent in folders and whole not in labelled]
