"""The choices of the `dataset` commands' options. They are apart so that `--help` imports nothing slow."""

from enum import StrEnum


class LabelFormat(StrEnum):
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
