"""What a user chooses between. Light enough for `--help` to import."""

from enum import StrEnum


class Layout(StrEnum):
    coco = "coco"
    coco_annotator = "coco-annotator"
    voc = "voc"
    yolo = "yolo"
    darknet = "darknet"


class Among(StrEnum):
    faces = "faces"
    all = "all"


class Grouping(StrEnum):
    camera = "camera"
    folder = "folder"
    picture = "picture"
