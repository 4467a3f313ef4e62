"""Writes a traced network as ONNX operators, in floats or in int8.

Written by hand rather than through a general exporter and quantiser, whose graphs spend a third of their time
converting every pixel and every cell to and from floats.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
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
CHANNELS_FIRST, CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]
GROUP = 4
"""The first layer sees this many pixels of a row as one."""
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

    def real(self, stored: str, like: "Value") -> str:
        """The real values of a tensor that is stored as `like` is."""
        return self.op("Mul", self.op("Sub", self.floats(stored), self.constant(like.zero)), self.constant(like.scale))

    def model(self, source: str, shape: list[int | str], result: str, name: str, columns: int) -> onnx.ModelProto:
        nodes = [*self._nodes, helper.make_node("Identity", [result], [name])]
        inputs = [helper.make_tensor_value_info(source, TensorProto.UINT8, shape)]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", columns])]
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph(nodes, name, inputs, outputs, self._constants)
        return helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="maskwatch")


@dataclass(frozen=True)
class Value:
    """A tensor whose real value is (stored - zero) * scale, which may differ by channel. Only a head's zero does."""

    name: str
    scale: Any = 1.0
    zero: Any = 0


@dataclass(frozen=True)
class Layer:
    weight: Floats
    bias: Floats
    relu: bool
    geometry: dict[str, Any]


def layer_of(module: nn.Module) -> Layer:
    conv = module.conv if isinstance(module, Conv) else module
    assert isinstance(conv, nn.Conv2d)
    weight, bias = module.folded() if isinstance(module, Conv) else (conv.weight, conv.bias)
    assert bias is not None
    geometry = {"strides": list(conv.stride), "pads": list(conv.padding) * 2, "group": conv.groups}
    return Layer(weight.detach().numpy(), bias.detach().numpy(), isinstance(module, Conv) and module.relu, geometry)


