"""Pascal VOC: one XML file a picture."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from maskwatch.research.labels.files import Pictures, blaming
from maskwatch.research.labels.records import LabelledFace, LabelledImage, class_of


def read_voc(files: Sequence[Path], root: Path) -> list[LabelledImage]:
    pictures = Pictures(root)
    return [read_image(file, pictures) for file in files]


def read_image(file: Path, pictures: Pictures) -> LabelledImage:
    with blaming(file):
        tree = ElementTree.parse(file).getroot()
        if tree.tag != "annotation":
            raise ValueError(f"Pascal VOC labels start with <annotation>, not <{tree.tag}>")
        # Renaming a pair of files leaves <filename> behind, so the label file's own name comes first.
        name = file.stem if file.stem in pictures.by_stem else tree.findtext("filename", "").strip() or file.stem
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
    return LabelledFace((x1, y1, x2, y2), class_of(text("name")), difficult)
