"""The layouts, with what each family's own library does around its graph.

A packed model names its layout and leaves out what is said here, so these values must never change.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from inference.layouts import anchors, grids, lists
from inference.layouts.outputs import Decoder
from inference.pictures import PADDING


@dataclass(frozen=True)
class Layout:
    families: str
    decode: Decoder | None
    """None for a cascade, which runs its graphs itself."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """Defaults for manifest fields. A manifest may give only these fields, and those that every layout takes.

    A default of None means that the field is required: weights differ in it, and a wrong guess would go unnoticed.
    """
    faces_only: bool = False
    threshold: float = 0.5
    nms_iou: float = 0.5
    stride: int = 1
    """A picture's sides are padded to a multiple of this."""
    padding: int = PADDING
    letterbox: bool = False
    """As YOLO fits a picture: to the size that it was trained at, centred, and sampled linearly."""


RGB_0_TO_1 = {"channels": "rgb", "mean": (0, 0, 0), "std": (255, 255, 255), "scales": [1]}
BGR_0_TO_255 = RGB_0_TO_1 | {"channels": "bgr", "std": (1, 1, 1)}
CAFFE = BGR_0_TO_255 | {"mean": (104, 117, 123)}
IMAGENET = RGB_0_TO_1 | {"mean": (123.675, 116.28, 103.53), "std": (58.395, 57.12, 57.375)}
MTCNN = {"channels": "rgb", "mean": (127.5,) * 3, "std": (128,) * 3}

yolo = partial(Layout, defaults=RGB_0_TO_1, threshold=0.25, stride=32, letterbox=True)
face_detector = partial(Layout, faces_only=True, nms_iou=0.3)

LAYOUTS = {
    "yolov5": yolo("YOLOv3, -tiny and -SPP; YOLOv5 and its P6 models", grids.yolov5),
    "ultralytics": yolo("Ultralytics YOLOv8 and later, and its YOLOv3u and YOLOv5u", grids.ultralytics),
    "end2end": yolo("Ultralytics exports with NMS inside, or that need none", lists.end_to_end),
    "torchvision": Layout("Faster R-CNN, Mask R-CNN, RetinaNet", lists.torchvision, RGB_0_TO_1),
    "retinaface": face_detector("RetinaFace", anchors.retinaface, CAFFE | {"anchors": None}, nms_iou=0.4),
    "faceboxes": face_detector("FaceBoxes", anchors.faceboxes, CAFFE),
    "tinyface": face_detector(
        "TinyFace", anchors.tinyface, IMAGENET | {"scales": [0.25, 0.5, 1, 2], "templates": None}, stride=16
    ),
    "yunet": face_detector("YuNet, from 2023 on", anchors.yunet, BGR_0_TO_255, stride=32, padding=0),
    "mtcnn": face_detector(
        "MTCNN, or its P-Net alone", None, MTCNN | {"min_face": 20, "stage_thresholds": (0.6, 0.7, 0.7)}, nms_iou=0.5
    ),
}
