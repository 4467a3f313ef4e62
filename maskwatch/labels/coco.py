"""COCO: one JSON file for all pictures."""

from pathlib import Path
from typing import Any

import numpy as np

from inference.classes import FACE
from maskwatch.labels.checks import check_bboxes
from maskwatch.labels.files import PictureIndex, errors_in
from maskwatch.labels.records import LabelledFace, LabelledImage, RawLabels, bounding_box

BOX_KEYS = frozenset({"id", "image_id", "category_id", "bbox", "area", "iscrowd", "segmentation"})
NOT_ATTRIBUTES = BOX_KEYS | {"attributes", "ignore", "color", "isbbox", "metadata"}


def read_coco(coco: Any, file: Path, pictures: PictureIndex) -> RawLabels:
    with errors_in(file):
        if not isinstance(coco, dict) or "images" not in coco:
            raise ValueError(
                'COCO labels are an object with "images", "annotations" and "categories"; '
                "from an annotation tool, export COCO and not its own JSON"
            )
        names = {category["id"]: str(category["name"]) for category in coco["categories"]}
        used = {annotation["category_id"] for annotation in coco["annotations"]}
        if unlisted := used - names.keys():
            raise ValueError(f"category {unlisted.pop()!r} is used but not listed")
        faces: dict[Any, list[LabelledFace]] = {image["id"]: [] for image in coco["images"]}
        if len(faces) < len(coco["images"]):
            raise ValueError("two images have the same id")
        for annotation in coco["annotations"]:
            try:
                if annotation["image_id"] not in faces:
                    raise ValueError(f"image {annotation['image_id']!r} is not listed")
                if face := read_face(annotation, names[annotation["category_id"]]):
                    faces[annotation["image_id"]].append(face)
            except Exception:  # Entering `errors_in` for each annotation would cost as much as reading it.
                with errors_in(f"{file}, annotation {annotation.get('id')}"):
                    raise
        images = [
            LabelledImage(
                pictures.find(image["file_name"], file),
                tuple(faces[image["id"]]),
                (int(image["width"]), int(image["height"])) if image.get("width") else None,
                image,
                names,
            )
            for image in coco["images"]
        ]
        corners = np.array([face.box for own in faces.values() for face in own]).reshape(-1, 4)
        corners[:, 2:] -= corners[:, :2]
        check_bboxes(corners, np.repeat(np.arange(len(images)), [len(own) for own in faces.values()]), images)
    return RawLabels(images, list(names.values()))


def read_face(annotation: dict[str, Any], name: str) -> LabelledFace | None:
    """None for the box of zeros that COCO Annotator exports for an object that was added but never drawn."""
    if not annotation.get("bbox") and (polygons := annotation.get("segmentation")) and isinstance(polygons, list):
        box = bounding_box([float(value) for polygon in polygons for value in polygon])
    elif len(annotation["bbox"]) == 4:
        x, y, width, height = map(float, annotation["bbox"])
        box = x, y, x + width, y + height
    else:
        raise ValueError("a bbox is x, y, width and height")
    if not any(box):
        return None
    attributes = {}
    if not BOX_KEYS.issuperset(annotation):
        attributes = {key: annotation[key] for key in annotation if key not in NOT_ATTRIBUTES}
        attributes.update(annotation.get("metadata") or ())  # COCO Annotator's
        attributes.update(annotation.get("attributes") or ())  # CVAT's
    ignore = bool(int(annotation.get("iscrowd") or annotation.get("ignore") or 0))
    return LabelledFace(box, None if name == FACE else name, ignore, attributes)
