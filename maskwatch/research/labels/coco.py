"""COCO: one JSON file for all pictures."""

import json
from pathlib import Path
from typing import Any

from maskwatch.research.labels.files import Pictures, blaming, data_set_root
from maskwatch.research.labels.records import LabelledFace, LabelledImage, class_of

STANDARD_KEYS = frozenset({"id", "image_id", "category_id", "bbox", "area", "iscrowd", "segmentation", "attributes"})


def read_coco(file: Path) -> list[LabelledImage]:
    pictures = Pictures(data_set_root(file.parent))
    with blaming(file):
        coco = json.loads(file.read_bytes())
        if not isinstance(coco, dict) or "images" not in coco:
            raise ValueError('COCO labels are an object with "images", "annotations" and "categories"')
        names = {category["id"]: category["name"] for category in coco["categories"]}
        used = {annotation["category_id"] for annotation in coco["annotations"]}
        if unlisted := used - names.keys():
            raise ValueError(f"category {unlisted.pop()!r} is used but not listed")
        labels = {category: class_of(names[category]) for category in used}
        faces: dict[Any, list[LabelledFace]] = {image["id"]: [] for image in coco["images"]}
        if len(faces) < len(coco["images"]):
            raise ValueError("two images have the same id")
        for annotation in coco["annotations"]:
            with blaming(f"{file}, annotation {annotation.get('id')}"):
                if annotation["image_id"] not in faces:
                    raise ValueError(f"image {annotation['image_id']!r} is not listed")
                faces[annotation["image_id"]].append(read_face(annotation, labels[annotation["category_id"]]))
        return [
            LabelledImage(
                pictures.find(image["file_name"], file),
                tuple(faces[image["id"]]),
                (int(image["width"]), int(image["height"])) if image.get("width") else None,
                image,
            )
            for image in coco["images"]
        ]


def read_face(annotation: dict[str, Any], label: str | None) -> LabelledFace:
    if len(annotation["bbox"]) != 4:
        raise ValueError("a bbox is x, y, width and height")
    x, y, width, height = map(float, annotation["bbox"])
    extras = {key: value for key, value in annotation.items() if key not in STANDARD_KEYS}
    ignore = bool(int(annotation.get("iscrowd") or annotation.get("ignore") or 0))
    return LabelledFace((x, y, x + width, y + height), label, ignore, extras | dict(annotation.get("attributes") or {}))
