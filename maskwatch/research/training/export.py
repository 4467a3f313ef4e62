"""Writes a trained cascade as one model file: see `inference.models.graphs` for how it is read."""

import base64
from collections import defaultdict
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from inference.models.graphs import CUDA_KEY, READINGS, RULE_KEY, VERIFIER_KEY
from inference.rule import Rule
from maskwatch.research.training import builder
from maskwatch.research.training.builder import Arithmetic, FloatArithmetic, Graph, Int8Arithmetic
from maskwatch.research.training.network import (
    CLASS_LOGITS,
    CONTEXT,
    CROP,
    FACING_LOGIT,
    HEAD_LOGIT,
    MAX_LOG_SIDE,
    OUTPUTS,
    PATCH,
    STRIDES,
    Cascade,
    normalise,
)
from maskwatch.research.training.scenes import Scenes

LOWEST_HEAD_SCORE = 0.2
HEAD_RANGE = np.array([[-2.5, -2.5, -1.2, -1.2, -4, -6, -6, -6, -6], [2.5, 2.5, 3, 3, 4, 6, 6, 6, 6]], np.float32)
"""What an int8 head can say. Lower head logits are background, whose other outputs nobody reads."""
SAMPLES = 64
CLIPPED_SHARE = 1e-5
FRAME_GAP = 2.0**15
"""One NMS serves a batch, with its frames laid side by side. On a grid of 1/8 pixel, that shift rounds nothing."""
GRID = 8.0


RULE = Rule(
    thresholds={"mask": 0.42, "no_mask": 0.42, "unsure": 0.45},
    threshold_shifts=[[6, 0.12, -0.12], [10, 0, -0.01], [20, 0.02, 0.08], [32, 0.17, 0.17]],
    certainty={"mask": 0.78, "no_mask": 0.73, "unsure": 0.0},
    ambiguous_from=0.62,
    crowd_from=0.36,
    unsure_width=5.0,
    nesting_from=0.7,
    min_side=512,
    coarse_side=256,
    verify_from=0.28,
    verify_tiny_from=0.33,
    verify_context=CONTEXT,
    verify_weight=0.7,
    verify_box_weight=0.9,
)
"""Where `tuning.tune` starts from. It fits the certainties and the first three shifts. The rest was set by hand."""


def export(model: Cascade, rule: Rule, scenes: Scenes) -> bytes:
    """The int8 ranges are measured on `scenes`."""
    model = model.cpu().eval()
    file = proposer_graph(model, Int8Arithmetic(Graph(), measure_ranges(model, scenes)), rule)
    graphs = {
        CUDA_KEY: proposer_graph(model, FloatArithmetic(Graph(), True), rule),
        VERIFIER_KEY: verifier_graph(model.verifier),
    }
    encoded = {key: base64.b64encode(graph.SerializeToString()).decode() for key, graph in graphs.items()}
    helper.set_model_props(file, {RULE_KEY: rule.to_json(), **encoded})
    return bytes(file.SerializeToString())


def with_rule(data: bytes, rule: Rule) -> bytes:
    file = onnx.load_from_string(data)
    helper.set_model_props(file, {entry.key: entry.value for entry in file.metadata_props} | {RULE_KEY: rule.to_json()})
    return bytes(file.SerializeToString())


def measure_ranges(model: Cascade, scenes: Scenes) -> dict[str, tuple[Any, Any]]:
    highs: dict[str, list[float]] = defaultdict(list)

    def seen(node: str, output: Tensor) -> None:
        highs[node].append(float(output.flatten().topk(int(output.numel() * CLIPPED_SHARE) + 1).values[-1]))

    rng = np.random.default_rng(0)
    for batch in torch.from_numpy(np.stack([scenes.scene(rng)[0] for _ in range(SAMPLES)])).split(8):
        builder.observe(model.proposer, normalise(batch), seen)
    return {
        node: tuple(HEAD_RANGE) if "heads" in node else (0.0, max(np.mean(high), 1e-3)) for node, high in highs.items()
    }


def decoded(graph: Graph, raw: str, centres: str, units: str) -> list[str]:
    """As `network.decode`, then to probabilities: the boxes, the head scores and the classes."""
    op = graph.op
    middle = op("Add", centres, op("Mul", graph.columns(raw, 0, 2), units))
    sides = op("Exp", op("Min", graph.columns(raw, 2, 4), graph.constant(MAX_LOG_SIDE)))
    half = op("Mul", op("Mul", sides, units), graph.constant(0.5))
    boxes = op("Concat", op("Sub", middle, half), op("Add", middle, half), axis=1)
    head = op("Sigmoid", graph.columns(raw, HEAD_LOGIT, HEAD_LOGIT + 1))
    return [boxes, head, op("Softmax", graph.columns(raw, CLASS_LOGITS.start, CLASS_LOGITS.stop))]


