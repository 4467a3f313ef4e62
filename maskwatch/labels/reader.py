"""Tells the label formats apart."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from inference.formats import files_under
from maskwatch.errors import InputError
from maskwatch.labels.coco import read_coco
from maskwatch.labels.files import PictureIndex, data_set_root, gc_paused
from maskwatch.labels.mafa import read_mafa
from maskwatch.labels.names import original_stem
from maskwatch.labels.records import LabelledImage
from maskwatch.labels.voc import read_image, read_voc
from maskwatch.labels.wider import is_wider, read_wider
from maskwatch.labels.yolo import may_be_labels, read_yolo

EXPECTED = (
    "give a COCO .json file, a folder of Pascal VOC .xml or YOLO .txt files with their pictures, "
    "WIDER FACE's .txt file or MAFA's .mat file"
)


@gc_paused()
def read_labels(path: Path, pictures: Path | None = None, *, locate: bool = True) -> list[LabelledImage]:
    """Every picture of a data set, those without faces included.

    The pictures are looked for beside the labels, or under `pictures`. Whoever will not open them saves that search
    with `locate=False`, where the format allows.
    """
    for named in (path, pictures or path):
        if not named.exists():
            raise InputError(f"{named} does not exist")
    images = read_folder(path, pictures, locate) if path.is_dir() else read_file(path, pictures, locate)
    if not images:
        raise InputError(f"{path} lists no pictures")
    return images


def read_file(file: Path, pictures: Path | None, locate: bool) -> list[LabelledImage]:
    root = pictures or data_set_root(file.parent)
    match file.suffix.lower():
        case ".json":
            return read_coco(file, PictureIndex(root, locate))
        case ".mat":
            return read_mafa(file, PictureIndex(root, locate))
        case ".txt" if is_wider(file):
            return read_wider(file, PictureIndex(root, locate))
        case ".xml":
            return [read_image(file, PictureIndex(root))]
        case ".yaml" | ".yml" | ".names" | ".data":
            return read_yolo(file.parent, file.parent, PictureIndex(pictures or file.parent))
        case ".zip":
            raise InputError(f"{file} is an archive: unpack it, and give the folder")
    raise InputError(f"{file} is not a known kind of labels: {EXPECTED}")


def read_folder(folder: Path, pictures: Path | None, locate: bool) -> list[LabelledImage]:
    found = defaultdict(list)
    for file in files_under(folder, {".json", ".mat", ".xml", ".txt"}):
        if file.name != "notes.json":  # Label Studio puts one in its YOLO exports
            found[file.suffix.lower()].append(file)
    voc, yolo = found[".xml"], list(filter(may_be_labels, found[".txt"]))
    single_files = found[".json"] or [file for file in yolo if "bbx_gt" in file.name.lower()] or found[".mat"]
    if len(single_files) > 1:
        raise InputError(
            f"{folder} holds several label files, such as {single_files[0]} and {single_files[1]}: name the one to read"
        )
    if single_files:
        images = read_file(single_files[0], pictures, locate)
        check_labelled_once(images, single_files[0], voc + yolo)
        return images
    root = data_set_root(folder)
    if voc:
        return read_voc(voc, PictureIndex(pictures or root))
    if yolo:
        return read_yolo(folder, root, PictureIndex(pictures or root))
    raise InputError(f"{folder} holds no labels: {EXPECTED}")


def check_labelled_once(images: Sequence[LabelledImage], file: Path, others: Sequence[Path]) -> None:
    """Corrected labels unpacked beside a sample's pre-labels must not lose to them."""
    stems = {original_stem(image.path.stem) for image in images} if others else set()
    if duplicate := next((other for other in others if original_stem(other.stem) in stems), None):
        raise InputError(f"{file} and {duplicate} label the same picture: name the file or the folder to read")
