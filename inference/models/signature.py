"""What an ONNX file says about itself."""

import ast
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from onnx import external_data_helper

from inference.models.packs import OWN
from inference.models.sources import PACK_START, Place

NOT_ONNX = {
    PACK_START: "is a PyTorch checkpoint, a pack or another archive, not an ONNX graph",
    b"version https://git-lfs": "is a Git LFS pointer: fetch the file itself with `git lfs pull`",
}


class Signature:
    def __init__(self, data: bytes, place: Place) -> None:
        try:
            model = onnx.load_model_from_string(data)
        except DecodeError:
            model = onnx.ModelProto()
        if not model.graph.output:
            reason = next(
                (why for start, why in NOT_ONNX.items() if data.startswith(start)), "is not a whole ONNX file"
            )
            raise ValueError(f"{place.name} {reason}")
        self.data = _with_weights(model, place) or data
        self.metadata: dict[str, str] = {entry.key: entry.value for entry in model.metadata_props}
        self.outputs = {output.name: _shape(output) for output in model.graph.output}
        self.free_size = any(isinstance(side, str) for given in model.graph.input[:1] for side in _shape(given)[-2:])

    def stated(self, key: str) -> Any:
        """Ultralytics' exporters write Python literals."""
        try:
            return ast.literal_eval(self.metadata.get(key, "None"))
        except (ValueError, SyntaxError):
            return None

    def names(self) -> dict[int, str]:
        names = self.stated("names")
        names = dict(enumerate(names)) if isinstance(names, list) else names
        return {int(number): str(name) for number, name in names.items()} if isinstance(names, dict) else {}

    def size(self) -> int | None:
        size = self.stated("imgsz")
        return int(max(size)) if isinstance(size, list | tuple) else None

    def layout(self) -> str | None:
        """Only where the file leaves no doubt: shapes alone would fit the wrong decoder too."""
        if set(self.outputs) <= {"candidates", "proposals"}:
            return OWN
        if {"cls_8", "obj_8", "bbox_8"} <= set(self.outputs):
            return "yunet"
        if (task := self.metadata.get("task", "detect")) != "detect":
            raise ValueError(f"it was made for the task {task}, not to detect")
        if not self.names() or "stride" not in self.metadata:
            return None
        if "task" not in self.metadata:
            return "yolov5"
        if self.metadata.get("head") == "RTDETRDecoder":
            raise ValueError("RT-DETR's layout is not one that maskwatch reads")
        options = self.stated("args")
        listed = self.stated("end2end") or (isinstance(options, dict) and options.get("nms"))
        return "end2end" if listed or next(iter(self.outputs.values()))[1:] == [300, 6] else "ultralytics"


def _shape(tensor: onnx.ValueInfoProto) -> list[int | str]:
    return [side.dim_value or side.dim_param or "?" for side in tensor.type.tensor_type.shape.dim]


def _with_weights(model: onnx.ModelProto, place: Place) -> bytes | None:
    """PyTorch's exporter puts the weights in a file beside the graph, where no hash would cover them."""
    outside = filter(external_data_helper.uses_external_data, external_data_helper._get_all_tensors(model))
    names = {external_data_helper.ExternalDataInfo(tensor).location for tensor in outside}
    if not names:
        return None
    with TemporaryDirectory() as folder:
        for name in names:
            if Path(name).name != name:
                raise ValueError(f"its weights, {name}, must lie beside it")
            Path(folder, name).write_bytes(place.beside(name).read())
        external_data_helper.load_external_data_for_model(model, folder)
    return bytes(model.SerializeToString())
