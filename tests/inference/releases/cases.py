"""Models as each release stored them, and frames to run them on. Nothing here depends on which model is shipped now.

`faces.json` holds what each model found in its own release, or for 0.1.0's in 0.2.0. Running this module records the
cases that it lacks. A record must never change: a difference means that a study's counts would shift.
"""

import base64
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from inference.detector import Detector, Picture
from tests.inference.scenes import crowd

RECORD = Path(__file__).with_name("faces.json")
RULES = {
    "0.1.0": {
        "thresholds": {"mask": 0.39, "no_mask": 0.47, "unsure": 0.45},
        "certainty": {"mask": 0.65, "no_mask": 0.8, "unsure": 0.0},
        "ambiguous_from": 0.6,
        "unsure_width": 6.0,
        "nms_iou": 0.4,
        "min_side": 640,
        "coarse_side": 256,
        "coarse_extent": 12.0,
        "verify_from": 0.2,
        "verify_tiny_from": 0.33,
        "tiny_extent": 14.0,
        "verify_context": 2.5,
        "verify_weight": 0.6,
        "verify_box_weight": 0.6,
        "box_shapes": [[16, 0.02, 1.08, 1.025], [48, 0.09, 1.12, 0.87]],
    },
    "0.2.0": {
        "thresholds": {"mask": 0.38, "no_mask": 0.485, "unsure": 0.45},
        "certainty": {"mask": 0.6, "no_mask": 0.85, "unsure": 0.0},
        "ambiguous_from": 0.6,
        "unsure_width": 6.0,
        "nms_iou": 0.4,
        "min_side": 768,
        "coarse_side": 256,
        "coarse_extent": 12.0,
        "verify_from": 0.2,
        "verify_tiny_from": 0.33,
        "tiny_extent": 14.0,
        "verify_context": 2.5,
        "verify_weight": 0.6,
        "verify_box_weight": 0.7,
        "box_shapes": [[16, 0.02, 1.08, 1.025], [48, 0.09, 1.12, 0.87]],
        "close_up_extent": 28,
        "odds_by_brightness": [[20, 0.5], [50, 1]],
        "odds_by_colour": [[0, 0.55], [0.06, 1]],
    },
}
BLOBS = {
    "0.1.0": "31735097c7b207d6d336f6eaec21e5525106fbf1",
    "0.2.0": "e6ea02ea148fde250a23123f1d3128f1f7948813",
    "0.3.0-preview": "b845d2a60310462e532419f9f9bf754659398696",  # the first model that counted people
    "0.3.0": "16082a0141b36dbe75f52cf539e60e44217b0e0f",
}
"""The Git objects of the weights that each release shipped."""

FIRST_STAGE = """first (uint8[n,h,w,3] frames) => (float[n,cells,8] candidates)
<int64[3] flat = {0, 3, -1}, int64[4] xyxy = {2, 1, 2, 1}, float stride = {64}, float size = {3.4}> {
    floats = Cast<to = 1>(frames)
    planes = Transpose<perm = [0, 3, 1, 2]>(floats)
    pooled = AveragePool<kernel_shape = [32, 32], strides = [64, 64]>(planes)
    columns = Reshape(pooled, flat)
    colours = Transpose<perm = [0, 2, 1]>(columns)
    product = MatMul(colours, weights)
    raw = Add(product, bias)
    offsets, face, classes = Split<axis = 2>(raw, parts)
    one_plane = ReduceMax<keepdims = 0>(pooled, channel)
    shape = Shape(one_plane)
    ones = ConstantOfShape<value = float[1] {1}>(shape)
    places = NonZero(ones)
    edges = Gather(places, xyxy)
    rows = Transpose(edges)
    grid = Cast<to = 1>(rows)
    corners = Mul(grid, stride)
    scaled = Mul(offsets, size)
    reach = Exp(scaled)
    signed = Mul(reach, signs)
    boxes = Add(corners, signed)
    score = Sigmoid(face)
    chances = Softmax(classes)
    candidates = Concat<axis = 2>(boxes, score, chances)
}"""
SECOND_STAGE = """second (uint8[n,16,16,3] crops) => (float[n,COLUMNS] verdicts) <int64[2] area = {1, 2}> {
    floats = Cast<to = 1>(crops)
    colours = ReduceMean<keepdims = 0>(floats, area)
    raw = Gemm(colours, weights, bias)
    offsets, face, classes, turn = Split<axis = 1>(raw, parts)
    small = Mul(offsets, tenth)
    boxes = Add(small, middle)
    score = Sigmoid(face)
    chances = Softmax(classes)
    shift = Mul(turn, tenth)
    verdicts = Concat<axis = 1>(boxes, score, chances SHIFT)
}"""


