"""Writes a traced network as ONNX operators, in floats or in int8.

Written by hand rather than through a general exporter and quantiser, whose graphs spend a third of their time
converting every pixel and every cell to and from floats.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, fx, nn

from maskwatch.research.training.network import MEAN, SPREAD, Conv

Floats = NDArray[np.float32]
OPSET = 17
WEIGHT_LIMIT = 63
"""Seven bits. Without VNNI, x86 adds pairs of byte products in 16 bits, which full-range weights would overflow."""


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, value: ArrayLike, kind: type = np.float32) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value, kind), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def ints(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def columns(self, rows: str, start: int, end: int) -> str:
        return self.op("Slice", rows, self.ints(start), self.ints(end), self.ints(-1))

    def floats(self, value: str) -> str:
        return self.op("Cast", value, to=TensorProto.FLOAT)

    def enlarge(self, value: str) -> str:
        options = {"nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
        return self.op("Resize", value, "", self.constant([1, 1, 2, 2]), mode="nearest", **options)

    def model(self, source: str, shape: list[int | str], result: str, name: str, columns: int) -> onnx.ModelProto:
        nodes = [*self._nodes, helper.make_node("Identity", [result], [name])]
        inputs = [helper.make_tensor_value_info(source, TensorProto.UINT8, shape)]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", columns])]
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph(nodes, name, inputs, outputs, self._constants)
        return helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="maskwatch")


@dataclass(frozen=True)
class Value:
    """A tensor whose real value is (stored - zero) * scale. Only a head has one of each for every channel."""

    name: str
    scale: Any = 1.0
    zero: Any = 0


@dataclass(frozen=True)
class Layer:
    weight: Floats
    bias: Floats
    relu: bool
    geometry: dict[str, Any]


def layer_of(module: nn.Module, rows_of: int) -> Layer:
    """With `rows_of` above 1, for an input in which that many pixels of a row form one pixel with more channels."""
    conv = module.conv if isinstance(module, Conv) else module
    assert isinstance(conv, nn.Conv2d)
    weight, bias = module.folded() if isinstance(module, Conv) else (conv.weight, conv.bias)
    assert bias is not None
    if rows_of > 1:
        weight = weight.permute(0, 3, 1, 2).flatten(1, 2)[..., None]
    geometry = {
        "kernel_shape": list(weight.shape[2:]),
        "strides": [conv.stride[0], conv.stride[1] // rows_of],
        "pads": list(conv.padding) * 2,
        "group": conv.groups,
    }
    return Layer(weight.detach().numpy(), bias.detach().numpy(), isinstance(module, Conv) and module.relu, geometry)


class Arithmetic(Protocol):
    @property
    def graph(self) -> Graph: ...
    def pixels(self, name: str) -> Value: ...
    def conv(self, x: Value, layer: Layer, node: str) -> Value: ...
    def add(self, a: Value, b: Value, node: str) -> Value: ...


@dataclass(frozen=True)
class FloatArithmetic:
    """Weights are stored as halves either way; for full floats, ONNX Runtime widens them once as it loads."""

    graph: Graph
    half: bool

    def _stored(self, value: ArrayLike) -> str:
        stored = self.graph.constant(value, np.float16)
        return stored if self.half else self.graph.floats(stored)

    def pixels(self, name: str) -> Value:
        cast = self.graph.op("Cast", name, to=TensorProto.FLOAT16 if self.half else TensorProto.FLOAT)
        return Value(self.graph.op("Sub", cast, self._stored(MEAN)), 1 / SPREAD)

    def conv(self, x: Value, layer: Layer, node: str) -> Value:
        weights = self._stored(layer.weight * x.scale), self._stored(layer.bias)
        result = self.graph.op("Conv", x.name, *weights, **layer.geometry)
        return Value(self.graph.op("Relu", result) if layer.relu else result)

    def add(self, a: Value, b: Value, node: str) -> Value:
        return Value(self.graph.op("Add", a.name, b.name))


@dataclass(frozen=True)
class Int8Arithmetic:
    graph: Graph
    ranges: dict[str, tuple[Any, Any]]
    """The lowest and highest value of each node's output: for all channels after a ReLU, for each one in a head."""

    def _grid(self, x: Value) -> tuple[str, str]:
        return self.graph.constant(x.scale), self.graph.constant(x.zero, np.uint8)

    def pixels(self, name: str) -> Value:
        return Value(name, 1 / SPREAD, MEAN)

    def conv(self, x: Value, layer: Layer, node: str) -> Value:
        """The output's own scale and zero go into the weights and bias, which lets every channel have its own."""
        low, high = self.ranges[node]
        scale = np.maximum(high - low, 1e-3) / 255
        step = np.maximum(np.abs(layer.weight).max(axis=(1, 2, 3)), 1e-4) / WEIGHT_LIMIT
        constant = self.graph.constant
        weight = constant(np.rint(layer.weight / step[:, None, None, None]), np.int8)
        grid = constant(step / scale), constant(np.zeros(len(step)), np.int8)
        bias = constant(np.rint((layer.bias - low) / (step * x.scale)).clip(-(2**30), 2**30), np.int32)
        operands = x.name, *self._grid(x), weight, *grid, *self._grid(Value("")), bias
        return Value(self.graph.op("QLinearConv", *operands, **layer.geometry), scale, -low / scale)

    def add(self, a: Value, b: Value, node: str) -> Value:
        scale = self.ranges[node][1] / 255
        operands = a.name, *self._grid(a), b.name, *self._grid(b), *self._grid(Value("", scale))
        return Value(self.graph.op("QLinearAdd", *operands, domain="com.microsoft"), scale)


class ConvTracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return isinstance(m, Conv | nn.Conv2d)


def observe(network: nn.Module, x: Tensor, seen: Callable[[str, Tensor], None]) -> None:
    """Runs the network, showing `seen` each node's output."""

    class Observer(fx.Interpreter):
        def run_node(self, n: fx.Node) -> Any:
            if isinstance(output := super().run_node(n), Tensor):
                seen(n.name, output)
            return output

    with torch.no_grad():
        Observer(network, graph=ConvTracer().trace(network)).run(x)


def write(network: nn.Module, source: str, arithmetic: Arithmetic, rows_of: int = 1) -> list[Value]:
    """The network's raw maps, channels last, from the uint8 input `source`.

    Seeing `rows_of` pixels as one is free in memory, and gives the first layer enough channels for the fast kernels.
    """
    graph = arithmetic.graph
    if rows_of > 1:
        source = graph.op("Reshape", source, graph.ints(0, 0, -1, 3 * rows_of))
    values: dict[Any, Value] = {}
    *nodes, last = ConvTracer().trace(network).nodes
    for node in nodes:
        inputs = [values[argument] for argument in node.all_input_nodes]
        if node.op == "placeholder":
            x = arithmetic.pixels(source)
            values[node] = Value(graph.op("Transpose", x.name, perm=[0, 3, 1, 2]), x.scale, x.zero)
        elif node.op == "call_module":
            layer = layer_of(network.get_submodule(str(node.target)), rows_of if len(values) == 1 else 1)
            values[node] = arithmetic.conv(inputs[0], layer, node.name)
        elif node.target is operator.add:
            values[node] = arithmetic.add(inputs[0], inputs[1], node.name)
        elif node.target is nn.functional.interpolate:
            values[node] = Value(graph.enlarge(inputs[0].name), inputs[0].scale)
        else:
            raise NotImplementedError(f"cannot export {node.target}")
    maps = [values[node] for node in last.all_input_nodes]
    return [Value(graph.op("Transpose", x.name, perm=[0, 2, 3, 1]), x.scale, x.zero) for x in maps]
