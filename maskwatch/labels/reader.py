"""Tells the label formats apart."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inference.faces import CLASSES
from inference.formats import files_under
from maskwatch.errors import InputError
from maskwatch.labels import detect_output
from maskwatch.labels.classes import ClassMap
from maskwatch.labels.coco import read_coco
from maskwatch.labels.files import MAX_JSON_BYTES, PictureIndex, data_set_root, errors_in, gc_paused, read_text
from maskwatch.labels.mafa import read_mafa
from maskwatch.labels.names import original_stem
from maskwatch.labels.records import LabelledImage, RawLabels
from maskwatch.labels.voc import read_image, read_voc
from maskwatch.labels.wider import is_wider, read_wider
from maskwatch.labels.yolo import may_be_labels, read_yolo

EXPECTED = (
    "give a COCO .json file, a folder of Pascal VOC .xml or YOLO .txt files with their pictures, "
    "WIDER FACE's .txt file or MAFA's .mat file"
)


def read_labels(
    path: Path, pictures: Path | None = None, *, locate: bool = True, classes: ClassMap | None = None
) -> list[LabelledImage]:
    """Every picture of a data set, those without faces included.

    The pictures are looked for beside the labels, or under `pictures`. A caller that will not open them can save that
    search with `locate=False`, where the format allows.
    """
    return read_label_sets([path], pictures, locate=locate, classes=classes)[0]


@gc_paused()
def read_label_sets(
    paths: Sequence[Path], pictures: Path | None = None, *, locate: bool = True, classes: ClassMap | None = None
) -> list[list[LabelledImage]]:
    """`read_labels` for several data sets that share one mapping of classes."""
    reader = _Reader(pictures, locate, classes or ClassMap())
    sets = list(map(reader.read, paths))
    reader.classes.check_used(sets)
    return list(map(reader.classes.apply, sets, paths))


def fold_files(folder: Path) -> list[Path]:
    """The test part of each fold, if `dataset split` wrote this folder. Together they hold each picture once."""
    count = len(list(folder.glob("fold-*/test.json")))
    if count == 1:
        raise InputError(f"{folder} holds only one fold: name its test.json")
    return [folder / f"fold-{number}" / "test.json" for number in range(1, count + 1)]


@dataclass(frozen=True)
class _Reader:
    pictures: Path | None
    locate: bool
    classes: ClassMap

    def read(self, path: Path) -> RawLabels:
        for named in (path, self.pictures or path):
            if not named.exists():
                raise InputError(f"{named} does not exist")
        labels = self._read_folder(path) if path.is_dir() else self._read_file(path)
        if not labels.images:
            raise InputError(f"{path} lists no pictures")
        return labels

    def _read_file(self, file: Path) -> RawLabels:
        root = self.pictures or data_set_root(file.parent)
        index = PictureIndex(root, self.locate)
        match file.suffix.lower():
            case ".json":
                with errors_in(f"{file} is not JSON"):
                    parsed = json.loads(read_text(file, MAX_JSON_BYTES))
                if detect_output.is_detect_json(parsed):
                    return detect_output.as_labels(detect_output.from_json(parsed, file), file, index)
                return read_coco(parsed, file, index)
            case suffix if suffix in detect_output.TABLE_SUFFIXES:
                return detect_output.as_labels(detect_output.from_table(file), file, index)
            case ".mat":
                return RawLabels(read_mafa(file, index), CLASSES)
            case ".txt" if is_wider(file):
                return RawLabels(read_wider(file, index))
            case ".xml":
                return RawLabels([read_image(file, PictureIndex(root))])
            case ".yaml" | ".yml" | ".names" | ".data":
                return self._read_yolo(file.parent, file.parent)
            case ".zip":
                raise InputError(f"{file} is an archive: unpack it, and give the folder")
        raise InputError(f"{file} is not a known kind of labels: {EXPECTED}")

    def _read_folder(self, folder: Path) -> RawLabels:
        if folds := list(map(self.read, fold_files(folder))):
            return RawLabels([image for fold in folds for image in fold.images], folds[0].listed_names)
        found = defaultdict(list)
        for file in files_under(folder, {".json", ".mat", ".xml", ".txt"}):
            if file.name != "notes.json":  # Label Studio puts one in its YOLO exports.
                found[file.suffix.lower()].append(file)
        voc, yolo = found[".xml"], list(filter(may_be_labels, found[".txt"]))
        whole_sets = found[".json"] or [file for file in yolo if "bbx_gt" in file.name.lower()] or found[".mat"]
        if len(whole_sets) > 1:
            first, second, *_ = whole_sets
            raise InputError(f"{folder} holds several label files, such as {first} and {second}: name the one to read")
        if whole_sets:
            labels = self._read_file(whole_sets[0])
            check_labelled_once(labels.images, whole_sets[0], voc + yolo)
            return labels
        root = data_set_root(folder)
        if voc:
            return read_voc(voc, PictureIndex(self.pictures or root))
        if yolo:
            return self._read_yolo(folder, root)
        raise InputError(f"{folder} holds no labels: {EXPECTED}")

    def _read_yolo(self, folder: Path, root: Path) -> RawLabels:
        return read_yolo(folder, root, PictureIndex(self.pictures or root), self.classes.has_numbers)


def check_labelled_once(images: Sequence[LabelledImage], file: Path, others: Sequence[Path]) -> None:
    """A sample's pre-labels must not be read in place of corrected labels that were unpacked beside them."""
    stems = {original_stem(image.path.stem) for image in images} if others else set()
    if duplicate := next((other for other in others if original_stem(other.stem) in stems), None):
        raise InputError(f"{file} and {duplicate} label the same picture: name the file or the folder to read")
