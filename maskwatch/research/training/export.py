"""Writes a trained cascade as one model file: see `inference.models.graphs` for how it is read."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from inference.models.graphs import CUDA_KEY, READINGS, RULE_KEY, VERIFIER_KEY
from inference.rule import Rule
from maskwatch.research.training import builder
from maskwatch.research.training.builder import Arithmetic, FloatArithmetic, Floats, Graph, Int8Arithmetic
from maskwatch.research.training.crops import choose_proposals, cut_crops
from maskwatch.research.training.feed import feed
from maskwatch.research.training.network import (
    CLASS_LOGITS,
    CONTEXT,
    CROP,
    FACING_LOGIT,
    HEAD_LOGIT,
    MAX_LOG_SIDE,
    OUTPUTS,
    STRIDES,
    Cascade,
    Verifier,
    decode_maps,
    normalise,
)
from maskwatch.research.training.scenes import Scenes

LOWEST_HEAD_SCORE = 0.2
HEAD_RANGE = np.array([[-2.5, -2.5, -1.2, -1.2, -4, -6, -6, -6, -6], [2.5, 2.5, 3, 3, 4, 6, 6, 6, 6]], np.float32)
"""What an int8 head can say. Lower head logits are background, whose other outputs nobody reads."""
READING_RANGE = np.array([[-1.0, -1, -1.5, -1.5, -5, -6, -6, -6, -6], [1, 1, 1.5, 1.5, 4, 6, 6, 6, 6]], np.float32)
"""The same for the second stage, whose box lies near the proposal's."""
BATCHES, BATCH = 8, 8
"""The int8 ranges are measured on so many batches of so many scenes."""
CLIPPED_SHARE = 1e-5
OUTLIER_RATIO = 3.5
"""A tensor whose range is over this many times its median channel's gets an int8 scale for each channel."""
FRAME_GAP = 2.0**15
"""One NMS serves a batch, with its frames laid side by side. On a grid of 1/8 pixel, that shift rounds nothing."""
GRID = 8.0


RULE = Rule(
    thresholds={"mask": 0.42, "no_mask": 0.42, "unsure": 0.45},
    threshold_shifts=[[6, 0.11, -0.14], [10, -0.02, -0.035], [20, -0.01, 0.06], [32, 0.08, 0.11]],
    shifts_follow_zoom=True,
    certainty={"mask": 0.66, "no_mask": 0.66, "unsure": 0.0},
    ambiguous_from=0.6,
    crowd_from=0.26,
    unsure_width=5.0,
    nesting_from=0.7,
    min_side=512,
    coarse_side=256,
    verify_from=0.26,
    verify_tiny_from=0.26,
    verify_crowd_from=0.18,
    lone_factor=0.85,
    verify_context=CONTEXT,
    verify_weight=0.7,
    verify_box_weight=0.9,
)
"""Where `tuning.tune` starts from. It fits the certainties and the first three shifts. The rest was set by hand."""


def export(model: Cascade, rule: Rule, scenes: Scenes) -> bytes:
    """Each stage runs in int8 on a CPU, with ranges measured on `scenes`, and in half floats on a GPU."""
    model = model.cpu().eval()
    frames, crops = calibration_inputs(model, scenes)
    first, second = (
        Int8Arithmetic(Graph(), measure_ranges(*stage))
        for stage in ((model.proposer, frames, HEAD_RANGE), (model.verifier, crops, READING_RANGE))
    )
    file, verifier = proposer_graph(model, first, rule), verifier_graph(model.verifier, second)
    embed(verifier, {CUDA_KEY: verifier_graph(model.verifier, FloatArithmetic(Graph(), half=True))})
    embed(file, {CUDA_KEY: proposer_graph(model, FloatArithmetic(Graph(), half=True), rule), VERIFIER_KEY: verifier})
    return with_rule(file.SerializeToString(), rule)


def embed(file: onnx.ModelProto, graphs: dict[str, onnx.ModelProto]) -> None:
    helper.set_model_props(
        file, {key: base64.b64encode(graph.SerializeToString()).decode() for key, graph in graphs.items()}
    )


