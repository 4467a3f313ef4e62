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
MAX_JSON_BYTES = 250_000_000
MAX_LIST_BYTES = 50_000_000
"""For WIDER FACE's and MAFA's files, whose originals have at most a tenth of this."""
MAX_SMALL_FILE_BYTES = 2_000_000
"""For one picture's labels, and for a list of classes."""
SUBSETS = ("train", "val", "valid", "validation", "test", "default")


@contextmanager
def errors_in(source: object) -> Iterator[None]:
    """Turns whatever a malformed file raises into an error that names `source`."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{source}: {error} is missing") from error
    except MemoryError:
        raise InputError(f"{source} is too large for this machine's memory") from None
    except (ValueError, TypeError, AttributeError, OverflowError, SyntaxError, RecursionError) as error:
        raise InputError(f"{source}: {error}") from error


@contextmanager
def gc_paused() -> Iterator[None]:
    """The garbage collector would spend a third of a large file's reading time on looking for cycles that it lacks."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def read_bytes(file: Path, limit: int = MAX_SMALL_FILE_BYTES) -> bytes:
    if file.stat().st_size > limit:
        raise InputError(f"{file} is over the limit of {limit // 10**6} MB for this kind of label file")
    return file.read_bytes()


def read_text(file: Path, limit: int = MAX_SMALL_FILE_BYTES) -> str:
    return decode_text(read_bytes(file, limit))


def picture_size(path: Path) -> tuple[int, int]:
    """The width and height after EXIF rotation, as the detector sees them."""
    try:
        with Image.open(path) as header:
            # The base class's method is called, since the PNG reader's own decodes the whole picture.
            rotated = Image.Image.getexif(header).get(ExifTags.Base.Orientation, 1) >= 5
            return (header.height, header.width) if rotated else header.size
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {error}") from error


def data_set_root(folder: Path) -> Path:
    """Labels in a folder of their own, such as `labels` or `labels/train`, have their pictures beside that folder."""
    for inner in (folder.resolve(), folder.resolve().parent):
        if inner.name.lower() in LABEL_FOLDERS and not files_under(folder):
            return inner.parent
    return folder


class PictureIndex:
    """The pictures under a data set's root, by name. Unless `search`, they are not looked for."""

    def __init__(self, root: Path, search: bool = True) -> None:
        self.root, self.search = root, search

    @cached_property
    def by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in files_under(self.root, SUFFIXES):
            found[original_stem(file.stem)].append(file)
        return dict(found)

    def find(self, name: str, label_file: Path) -> Path:
        """The picture that `label_file` calls `name`. Tools write paths of other machines, or drop the suffix."""
        name = name.replace("\\", "/")
        if not self.search:
            return self.root / name
        # Label Studio names a file on its own disk by a URL.
        named = PurePosixPath(unquote(name.partition("?d=")[2]) or name)
        for folder in (label_file.parent, self.root, *(self.root / folder for folder in PICTURE_FOLDERS)):
            if (folder / named).is_file():
                return folder / named
        stem = named.stem if named.suffix.lower() in SUFFIXES else named.name
        candidates = self.by_stem.get(original_stem(stem), [])
        candidates = [file for file in candidates if file.stem == stem] or candidates
        hints = {*named.parts, *label_file.parts, label_file.stem.removeprefix("instances_")}
        fits = [len(hints.intersection(file.parts)) for file in candidates]
        best = [file for file, fit in zip(candidates, fits, strict=True) if fit == max(fits)]
        if len(best) > 1:
            raise ValueError(f"{name} could be {best[0]} or {best[1]}")
        return best[0] if best else self.root / named

    def without_labels(self, images: Sequence[LabelledImage]) -> list[Path]:
        """The other pictures in the folders of `images`."""
        labelled = {image.path.absolute() for image in images}
        folders = {path.parent for path in labelled}
        paths = [(path, path.absolute()) for candidates in self.by_stem.values() for path in candidates]
        return [path for path, absolute in paths if absolute.parent in folders and absolute not in labelled]