def facing(graph: Graph, raw: str) -> str:
    return graph.op("Sigmoid", graph.columns(raw, FACING_LOGIT, FACING_LOGIT + 1))


def selected(graph: Graph, head: builder.Value, stride: int, rule: Rule) -> str:
    """Only the cells that may be heads are decoded. Rows of frame, cell y, cell x, stride and the raw outputs."""
    op, constant = graph.op, graph.constant
    scale, zero = np.broadcast_to(head.scale, OUTPUTS), np.broadcast_to(head.zero, OUTPUTS)

    def channel(index: int) -> str:
        return graph.floats(op("Gather", head.name, constant(index, np.int64), axis=3))

    def stored(score: float) -> str:
        return constant(np.log(score / (1 - score)) / scale[4] + zero[4])

    lowest = stored(LOWEST_HEAD_SCORE)
    # A tiny head that the second stage would not read is dropped, or a low threshold could count it unread.
    if stride < rule.tiny_extent:
        # Log width and log height share one scale, so their stored sum stands for the area.
        limit = constant(2 * (np.log(rule.tiny_extent / stride) / scale[2] + zero[2]))
        tiny = op("Less", op("Add", channel(2), channel(3)), limit)
        lowest = op("Where", tiny, stored(rule.verify_tiny_from), lowest)
    cells = op("Transpose", op("NonZero", op("Greater", channel(4), lowest)), perm=[1, 0])
    raw = op("Mul", op("Sub", graph.floats(op("GatherND", head.name, cells)), constant(zero)), constant(scale))
    place = graph.floats(cells)
    strides = op("Add", op("Mul", graph.columns(place, 0, 1), constant(0)), constant(stride))
    return op("Concat", place, strides, raw, axis=1)


def proposer_graph(model: Cascade, arithmetic: Arithmetic, rule: Rule) -> onnx.ModelProto:
    """From `frames` to `proposals`: the frame's index and a row, selected and suppressed on the device."""
    graph = arithmetic.graph
    op, constant = graph.op, graph.constant
    heads = builder.write(model.proposer, "frames", arithmetic, rows_of=PATCH)
    levels = [selected(graph, head, stride, rule) for head, stride in zip(heads, STRIDES, strict=True)]
    cells = op("Concat", *levels, axis=0)
    frame, strides = graph.columns(cells, 0, 1), graph.columns(cells, 3, 4)
    centres = op("Mul", op("Add", op("Gather", cells, graph.ints(2, 1), axis=1), constant(0.5)), strides)
    raw = graph.columns(cells, 4, 4 + OUTPUTS)
    boxes, scores, classes = decoded(graph, raw, centres, strides)
    boxes = op("Div", op("Round", op("Mul", boxes, constant(GRID))), constant(GRID))
    apart = op("Unsqueeze", op("Add", boxes, op("Mul", frame, constant(FRAME_GAP))), graph.ints(0))
    ranks = op("Unsqueeze", op("Transpose", scores, perm=[1, 0]), graph.ints(0))
    # No score threshold here: on CUDA it allocates, which stalls every other stream.
    kept = op("NonMaxSuppression", apart, ranks, graph.ints(2**30), constant([rule.nms_iou]))
    rows = op("Concat", frame, boxes, scores, classes, facing(graph, raw), axis=1)
    result = op("Gather", rows, op("Gather", kept, constant(2, np.int64), axis=1))
    return graph.model("frames", ["frames", "height", "width", 3], result, "proposals", 1 + OUTPUTS)


def verifier_graph(verifier: nn.Module) -> onnx.ModelProto:
    """From `crops` to `readings`. It has the last word, so it runs in floats, one graph for both devices."""
    graph = Graph()
    (head,) = builder.write(verifier, "crops", FloatArithmetic(graph, half=False))
    raw = graph.op("Flatten", head.name)
    parts = decoded(graph, raw, graph.constant(0.5), graph.constant(1 / CONTEXT))
    readings = graph.op("Concat", *parts, facing(graph, raw), axis=1)
    return graph.model("crops", ["crops", CROP, CROP, 3], readings, READINGS, OUTPUTS)