def with_rule(data: bytes, rule: Rule) -> bytes:
    file = onnx.load_from_string(data)
    helper.set_model_props(file, {entry.key: entry.value for entry in file.metadata_props} | {RULE_KEY: rule.to_json()})
    return bytes(file.SerializeToString())


@torch.no_grad()
def calibration_inputs(model: Cascade, scenes: Scenes) -> tuple[list[Tensor], list[Tensor]]:
    """Batches of what each stage sees in training. They are the same every time, so that an export can be repeated."""
    frames, crops = [], []
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        for batch in islice(feed(scenes, BATCH, [0], 0), BATCHES):
            frames.append(normalise(batch.pixels))
            proposals = choose_proposals(decode_maps(model.proposer(frames[-1])), batch.boxes, batch.labels)
            crops.append(cut_crops(frames[-1], proposals))
    return frames, crops


def measure_ranges(network: nn.Module, batches: Iterable[Tensor], head_range: Floats) -> dict[str, tuple[Any, Any]]:
    ends: dict[str, list[list[float]]] = defaultdict(list)
    peaks: dict[str, list[Tensor]] = defaultdict(list)

    def seen(node: str, output: Tensor) -> None:
        clipped = int(output.numel() * CLIPPED_SHARE) + 1
        ends[node].append([sign * float((sign * output).flatten().topk(clipped).values[-1]) for sign in (-1, 1)])
        peaks[node].append(output.abs().amax((0, 2, 3)))

    def range_of(node: str) -> tuple[Any, Any]:
        (low, high), own = np.mean(ends[node], axis=0), torch.stack(peaks[node]).amax(0).numpy()
        if max(-low, high) <= OUTLIER_RATIO * (usual := max(float(np.median(own)), 1e-3)):
            return min(low, 0), max(high, 1e-3)
        # On one scale with a few far larger channels, the rest would be rounded to nothing.
        own = np.maximum(own, usual)
        return -own * (low < 0), own

    for batch in batches:
        builder.observe(network, batch, seen)
    return {node: tuple(head_range) if "head" in node else range_of(node) for node in ends}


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
    # A tiny head that the second stage would never read is dropped, which saves suppressing hundreds of them.
    if stride < rule.tiny_extent:
        # Log width and log height share one scale, so their stored sum stands for the area.
        limit = constant(2 * (np.log(rule.tiny_extent / stride) / scale[2] + zero[2]))
        tiny = op("Less", op("Add", channel(2), channel(3)), limit)
        faces = op("Greater", channel(FACING_LOGIT), constant(zero[FACING_LOGIT]))
        faint = stored(min(rule.verify_tiny_from, rule.verify_crowd_from))
        lowest = op("Where", tiny, op("Where", faces, faint, stored(rule.verify_tiny_from)), lowest)
    cells = op("Transpose", op("NonZero", op("Greater", channel(4), lowest)), perm=[1, 0])
    raw = graph.real(op("GatherND", head.name, cells), head)
    place = graph.floats(cells)
    strides = op("Add", op("Mul", graph.columns(place, 0, 1), constant(0)), constant(stride))
    return op("Concat", place, strides, raw, axis=1)


def proposer_graph(model: Cascade, arithmetic: Arithmetic, rule: Rule) -> onnx.ModelProto:
    """From `frames` to `proposals`: the frame's index and a row, selected and suppressed on the device."""
    graph = arithmetic.graph
    op, constant = graph.op, graph.constant
    heads = builder.write(model.proposer, "frames", arithmetic)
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


def verifier_graph(verifier: Verifier, arithmetic: Arithmetic) -> onnx.ModelProto:
    """From `crops` to `readings`."""
    graph = arithmetic.graph
    (head,) = builder.write(verifier, "crops", arithmetic)
    raw = graph.real(graph.op("Flatten", head.name), head)
    parts = decoded(graph, raw, graph.constant(0.5), graph.constant(1 / CONTEXT))
    readings = graph.op("Concat", *parts, facing(graph, raw), axis=1)
    return graph.model("crops", ["crops", CROP, CROP, 3], readings, READINGS, OUTPUTS)
