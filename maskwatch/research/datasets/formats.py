"""Label files, as each annotation tool takes them. Each function gives its files' texts by their paths."""

import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any
from xml.etree import ElementTree

from inference.classes import FACE, class_of
from inference.faces import CLASSES
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.records import CATEGORIES, MODEL_LABELLED, is_set
from maskwatch.research.datasets.choices import LabelFormat

logger = logging.getLogger(__name__)

Files = dict[str, str]
Images = Sequence[LabelledImage]
"""Each has its size, and the path that is to be written for it."""

# These say where the picture was on another machine.
STALE_KEYS = frozenset({"path", "dataset_id"})


def class_names(images: Images) -> list[str]:
    return [*CLASSES, "face"] if any(not face.label for image in images for face in image.faces) else list(CLASSES)


def coco_text(images: Images, categories: Mapping[int, str], *, outlines: bool = False) -> str:
    """Pictures keep their ids, so that a results file made for the originals still fits."""
    categories = dict(categories)
    needed = {face.label or FACE for image in images for face in image.faces}
    # Without no_mask among the categories, a reader must suspect that `face` means a bare face.
    for name in sorted((needed | {"no_mask"} if FACE in needed else needed) - set(map(class_of, categories.values()))):
        categories[max(categories, default=0) + 1] = name
    ids = {class_of(name): number for number, name in categories.items()}
    own_ids = [image.attributes.get("id") for image in images]
    image_ids = own_ids if None not in own_ids else range(1, len(images) + 1)
    pictures: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, image in zip(image_ids, images, strict=True):
        kept = {key: value for key, value in image.attributes.items() if key not in STALE_KEYS}
        size = dict(zip(("width", "height"), image.size or (), strict=False))
        pictures.append(kept | {"id": image_id, "file_name": image.path.as_posix()} | size)
        for face in image.faces:
            keys = {"id": len(annotations) + 1, "image_id": image_id, "category_id": ids[face.label or FACE]}
            annotations.append(keys | _annotation(face, outlines))
    listed = [{"id": number, "name": name, "supercategory": ""} for number, name in categories.items()]
    sections = {"categories": listed, "images": pictures, "annotations": annotations}
    # One entry a line, for those who correct labels in a text editor.
    parts = (f'"{key}": [\n' + ",\n".join(map(json.dumps, entries)) + "\n]" for key, entries in sections.items())
    return '{"info": {}, "licenses": [],\n' + ",\n".join(parts) + "}\n"


def _annotation(face: LabelledFace, outline: bool) -> dict[str, Any]:
    """COCO Annotator drops a box that has no outline, and CVAT and Label Studio would show one that has twice."""
    x1, y1, x2, y2 = (round(edge, 2) for edge in face.box)
    width, height = round(x2 - x1, 2), round(y2 - y1, 2)
    box = {"bbox": [x1, y1, width, height], "area": round(width * height, 2), "iscrowd": int(face.ignore)}
    if outline:
        corners = [x1, y1, x2, y1, x2, y2, x1, y2]
        return box | {"segmentation": [corners], "isbbox": True, "metadata": dict(face.attributes)}
    return box | {"segmentation": [], "attributes": dict(face.attributes)}


def coco(images: Images, *, outlines: bool = False) -> Files:
    names = class_names(images)
    categories = {number: name for number, name in CATEGORIES.items() if name in names}
    return {"annotations.json": coco_text(images, categories, outlines=outlines)}


def voc(images: Images) -> Files:
    return {
        "labelmap.txt": _lines(f"{name}:::" for name in class_names(images)),
        "ImageSets/Main/default.txt": _lines(image.path.stem for image in images),
        **{f"Annotations/{image.path.stem}.xml": _voc_text(image) for image in images},
    }


def _voc_text(image: LabelledImage) -> str:
    def add(parent: ElementTree.Element, tag: str, **texts: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, text in texts.items():
            ElementTree.SubElement(element, name).text = str(text)
        return element

    root = ElementTree.Element("annotation")
    ElementTree.SubElement(root, "filename").text = image.path.name
    width, height = image.size or (0, 0)
    add(root, "size", width=width, height=height, depth=3)
    for face in image.faces:
        element = add(root, "object", name=face.label or "face", truncated=0, difficult=int(face.ignore))
        x1, y1, x2, y2 = (f"{round(edge, 2):.10g}" for edge in face.box)
        add(element, "bndbox", xmin=x1, ymin=y1, xmax=x2, ymax=y2)
        attributes = add(element, "attributes")
        for name, value in face.attributes.items():
            add(attributes, "attribute", name=name, value=value)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def yolo(images: Images) -> Files:
    names = class_names(images)
    return {
        "classes.txt": _lines(names),
        "data.yaml": _lines(["train: images", "val: images", "names:", *(f"  {n}: {c}" for n, c in enumerate(names))]),
        **_yolo_texts(images, names, "labels"),
    }


def darknet(images: Images) -> Files:
    names = class_names(images)
    return {
        "obj.names": _lines(names),
        "obj.data": _lines([f"classes = {len(names)}", "train = data/train.txt", "names = data/obj.names"]),
        "train.txt": _lines(f"data/obj_train_data/{image.path.name}" for image in images),
        **_yolo_texts(images, names, "obj_train_data"),
    }


def _yolo_texts(images: Images, names: list[str], folder: str) -> Files:
    faces = [face for image in images for face in image.faces]
    if ignored := sum(face.ignore for face in faces):
        logger.warning("YOLO cannot mark a region to ignore, so %d are left out; COCO and VOC keep them", ignored)
    files = {
        f"{folder}/{image.path.stem}.txt": _lines(_yolo_line(f, image, names) for f in image.faces if not f.ignore)
        for image in images
    }
    if drawn := sum(is_set(face.attributes, MODEL_LABELLED) for face in faces):
        files["README.txt"] = f"When this folder was made, {drawn} of its {len(faces)} boxes were model-labelled.\n"
    return files


def _yolo_line(face: LabelledFace, image: LabelledImage, names: list[str]) -> str:
    """Cut to the picture, since YOLO's trainers skip one with a value outside 0 to 1."""
    sides = (image.size or ()) * 2
    x1, y1, x2, y2 = (min(max(edge / side, 0), 1) for edge, side in zip(face.box, sides, strict=True))
    return f"{names.index(face.label or 'face')} {(x1 + x2) / 2:.6f} {(y1 + y2) / 2:.6f} {x2 - x1:.6f} {y2 - y1:.6f}"


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


WRITERS: dict[LabelFormat, tuple[str, Callable[[Images], Files]]] = {
    LabelFormat.coco: ("images", coco),
    LabelFormat.coco_annotator: ("images", partial(coco, outlines=True)),
    LabelFormat.voc: ("JPEGImages", voc),
    LabelFormat.yolo: ("images", yolo),
    LabelFormat.darknet: ("obj_train_data", darknet),
}
"""The folder of each format's pictures, and the writer of its labels."""
