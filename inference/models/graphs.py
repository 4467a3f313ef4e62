"""Reads a model file: one ONNX graph, whose metadata may hold a rule, a GPU variant and a second stage.

The second stage is a graph too, and may hold a GPU variant of its own.
"""

import base64
from dataclasses import dataclass
from typing import Any

from inference.detections import GRAPH_COLUMNS
from inference.rule import Rule
from inference.runtime.sessions import open_session

RULE_KEY = "maskwatch.rule"
CUDA_KEY = "maskwatch.cuda"
VERIFIER_KEY = "maskwatch.verifier"

OutputShapes = dict[str, list[tuple[int, int]]]
FIRST_STAGE_OUTPUTS: OutputShapes = {
    "candidates": [(3, GRAPH_COLUMNS)],
    "proposals": [(2, 1 + GRAPH_COLUMNS), (2, 2 + GRAPH_COLUMNS)],
}
"""The first stage's output by name, with its dimensions and columns: every cell, or what the graph has selected."""
READINGS = "readings"
SECOND_STAGE_OUTPUTS: OutputShapes = {
    "verdicts": [(2, GRAPH_COLUMNS), (2, GRAPH_COLUMNS + 1)],
    READINGS: [(2, GRAPH_COLUMNS + 1)],
}
"""The last column of `readings` says whether a face shows. A ninth one in `verdicts` is the turn of 0.2.0's model."""


@dataclass(frozen=True)
class Graph:
    data: bytes
    session: Any
    """On the CPU."""

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self.session.get_modelmeta().custom_metadata_map)

    def for_cuda(self) -> bytes:
        """The variant for a GPU that the graph carries, or else the graph itself."""
        return base64.b64decode(variant) if (variant := self.metadata.get(CUDA_KEY)) else self.data


@dataclass(frozen=True)
class NativeGraphs:
    rule: Rule
    proposer: Graph
    verifier: Graph | None


def read_graphs(data: bytes) -> NativeGraphs:
    """Raises ValueError, with the reason, for a file that is not a model of ours."""
    proposer = _open_graph(data, FIRST_STAGE_OUTPUTS)
    if any(isinstance(side, int) for side in proposer.session.get_inputs()[0].shape[:3]):
        raise ValueError("its input must take any number of frames of any size")
    metadata = proposer.metadata
    if unknown := {key for key in metadata if key.startswith("maskwatch.")} - {RULE_KEY, CUDA_KEY, VERIFIER_KEY}:
        raise ValueError(f"it holds {min(unknown)}, which needs a newer maskwatch")
    try:
        rule = Rule.from_json(metadata.get(RULE_KEY, "{}"))
    except (TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"its counting rule is damaged or needs a newer maskwatch ({error})") from error
    verifier = read_verifier(base64.b64decode(metadata[VERIFIER_KEY])) if VERIFIER_KEY in metadata else None
    return NativeGraphs(rule, proposer, verifier)


def read_verifier(data: bytes) -> Graph:
    verifier = _open_graph(data, SECOND_STAGE_OUTPUTS)
    count, height, width, _ = (inputs := verifier.session.get_inputs())[0].shape
    if isinstance(count, int) or not isinstance(height, int) or height != width:
        raise ValueError(
            f"its second stage must take any number of square crops of one size, not {describe_tensors(inputs)}"
        )
    return verifier


def _open_graph(data: bytes, allowed: OutputShapes) -> Graph:
    try:
        session = open_session(data)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ValueError(f"ONNX Runtime cannot load it ({' '.join(str(error).split())})") from error
    inputs, outputs = session.get_inputs(), session.get_outputs()
    if len(inputs) != 1 or inputs[0].type != "tensor(uint8)" or inputs[0].shape[3:] != [3]:
        raise ValueError(f"its input must be uint8 [N,H,W,3], not {describe_tensors(inputs)}")
    if len(outputs) != 1 or not _fits(outputs[0], allowed):
        raise ValueError(f"its output must be {' or '.join(allowed)}, not {describe_tensors(outputs)}")
    return Graph(data, session)


def _fits(output: Any, allowed: OutputShapes) -> bool:
    if output.name not in allowed or output.type != "tensor(float)":
        return False
    return any(
        len(output.shape) == dimensions and (output.shape[-1] == columns or not isinstance(output.shape[-1], int))
        for dimensions, columns in allowed[output.name]
    )


def describe_tensors(tensors: list[Any]) -> str:
    return ", ".join(f"{tensor.name} {tensor.type} {tensor.shape}" for tensor in tensors)
