"""Graphs of a few nodes, whose answers are known."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import yaml
from onnx import helper, numpy_helper

from inference.detections import Detections
from inference.detector import Detector, Picture

FREE = (1, 3, "height", "width")
RCNN = {"layout": "torchvision", "classes": ["background", "mask", "no_mask"]}


def write(file, model, **metadata):
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    Path(file).write_bytes(model.SerializeToString())
    return file


def constant(file, outputs, shape=(1, 3, 64, 64), **metadata):
    """Says the same of every picture."""
    tensors = [numpy_helper.from_array(value, f"{name}_") for name, value in outputs.items()]
    graph = helper.make_graph(
        [helper.make_node("Identity", [f"{name}_"], [name]) for name in outputs],
        "constant",
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(tensor.name[:-1], tensor.data_type, tensor.dims) for tensor in tensors],
        tensors,
    )
    return write(file, helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]), **metadata)


def parsed(file, text, **metadata):
    return write(file, onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18]> {text}'), **metadata)


def spotter(file, height="height", width="width"):
    """Lists the box around all pixels whose first channel is over 0.7, as class 1 with that channel's peak as score."""
    return parsed(
        file,
        f"""spotter (float[1,3,{height},{width}] image) => (float[1,4] boxes, int64[1] labels, float[1] scores)
        <int64 zero = {{0}}, float level = {{0.7}}, int64[1] along = {{1}}, int64[4] order = {{1, 0, 3, 2}},
         int64[2] row = {{1, 4}}, float one = {{1}}> {{
            picture = Gather(image, zero)
            plane = Gather(picture, zero)
            bright = Greater(plane, level)
            spots = NonZero(bright)
            places = Cast<to = 1>(spots)
            low = ReduceMin<keepdims = 0>(places, along)
            last = ReduceMax<keepdims = 0>(places, along)
            high = Add(last, one)
            both = Concat<axis = 0>(low, high)
            edges = Gather(both, order)
            boxes = Reshape(edges, row)
            labels = Identity(along)
            peak = ReduceMax(plane)
            scores = Reshape(peak, along)
        }}""",
    )


def second_stage(file, verdict=(0.3, 0.3, 0.7, 0.7, 0.9, 0.9, 0.1, 0.0), **metadata):
    return parsed(
        file,
        f"""judge (uint8[n,16,16,3] crops) => (float[n,{len(verdict)}] verdicts)
        <float[1,{len(verdict)}] verdict = {{{", ".join(map(str, verdict))}}}, int64[1] one = {{1}}> {{
            count = Shape<end = 1>(crops)
            repeats = Concat<axis = 0>(count, one)
            verdicts = Tile(verdict, repeats)
        }}""",
        **metadata,
    )


def manifest(file="model.yaml", **fields):
    Path(file).write_text(yaml.safe_dump(fields))
    return file


def png(width=64, height=64, red=None):
    pixels = np.zeros((height, width, 3), np.uint8)
    if red:
        pixels[red[1] : red[3], red[0] : red[2], 2] = 255
    return cv2.imencode(".png", pixels)[1].tobytes()


def faces(model, picture=None, region=None, min_score=None):
    detector = model if isinstance(model, Detector) else Detector(model, "cpu", 1)
    (analysis,) = detector.analyse([Picture(picture or png(), region)], min_score)
    return analysis.faces


def one_detection(box, face_score, probabilities):
    return Detections.of_faces(*(np.array([value], np.float32) for value in (box, face_score, probabilities)))


def zeros(*shape):
    return np.zeros(shape, np.float32)


def yolo_rows(anchors, columns, *rows):
    """For 64 pixels a side. Idle cells have boxes too."""
    table = zeros(84 * anchors, columns)
    table[:, :4] = 60, 60, 4, 4
    for number, row in enumerate(rows):
        table[number] = row
    return table


def yolo(file="model.onnx", names=("with_mask", "without_mask"), **metadata):
    """As Ultralytics exports it: one masked face at (10, 20, 30, 44)."""
    output = yolo_rows(1, 6, (20, 32, 20, 24, 0.8, 0.1)).T[None]
    stated = {"stride": 32, "task": "detect", "names": dict(enumerate(names)), "imgsz": [64, 64]}
    return constant(file, {"output0": output}, **stated | metadata)


def yunet(file="model.onnx"):
    """One face at (16, 8, 32, 40), scoring 0.6."""
    kinds = {"cls": 1, "obj": 1, "bbox": 4}
    outputs = {
        f"{name}_{stride}": zeros(1, (64 // stride) ** 2, kinds[name]) for name in kinds for stride in (8, 16, 32)
    }
    outputs["cls_16"][0, 5], outputs["obj_16"][0, 5], outputs["bbox_16"][0, 5] = 0.9, 0.4, (0.5, 0.5, 0, np.log(2))
    return constant(file, outputs)
