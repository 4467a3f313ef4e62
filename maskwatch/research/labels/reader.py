"""Tells the label formats apart."""

from pathlib import Path

from inference.formats import files_under
from maskwatch.errors import InputError
from maskwatch.research.labels.coco import read_coco
from maskwatch.research.labels.files import data_set_root
from maskwatch.research.labels.records import LabelledImage
from maskwatch.research.labels.voc import read_voc
from maskwatch.research.labels.yolo import label_files, read_yolo

EXPECTED = "give a COCO .json file, or a folder of Pascal VOC .xml or YOLO .txt files with their pictures"


def read_labels(path: Path) -> list[LabelledImage]:
    """Every picture of a COCO, Pascal VOC or YOLO data set, those without faces included."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    images = read_folder(path) if path.is_dir() else read_file(path)
    if not images:
        raise InputError(f"{path} lists no pictures")
    return images


def read_file(file: Path) -> list[LabelledImage]:
    match file.suffix.lower():
        case ".json":
            return read_coco(file)
        case ".xml":
            return read_voc([file], data_set_root(file.parent))
        case ".yaml" | ".yml" | ".names" | ".data":
            return read_yolo(label_files(file.parent), file.parent)
    raise InputError(f"{file} is not a known kind of labels: {EXPECTED}")


def read_folder(folder: Path) -> list[LabelledImage]:
    root = data_set_root(folder)
    # Label Studio puts a notes.json in its YOLO exports.
    coco = [file for file in files_under(folder, {".json"}) if file.name != "notes.json"]
    if len(coco) > 1:
        raise InputError(f"{folder} holds several JSON files, such as {coco[0]} and {coco[1]}: name the one to read")
    if coco:
        return read_coco(coco[0])
    if voc := files_under(folder, {".xml"}):
        return read_voc(voc, root)
    if yolo := label_files(folder):
        return read_yolo(yolo, root)
    raise InputError(f"{folder} holds no labels: {EXPECTED}")
