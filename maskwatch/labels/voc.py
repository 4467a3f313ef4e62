"""Pascal VOC: one XML file a picture."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from inference.classes import class_of
from maskwatch.labels.checks import check_face_class
from maskwatch.labels.files import PictureIndex, errors_in, read_text
from maskwatch.labels.names import original_stem
from maskwatch.labels.records import LabelledFace, LabelledImage

logger = logging.getLogger(__name__)


def read_voc(files: Sequence[Path], pictures: PictureIndex) -> list[LabelledImage]:
    """Label Studio writes no file for a picture without faces. From other tools, such a picture may be unfinished."""
    images = [read_image(file, pictures) for file in files]
    label_map = files[0].parent.parent / "labelmap.txt"
    listed = [line.split(":")[0] for line in read_text(label_map).splitlines()] if label_map.is_file() else []
    check_face_class(files[0].parent, images, listed)
    if not (unlabelled := pictures.without_labels(images)):
        return images
    if ElementTree.parse(files[0]).findtext("owner/name") == "Label Studio":
        logger.info(
            "%d pictures have no label file and are taken to have no faces, such as %s", len(unlabelled), unlabelled[0]
        )
        return images + [LabelledImage(path, ()) for path in unlabelled]
    logger.warning("%d pictures have no label file and are left out, such as %s", len(unlabelled), unlabelled[0])
    return images


def read_image(file: Path, pictures: PictureIndex) -> LabelledImage:
    with errors_in(file):
        tree = ElementTree.parse(file).getroot()
        if tree.tag != "annotation":
            raise ValueError(f"Pascal VOC labels start with <annotation>, not <{tree.tag}>: from CVAT, export COCO")
        # Renaming a pair of files leaves <filename> behind, so the label file's own name comes first.
        paired = original_stem(file.stem) in pictures.by_stem
        name = file.stem if paired else tree.findtext("filename", "").strip() or file.stem
        width, height = (int(float(tree.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
        faces = tuple(read_face(element) for element in tree.findall("object"))
        return LabelledImage(pictures.find(name, file), faces, (width, height) if width and height else None)


def read_face(element: ElementTree.Element) -> LabelledFace:
    def text(path: str) -> str:
        if not (found := element.findtext(path, "").strip()):
            raise KeyError(path)
        return found

    x1, y1, x2, y2 = (float(text(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax"))
    difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
    attributes = {
        attribute.findtext("name", ""): parse_value(attribute.findtext("value", ""))
        for attribute in element.findall("attributes/attribute")
    }
    return LabelledFace((x1, y1, x2, y2), class_of(text("name")), difficult, attributes)


def parse_value(text: str) -> Any:
    """CVAT writes numbers and check boxes as text, the latter as True or False."""
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text
