"""A crop's descriptor: the last hidden layer of our own second stage, at unit length. It never learnt identities."""

import numpy as np
import onnx
import torch
from torch import nn

from inference.pictures import Pixels
from inference.runtime.buffer_pool import allocate_new
from inference.runtime.sessions import CpuRunner, open_session
from maskwatch.research.lle.dictionary import Vectors
from maskwatch.research.training import builder
from maskwatch.research.training.builder import FloatArithmetic, Graph
from maskwatch.research.training.network import CROP, Verifier

CROPS = "crops"


def trunk_of(verifier: Verifier) -> nn.Sequential:
    return nn.Sequential(verifier.stem, verifier.stages, verifier.gather)


def write_descriptor(graph: Graph, trunk: nn.Module) -> str:
    """The descriptors of the graph's crops."""
    (features,) = builder.write(trunk, CROPS, FloatArithmetic(graph, half=False))
    flat = graph.op("Flatten", features.name)
    return graph.op("Div", flat, graph.op("Max", graph.op("ReduceL2", flat, axes=[1]), graph.constant(1e-12)))


def crop_model(graph: Graph, result: str, name: str, columns: int) -> onnx.ModelProto:
    return graph.model(CROPS, [CROPS, CROP, CROP, 3], result, name, columns)


class Describer:
    """Runs the very operators that are exported, so the heads learn from what they will be given."""

    def __init__(self, trunk: nn.Module) -> None:
        graph, length = Graph(), trunk(torch.zeros(1, 3, CROP, CROP)).numel()
        model = crop_model(graph, write_descriptor(graph, trunk), "descriptors", length)
        self._runner = CpuRunner(open_session(model.SerializeToString()), allocate_new, crops=True)

    def __call__(self, crops: Pixels) -> Vectors:
        return np.vstack([descriptors for _, descriptors in self._runner.run(crops)])