def on_grouped_pixels(layer: Layer) -> Layer:
    """The same layer for an input in which every GROUP pixels of a row form one pixel with more channels.

    Its output's pixels are grouped likewise: each holds all the outputs that fall within one group.
    """
    outputs, _, rows, columns = layer.weight.shape
    (stride, _), (pad, *_) = layer.geometry["strides"], layer.geometry["pads"]
    left = -(-pad // GROUP)
    weight = np.zeros((GROUP // stride, outputs, rows, (left + 1) * GROUP, 3), np.float32)
    for place, own in enumerate(weight):
        start = left * GROUP + place * stride - pad
        own[:, :, start : start + columns] = layer.weight.transpose(0, 2, 3, 1)
    weight = weight.reshape(-1, rows, left + 1, 3 * GROUP).transpose(0, 3, 1, 2)
    geometry = {"strides": [stride, 1], "pads": [pad, left, pad, 0]}
    return Layer(weight, np.tile(layer.bias, GROUP // stride), layer.relu, geometry)


class Arithmetic(Protocol):
    @property
    def graph(self) -> Graph: ...
    def pixels(self, name: str) -> Value: ...
    def conv(self, x: Value, layer: Layer, node: str) -> Value: ...
    def add(self, a: Value, b: Value, node: str) -> Value: ...
    def enlarge(self, x: Value) -> Value: ...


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

    def enlarge(self, x: Value) -> Value:
        options = {"mode": "nearest", "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
        return Value(self.graph.op("Resize", x.name, "", self.graph.constant([1, 1, 2, 2]), **options))


@dataclass(frozen=True)
class Int8Arithmetic:
    graph: Graph
    ranges: dict[str, tuple[Any, Any]]
    """The lowest and highest value of each node's output: for all channels together, or for each one."""

    def _output(self, node: str) -> Value:
        """The zero is a whole number, since it is also what the next layer pads with."""
        low, high = self.ranges[node]
        return Value("", (high - low) / 255, np.rint(low / (low - high) * 255))

    def _grid(self, scale: float, zero: ArrayLike) -> tuple[str, str]:
        return self.graph.constant(scale), self.graph.constant(np.max(zero), np.uint8)

    def pixels(self, name: str) -> Value:
        return Value(name, 1 / SPREAD, MEAN)

    def conv(self, x: Value, layer: Layer, node: str) -> Value:
        """The scales of the input and the output go into the weights and bias, which lets each channel have its own."""
        out, constant, depthwise = self._output(node), self.graph.constant, layer.weight.shape[1] == 1
        weight = layer.weight * np.reshape(x.scale, (-1, 1, 1, 1) if depthwise else (-1, 1, 1))
        step = np.maximum(np.abs(weight).max(axis=(1, 2, 3)), 1e-6) / WEIGHT_LIMIT
        stored = constant(np.rint(weight / step[:, None, None, None]), np.int8)
        grid = constant(step / out.scale), constant(np.zeros(len(step)), np.int8)
        bias = constant(np.rint((layer.bias + out.zero * out.scale) / step).clip(-(2**30), 2**30), np.int32)
        operands = x.name, *self._grid(1, x.zero), stored, *grid, *self._grid(1, 0), bias
        return replace(out, name=self.graph.op("QLinearConv", *operands, **layer.geometry))

    def add(self, a: Value, b: Value, node: str) -> Value:
        out = self._output(node)
        scales = [a.scale, b.scale, out.scale]
        if (channels := max(map(np.size, scales))) > 1:
            # The operator takes one scale for each tensor, so both terms are first brought to the sum's scales.
            ones = np.ones((channels, 1, 1, 1), np.float32)
            same = Layer(ones, np.zeros(channels, np.float32), False, {"group": channels})
            a, b, scales = self.conv(a, same, node), self.conv(b, same, node), [1, 1, 1]
        first, second, result = map(self._grid, scales, (a.zero, b.zero, out.zero))
        name = self.graph.op("QLinearAdd", a.name, *first, b.name, *second, *result, domain="com.microsoft")
        return replace(out, name=name)

    def enlarge(self, x: Value) -> Value:
        """Repeats whole pixels and then whole rows. Resize copies one byte at a time, which is five times slower."""
        op = self.graph.op
        pixels = op("Transpose", x.name, perm=CHANNELS_LAST)
        rows = op("Concat", pixels, pixels, axis=3)
        shape = op("Mul", op("Shape", pixels), self.graph.ints(1, 2, 2, 1))
        doubled = op("Reshape", op("Concat", rows, rows, axis=2), shape)
        return replace(x, name=op("Transpose", doubled, perm=CHANNELS_FIRST))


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


def first_layer(source: str, layer: Layer, node: str, arithmetic: Arithmetic) -> Value:
    """Seeing several pixels as one is free in memory, and gives the layer enough channels for the fast kernels."""
    graph = arithmetic.graph

    def with_channels(name: str, channels: int) -> str:
        return graph.op("Transpose", graph.op("Reshape", name, graph.ints(0, 0, -1, channels)), perm=CHANNELS_FIRST)

    x = arithmetic.pixels(source)
    y = arithmetic.conv(replace(x, name=with_channels(x.name, 3 * GROUP)), grouped := on_grouped_pixels(layer), node)
    if len(grouped.bias) == len(layer.bias):
        return y
    return replace(y, name=with_channels(graph.op("Transpose", y.name, perm=CHANNELS_LAST), len(layer.bias)))


def write(network: nn.Module, source: str, arithmetic: Arithmetic) -> list[Value]:
    """The network's raw maps, channels last, from the uint8 input `source`."""
    graph = arithmetic.graph
    values: dict[Any, Value] = {}
    _, first, *nodes, last = ConvTracer().trace(network).nodes
    values[first] = first_layer(source, layer_of(network.get_submodule(first.target)), first.name, arithmetic)
    for node in nodes:
        inputs = [values[argument] for argument in node.all_input_nodes]
        if node.op == "call_module":
            values[node] = arithmetic.conv(inputs[0], layer_of(network.get_submodule(str(node.target))), node.name)
        elif node.target is operator.add:
            values[node] = arithmetic.add(inputs[0], inputs[1], node.name)
        elif node.target is nn.functional.interpolate:
            values[node] = arithmetic.enlarge(inputs[0])
        else:
            raise NotImplementedError(f"cannot export {node.target}")
    maps = [values[node] for node in last.all_input_nodes]
    return [replace(x, name=graph.op("Transpose", x.name, perm=CHANNELS_LAST)) for x in maps]
