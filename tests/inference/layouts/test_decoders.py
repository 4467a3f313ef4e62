"""Boxes worked out by hand. tests/exports compares real exports with their libraries."""

import numpy as np
import pytest
from pytest import approx

from inference.errors import InferenceError
from tests.inference.tiny import RCNN, constant, faces, manifest, png, yolo, yolo_rows, yunet, zeros

RETINA = {"layout": "retinaface", "anchors": [[16, 32], [64, 128], [256, 512]]}
TWO = ["mask", "no_mask"]


def only(model, picture=None):
    (face,) = faces(model, picture)
    return face.label, approx([*face.box, face.score], abs=1e-3)


def built(outputs, **fields):
    return manifest(graph=constant("graph.onnx", outputs), **fields)


def listed(label=1, score=0.9):
    return {"a": np.float32([[10, 20, 30, 44]]), "b": np.int64([label]), "c": np.float32([score])}


def priors(count, index, offsets=(0, 0, 0, 0)):
    boxes, scores = zeros(1, count, 4), np.tile(np.float32([1, 0]), (1, count, 1))
    boxes[0, index], scores[0, index] = offsets, (0.1, 0.9)
    return {"loc": boxes, "conf": scores}


def test_an_ultralytics_export_needs_no_manifest():
    assert only(yolo()) == ("mask", [10, 20, 30, 44, 0.8])


def test_a_letterbox_is_undone():
    assert only(yolo(), png(640, 320)) == ("mask", [100, 40, 300, 280, 0.8])


def test_yolov5_multiplies_objectness_and_counts_a_face_once():
    rows = yolo_rows(3, 7, (20, 32, 20, 24, 0.9, 0.1, 0.8), (21, 32, 20, 24, 0.8, 0.7, 0.1))
    model = constant("model.onnx", {"output0": rows[None]}, stride=32, names=TWO)
    assert only(model) == ("no_mask", [10, 20, 30, 44, 0.72])


def test_an_export_with_nms_inside():
    rows = zeros(1, 20, 6)
    rows[0, 0] = 10, 20, 30, 44, 0.7, 1
    model = constant("model.onnx", {"output0": rows}, stride=32, names=TWO, task="detect", args={"nms": True})
    assert only(model) == ("no_mask", [10, 20, 30, 44, 0.7])


@pytest.mark.parametrize("order", ["abc", "acb", "abcd"], ids=["faster", "retina", "mask"])
def test_torchvision_in_any_order(order):
    outputs = listed(label=2) | {"d": zeros(1, 1, 64, 64)}
    assert only(built({name: outputs[name] for name in order}, **RCNN)) == ("no_mask", [10, 20, 30, 44, 0.9])


def test_a_box_of_an_ignored_class_is_no_face():
    rows = yolo_rows(1, 7, (20, 32, 20, 24, 0.4, 0.1, 0.9), (50, 32, 20, 24, 0.1, 0.6, 0.2))
    model = built({"y": rows.T[None]}, layout="ultralytics", classes=[*TWO, "ignore"])
    assert only(model) == ("no_mask", [40, 20, 60, 44, 0.6])


@pytest.mark.parametrize(
    ("layout", "outputs", "box"),
    [
        ("retinaface", priors(168, 2 * (8 * 3 + 2)), [12, 20, 28, 36]),
        ("retinaface", priors(168, 2 * (8 * 3 + 2) + 1, (2.5, 0, np.log(0.5) * 5, 0)), [20, 12, 36, 44]),
        ("faceboxes", priors(86, 4 * 2 + 3), [8, 0, 40, 32]),
        ("faceboxes", priors(86, 21 * 3 + 16, (0, 0, np.log(0.5) * 5, 0)), [16, 0, 48, 64]),
    ],
)
def test_priors(layout, outputs, box):
    fields = RETINA if layout == "retinaface" else {"layout": layout}
    assert only(built(outputs, **fields, second_stage="none")) == ("face", [*box, 0.9])


def test_retinaface_with_other_anchors():
    fields = {"layout": "retinaface", "anchors": [[10, 20], [32, 64], [128, 256]], "second_stage": "none"}
    assert only(built(priors(168, 2 * (8 * 3 + 2)), **fields)) == ("face", [15, 23, 25, 33, 0.9])


def test_yunet():
    assert only(manifest(graph=yunet(), second_stage="none")) == ("face", [16, 8, 32, 40, 0.6])


def test_tinyface(tmp_path):
    maps = zeros(5, 2, 8, 8)
    maps[0] = -9
    maps[:, 1, 4, 3] = np.log(3), 0.1, 0, 0, np.log(2)
    (tmp_path / "t.json").write_text("[[-2, -2, 2, 2, 1], [-4.5, -5.5, 4.5, 5.5, 1]]")
    fields = {"layout": "tinyface", "templates": "t.json", "scales": [1], "second_stage": "none"}
    assert only(built({"maps": maps.reshape(1, 10, 8, 8)}, **fields)) == ("face", [19, 19, 29, 43, 0.75])


@pytest.mark.parametrize(
    ("outputs", "fields", "cause"),
    [
        ({"y": yolo_rows(3, 8)[None]}, {"layout": "yolov5", "classes": TWO}, r"\[1, N, 7\].*gave y \[1, 252, 8\]"),
        ({"y": yolo_rows(1, 6).T[None]}, {"layout": "yolov5", "classes": TWO}, "objectness"),
        ({"y": yolo_rows(3, 7)[None, :250]}, {"layout": "yolov5", "classes": TWO}, "each cell"),
        ({"y": yolo_rows(3, 7)[None] / 64}, {"layout": "yolov5", "classes": TWO}, "in pixels"),
        ({"y": yolo_rows(3, 7)[None] - 3}, {"layout": "yolov5", "classes": TWO}, "from 0 to 1"),
        ({"y": yolo_rows(3, 7)[None] * np.nan}, {"layout": "yolov5", "classes": TWO}, "NaN"),
        ({"y": yolo_rows(3, 6)[None] + 0.5}, {"layout": "end2end", "classes": TWO}, "class numbers"),
        (listed(label=3), RCNN, "one is 3"),
        (listed(score=7), RCNN, "from 0 to 1"),
        (listed(), RCNN | {"classes": TWO}, "class 0 is the background"),
        (listed(), RCNN | {"size": 128}, "fixed at 64"),
        (listed(), RCNN | {"scales": [2]}, "free size"),
        (priors(86, 0), RETINA, r"\[1, 168, 4\]"),
        (priors(168, 0), {"layout": "faceboxes"}, r"\[1, 86, 4\]"),
        (priors(168, 0) | {"conf": zeros(1, 168, 2)}, RETINA, "add up to 1"),
        (priors(168, 0), {"layout": "retinaface"}, "needs `anchors`"),
        (priors(168, 0), {"layout": "yunet"}, "cls_8"),
        (priors(168, 0), {"layout": "tinyface"}, "needs `templates`"),
        (priors(168, 0), {"layout": "mtcnn"}, "needs P-Net"),
    ],
)
def test_a_mismatch_is_refused_before_any_picture(outputs, fields, cause):
    with pytest.raises(InferenceError, match=f"cannot use the model model.yaml: .*{cause}"):
        faces(built(outputs, **fields))
