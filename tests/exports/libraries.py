"""Makes the cases that `agreement.py` checks: python -m tests.exports.libraries FOLDER [CASE]...

It runs in an environment of its own, since Ultralytics is AGPL. It downloads nothing: the networks are seeded, unless
their package holds weights.
"""

import os
import sys
from functools import partial
from pathlib import Path

import torch

from tests.exports.cases import CLASSES, crowd, enliven, save, tensor

NAMES = dict(enumerate(["with_mask", "without_mask", "mask_weared_incorrect"]))
SIZE = 320


def rescale(convolutions, gain):
    for convolution in convolutions:
        torch.nn.init.normal_(convolution.weight, std=gain / convolution.weight[0].numel() ** 0.5)
        torch.nn.init.constant_(convolution.bias, -1)


def ultralytics(config, folder, **options):
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel

    pixels, network = crowd(), DetectionModel(f"{config}.yaml", nc=3, verbose=False).eval()
    head = network.model[-1]
    for branches in ("cv2", "cv3", "one2one_cv2", "one2one_cv3"):
        rescale([branch[-1] for branch in getattr(head, branches, None) or ()], 4)
    if head.reg_max == 1:  # distances in cells, which must be positive
        for branch in [*head.cv2, *head.one2one_cv2]:
            branch[-1].bias.data.fill_(2)
    else:
        for branch in head.cv2:
            branch[-1].bias.data = -0.5 * torch.arange(16.0).repeat(4)
    network.names, network.args, network.task = NAMES, {}, "detect"
    torch.save({"model": enliven(network, tensor(pixels[:608, :992]) / 255), "train_args": {}}, folder / "model.pt")
    shared = {"imgsz": SIZE * 2, "conf": 0.02, "iou": 0.5, "agnostic_nms": True}
    YOLO(folder / "model.pt").export(
        format="onnx", simplify=False, **shared if options.get("nms") else {"imgsz": SIZE * 2}, **options
    )
    predict = {"nms": False} if options.get("nms") is False else {}
    (result,) = YOLO(folder / "model.pt")(pixels[..., ::-1], rect="dynamic" in options, **shared, **predict)
    # Where the library suppresses nothing, we drop only a box's second class.
    manifest = {"graph": "model.onnx", "rule": {"nms_iou": 0.999 if predict else 0.5}}
    rows = result.boxes.data.numpy()
    save(folder, manifest, pixels, [[*row[:5], CLASSES[int(row[5])]] for row in rows])


def yolov5(config, folder, dynamic=False):
    import yolov5 as package
    from yolov5.models.yolo import Model
    from yolov5.utils.augmentations import letterbox

    network = Model(next(Path(package.__file__).parent.glob(f"models/**/{config}.yaml")), nc=3).eval()
    rescale(network.model[-1].m, 4)
    network.names = NAMES
    fitted = letterbox(crowd(), SIZE, stride=int(network.stride.max()))[0]
    torch.save({"model": enliven(network, tensor(fitted) / 255)}, folder / "model.pt")
    yolov5_weights(folder, crowd(), dynamic)


def yolov5_weights(folder, pixels, dynamic=False, size=SIZE, classes=CLASSES, lowest=None):
    from yolov5 import export
    from yolov5.models.common import AutoShape
    from yolov5.models.experimental import attempt_load

    torch.onnx.export = partial(torch.onnx.export, dynamo=False)  # the package predates the new exporter
    export.run(weights=folder / "model.pt", imgsz=[size, size], include=["onnx"], dynamic=dynamic)
    model = AutoShape(attempt_load(folder / "model.pt"))
    model.conf, model.iou, model.agnostic = 0.02, 0.5, True
    rows = model(pixels, size=size).xyxy[0].numpy()
    manifest = {"graph": "model.onnx", "size": size}
    save(folder, manifest, pixels, [[*row[:5], classes[int(row[5])]] for row in rows], lowest)


def torchvision(builder, folder):
    from torchvision.models import detection
    from torchvision.ops import nms

    sizes = {"min_size": 310, "max_size": 640}  # exactly half: an export rounds other scales unlike the library
    limit = {"detections_per_img": 300} if "retina" in builder else {"box_detections_per_img": 300}
    if "mask" in builder:
        limit = {"box_detections_per_img": 150}
    network = getattr(detection, builder)(weights=None, weights_backbone=None, num_classes=4, **sizes, **limit).eval()
    pixels = crowd()
    picture = tensor(pixels)[0] / 255
    if "retina" in builder:
        for head in (network.head.classification_head, network.head.regression_head):
            rescale([block[0] for block in head.conv], 1.4)
            for block in head.conv:
                block[0].bias.data.zero_()
        rescale([network.head.classification_head.cls_logits], 2)
        network.head.classification_head.cls_logits.bias.data[::4] = -20
    else:
        network.rpn._post_nms_top_n["testing"] = 200
        rescale([network.roi_heads.box_predictor.cls_score], 20)
    enliven(network, [picture])
    axes = {"image": {1: "height", 2: "width"}}
    other = picture[:, :400, :500]  # traced at another size than it is checked at
    torch.onnx.export(
        network, ([other],), folder / "model.onnx", input_names=["image"], dynamic_axes=axes, dynamo=False
    )
    with torch.no_grad():
        (found,) = network([picture])
    kept = nms(found["boxes"], found["scores"], 0.5)  # the library suppresses within a class; we count a face once
    rows = [[*found["boxes"][i], found["scores"][i], CLASSES[found["labels"][i] - 1]] for i in kept]
    manifest = {"graph": "model.onnx", "layout": "torchvision", "classes": ["background", *CLASSES]}
    save(folder, manifest, pixels, rows)


def mtcnn(folder):
    from facenet_pytorch import MTCNN

    cascade, pixels = MTCNN(keep_all=True).eval(), crowd()
    for name, side in (("pnet", 65), ("rnet", 24), ("onet", 48)):
        axes = {"x": {0: "n", 2: "height", 3: "width"} if name == "pnet" else {0: "n"}}
        blank, file = torch.zeros(1, 3, side, side), folder / f"{name}.onnx"
        torch.onnx.export(getattr(cascade, name), blank, file, input_names=["x"], dynamic_axes=axes, dynamo=False)
    boxes, scores = cascade.detect(pixels)
    manifest = {"graph": ["pnet.onnx", "rnet.onnx", "onet.onnx"], "layout": "mtcnn", "second_stage": "none"}
    save(folder, manifest, pixels, [[*box, score, "face"] for box, score in zip(boxes, scores, strict=True)], 0.7)


CASES = {
    "mtcnn": mtcnn,
    "yolov8n": partial(ultralytics, "yolov8n", dynamic=True),
    "yolo11n": partial(ultralytics, "yolo11n"),
    "yolo11n-nms": partial(ultralytics, "yolo11n", nms=True, max_det=1000),
    "yolo26n": partial(ultralytics, "yolo26n", nms=False, max_det=1000),
    **{
        name: partial(yolov5, name, dynamic=True)
        for name in ("yolov3-tiny", "yolov3", "yolov3-spp", "yolov5x", "yolov5x6")
    },
    **{name: partial(torchvision, f"{name}_resnet50_fpn") for name in ("fasterrcnn", "maskrcnn", "retinanet")},
}

if __name__ == "__main__":
    # YOLOv5 loads whole pickled networks; these are the ones saved above.
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLOv5_AUTOINSTALL": "false"}
    os.environ |= {"HF_HUB_OFFLINE": "1", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    for name in sys.argv[2:] or CASES:
        torch.manual_seed(0)
        Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
        CASES[name](Path(sys.argv[1], name))