def graph(text, **constants):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18]> {text}')
    for name, value in constants.items():
        array = np.asarray(value)
        model.graph.initializer.append(
            numpy_helper.from_array(array if array.dtype == int else np.float32(array), name)
        )
    return model


def layer(gains, means):
    """Outputs that vary with a patch's colour, each by its gain about its mean."""
    weights = np.sin(np.arange(3 * len(gains)).reshape(3, -1) ** 2) * gains / 128
    return {"weights": weights, "bias": means - 100 * weights.sum(axis=0)}


def small_model(release):
    """Two stages of a few nodes, whose answers depend on the pixels, under that release's rule."""
    turns = release == "0.2.0"
    first = graph(
        FIRST_STAGE,
        **layer([0.5] * 4 + [4] * 4, [0.65] * 4 + [-0.5, 1, 1, 0]),
        parts=[4, 1, 3],
        channel=[1],
        signs=[-1.0, -1, 1, 1],
    )
    second = graph(
        SECOND_STAGE.replace("COLUMNS", str(8 + turns)).replace(" SHIFT", ", shift" * turns),
        **layer([0.4] * 4 + [5] * 4 + [1], [0] * 4 + [1, 1, 1, 0, 0.5]),
        parts=[4, 1, 3, 1],
        tenth=0.1,
        middle=[0.3, 0.3, 0.7, 0.7],
    )
    verifier = base64.b64encode(second.SerializeToString()).decode()
    helper.set_model_props(first, {"maskwatch.rule": json.dumps(RULES[release]), "maskwatch.verifier": verifier})
    return first.SerializeToString()


def released_model(release):
    """None outside a clone with the whole history."""
    command = ["git", "-C", RECORD.parent, "cat-file", "blob", BLOBS[release]]
    try:
        return subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


def waves(width, height):
    y, x = np.mgrid[:height, :width]
    return np.dstack([110 + 100 * np.sin(x / (23 + 9 * n) + y / (41 - 11 * n)) for n in range(3)]).astype(np.uint8)


def pictures(kind):
    """By day, dim and in grey, enlarged and not, with a region and without."""
    small, large = (
        (waves(500, 90), waves(900, 200))
        if kind == "small"
        else (crowd((400, 90), 12, 6)[0], crowd((900, 260), 70, 4)[0])
    )
    grey = np.repeat(large[..., 1:2], 3, axis=2)
    frames = [(small, None), (large, None), (large // 3, None), (grey, (0.2, 0.1, 0.7, 0.6))]
    return [Picture(cv2.imencode(".png", pixels[..., ::-1])[1].tobytes(), region) for pixels, region in frames]


def faces_found(model, kind):
    """One row a face, in the order of frames and then from left to right."""
    with TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(model)
        analyses = Detector(Path(folder, "model.onnx"), "cpu", 1).analyse(pictures(kind), 0.3)
    return [
        [frame, *np.round([*face.box, face.score], 3).tolist(), face.label, face.counted_as]
        for frame, analysis in enumerate(analyses)
        for face in sorted(analysis.faces, key=lambda face: face.box)
    ]


MODELS = {"small": small_model, "released": released_model}
CASES = [*(("small", release) for release in RULES), *(("released", release) for release in BLOBS)]

if __name__ == "__main__":
    found = json.loads(RECORD.read_text())
    for kind, release in CASES:
        if f"{kind} {release}" not in found:
            found[f"{kind} {release}"] = faces_found(MODELS[kind](release), kind)
    RECORD.write_text(json.dumps(found).replace("], ", "],\n") + "\n")
