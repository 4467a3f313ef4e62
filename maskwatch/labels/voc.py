"""Pascal VOC: one XML file a picture."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from maskwatch.labels.files import PictureIndex, errors_in, read_bytes, read_text
from maskwatch.labels.names import original_stem
from maskwatch.labels.records import LabelledFace, LabelledImage, RawLabels

logger = logging.getLogger(__name__)


def read_voc(files: Sequence[Path], pictures: PictureIndex) -> RawLabels:
    """Label Studio writes no file for a picture without faces. From other tools, such a picture may be unfinished."""
    images = [read_image(file, pictures) for file in files]
    label_map = files[0].parent.parent / "labelmap.txt"
    listed = [line.split(":")[0] for line in read_text(label_map).splitlines()] if label_map.is_file() else []
    if not (unlabelled := pictures.without_labels(images)):
        return RawLabels(images, listed)
    if _parse(files[0]).findtext("owner/name") == "Label Studio":
        logger.info(
            "%d pictures have no label file and are taken to have no faces, such as %s", len(unlabelled), unlabelled[0]
        )
        return RawLabels(images + [LabelledImage(path, ()) for path in unlabelled], listed)
    logger.warning("%d pictures have no label file and are left out, such as %s", len(unlabelled), unlabelled[0])
    return RawLabels(images, listed)


def _parse(file: Path) -> Any:
    """lxml also reads the multi-byte encodings, such as GBK, that labelImg declares on some systems."""
    return etree.fromstring(read_bytes(file).lstrip(), etree.XMLParser(resolve_entities=False))


def _number(text: str) -> float:
    """Tools on a French or German Windows write a decimal comma."""
    return float(text.replace(",", "."))


def read_image(file: Path, pictures: PictureIndex) -> LabelledImage:
    with errors_in(file):
        tree = _parse(file)
        if tree.tag != "annotation":
            raise ValueError(f"Pascal VOC labels start with <annotation>, not <{tree.tag}>: from CVAT, export COCO")
        # Renaming a pair of files leaves <filename> behind, so the label file's own name comes first.
        paired = original_stem(file.stem) in pictures.by_stem
        name = file.stem if paired else tree.findtext("filename", "").strip() or file.stem
        width, height = (int(_number(tree.findtext(f"size/{side}") or "0")) for side in ("width", "height"))
        faces = tuple(read_face(element) for element in tree.findall("object"))
        return LabelledImage(pictures.find(name, file), faces, (width, height) if width and height else None)


def read_face(element: Any) -> LabelledFace:
    def text(path: str) -> str:
        if not (found := element.findtext(path, "").strip()):
            raise KeyError(path)
        return str(found)

    x1, y1, x2, y2 = (_number(text(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax"))
    difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
    attributes = {
        attribute.findtext("name", ""): parse_value(attribute.findtext("value", ""))
        for attribute in element.findall("attributes/attribute")
    }
    return LabelledFace((x1, y1, x2, y2), text("name"), difficult, attributes)


def parse_value(text: str) -> Any:
    """CVAT writes numbers and check boxes as text, the latter as True or False."""
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text
