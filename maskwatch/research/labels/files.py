"""Finding a data set's files, and naming the one at fault."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath

import charset_normalizer

from inference.formats import SUFFIXES, files_under
from maskwatch.errors import InputError

LABEL_FOLDERS = ("annotations", "labels")
PICTURE_FOLDERS = ("images", "JPEGImages")


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Turns whatever a malformed file raises into an error that names `place`."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, SyntaxError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error


def read_text(file: Path) -> str:
    return str(charset_normalizer.from_bytes(file.read_bytes()).best())


def data_set_root(folder: Path) -> Path:
    """Labels in a folder of their own, such as `labels` or `labels/train`, have their pictures beside that folder."""
    for inner in (folder.resolve(), folder.resolve().parent):
        if inner.name.lower() in LABEL_FOLDERS and not files_under(folder):
            return inner.parent
    return folder


class Pictures:
    """The pictures under a data set's root, by name."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for file in files_under(self.root, SUFFIXES):
            found[file.stem].append(file)
        return dict(found)

    def find(self, name: str, label_file: Path) -> Path:
        """The picture that `label_file` calls `name`. Tools write paths of other machines, or drop the suffix."""
        given = PurePosixPath(name.replace("\\", "/"))
        for folder in (label_file.parent, self.root, *(self.root / folder for folder in PICTURE_FOLDERS)):
            if (folder / given).is_file():
                return folder / given
        alike = self.by_stem.get(given.stem if given.suffix.lower() in SUFFIXES else given.name, [])
        hints = {*given.parts, *label_file.parts, label_file.stem.removeprefix("instances_")}
        fits = [len(hints.intersection(file.parts)) for file in alike]
        best = [file for file, fit in zip(alike, fits, strict=True) if fit == max(fits)]
        if len(best) > 1:
            raise ValueError(f"{name} could be {best[0]} or {best[1]}")
        return best[0] if best else self.root / given
