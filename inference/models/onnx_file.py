"""What an ONNX file says about itself."""

import ast
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import external_data_helper

from inference.models.packs import NATIVE_LAYOUT
from inference.models.sources import PACK_START, ModelSource

NOT_ONNX = {
    PACK_START: "is a PyTorch checkpoint, a pack or another archive, not an ONNX graph",
    b"version https://git-lfs": "is a Git LFS pointer: fetch the file itself with `git lfs pull`",
}


class OnnxFile:
    def __init__(self, data: bytes, source: ModelSource) -> None:
        try:
            model = onnx.load_model_from_string(data)
        except DecodeError:
            model = onnx.ModelProto()
        if not model.graph.output:
            reason = next(
                (why for start, why in NOT_ONNX.items() if data.startswith(start)), "is not a whole ONNX file"
            )
            raise ValueError(f"{source.name} {reason}")
        self.data = _inline_weights(model, source) or data
        self.metadata: dict[str, str] = {entry.key: entry.value for entry in model.metadata_props}
        self.outputs = {output.name: _shape(output) for output in model.graph.output}
        self.free_size = any(isinstance(side, str) for tensor in model.graph.input[:1] for side in _shape(tensor)[-2:])

    def literal(self, key: str) -> Any:
        """A value from the metadata, where Ultralytics' exporters write Python literals."""
        try:
            return ast.literal_eval(self.metadata.get(key, "None"))
        except (ValueError, SyntaxError):
            return None

    def class_names(self) -> dict[int, str]:
        class_names = self.literal("names")
        class_names = dict(enumerate(class_names)) if isinstance(class_names, list) else class_names
        return {int(number): str(name) for number, name in class_names.items()} if isinstance(class_names, dict) else {}

    def size(self) -> int | None:
        size = self.literal("imgsz")
        return int(max(size)) if isinstance(size, list | tuple) else None

    def layout(self) -> str | None:
        """None unless names or metadata identify the layout, since shapes alone could fit the wrong decoder too."""
        if set(self.outputs) <= {"candidates", "proposals"}:
            return NATIVE_LAYOUT
        if {"cls_8", "obj_8", "bbox_8"} <= set(self.outputs):
            return "yunet"
        if (task := self.metadata.get("task", "detect")) != "detect":
            raise ValueError(f"it was made for the task {task}, not to detect")
        if not self.class_names() or "stride" not in self.metadata:
            return None
        if "task" not in self.metadata:
            return "yolov5"
        if self.metadata.get("head") == "RTDETRDecoder":
            raise ValueError("RT-DETR's layout is not one that maskwatch reads")
        options = self.literal("args")
        listed = self.literal("end2end") or (isinstance(options, dict) and options.get("nms"))
        return "end2end" if listed or next(iter(self.outputs.values()))[1:] == [300, 6] else "ultralytics"


def _shape(tensor: onnx.ValueInfoProto) -> list[int | str]:
    return [side.dim_value or side.dim_param or "?" for side in tensor.type.tensor_type.shape.dim]


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Every tensor of a model, including those in attributes, subgraphs and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)


def _inline_weights(model: onnx.ModelProto, source: ModelSource) -> bytes | None:
    """The graph with its external weights inside it, where the model's hash covers them; None if it has none."""
    external = filter(external_data_helper.uses_external_data, _tensors(model))
    names = {external_data_helper.ExternalDataInfo(tensor).location for tensor in external}
    if not names:
        return None
    with TemporaryDirectory() as folder:
        for name in names:
            if Path(name).name != name:
                raise ValueError(f"its weights, {name}, must lie beside it")
            Path(folder, name).write_bytes(source.sibling(name).read())
        external_data_helper.load_external_data_for_model(model, folder)
    return bytes(model.SerializeToString())
