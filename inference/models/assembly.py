"""Builds a pack from a manifest, its graphs and its second stage, filling in all that the manifest leaves out."""

import base64
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from inference.classes import BACKGROUND, FACE, IGNORE, class_of
from inference.faces import CLASSES
from inference.layouts.catalogue import LAYOUTS
from inference.models import sources
from inference.models.graphs import RULE_KEY, SECOND_STAGE_OUTPUTS, VERIFIER_KEY
from inference.models.manifest import NO_SECOND_STAGE, Manifest, as_manifest, is_manifest, read_yaml, resolve_classes
from inference.models.onnx_file import OnnxFile
from inference.models.packs import NATIVE_LAYOUT, Pack
from inference.models.pairing import pair_with_face_detector
from inference.models.sources import MANIFEST_SUFFIXES, PACK_START, ModelSource
from inference.models.validation import VALIDATED_FIELDS, validate_manifest
from inference.rule import Rule
from inference.rule.claims import Claims

COMMON_FIELDS = {"graph", "layout", "threshold", "rule", "second_stage", "tta"}
THIRD_PARTY_FIELDS = {"classes", "size", "stride"}
NATIVE_SEARCH_OFF: dict[str, Any] = {"min_side": 0, "coarse_side": None, "coarse_extent": Rule.coarse_extent}
"""The rule's fields that steer our own first stage, with the values that turn them off."""
SIBLING_SUFFIXES = (".yaml", ".yml", ".yaml.txt")
"""The suffixes of a manifest that lies beside its graph. Notepad adds .txt without showing it."""


def read_model(source: ModelSource) -> bytes:
    """The model as one file. A pack, or a model of ours with no manifest, stays as it is and so keeps its hash."""
    data, file = source.read(), PurePosixPath(PurePosixPath(source.name).name)
    if file.suffix.lower() in MANIFEST_SUFFIXES:
        return assemble(as_manifest(read_yaml(data)), source).to_bytes()
    if data.startswith(PACK_START):
        Pack.from_bytes(data)
        return data
    for manifest_file in (source.sibling(file.stem + suffix) for suffix in SIBLING_SUFFIXES):
        if manifest_file.exists() and is_manifest(fields := read_yaml(manifest_file.read())):
            manifest = as_manifest(fields)
            if manifest.graph not in (None, file.name, [file.name]):
                raise ValueError(
                    f"{manifest_file} is for the graph {manifest.graph}: name that manifest, or move it away"
                )
            return assemble(replace(manifest, graph=file.name), manifest_file).to_bytes()
    graph = OnnxFile(data, source)
    return graph.data if graph.layout() == NATIVE_LAYOUT else _build_pack(Manifest(), [graph], source).to_bytes()


def assemble(manifest: Manifest, source: ModelSource) -> Pack:
    names = manifest.graph or f"{PurePosixPath(source.name).stem}.onnx"
    files = [sources.locate(name, source) for name in ([names] if isinstance(names, str) else names)]
    if isinstance(manifest.templates, str):
        templates = read_yaml(source.sibling(manifest.templates).read())
        manifest = as_manifest(to_builtins(manifest) | {"templates": templates})
    return _build_pack(manifest, [OnnxFile(file.read(), file) for file in files], source)


def _build_pack(manifest: Manifest, graphs: list[OnnxFile], source: ModelSource) -> Pack:
    first, to_validate = graphs[0], manifest.explicit_fields() & set(VALIDATED_FIELDS)
    layout = _choose_layout(manifest, graphs)
    manifest = replace(manifest, layout=layout)
    if layout == NATIVE_LAYOUT:
        rule = asdict(Rule.from_json(first.metadata.get(RULE_KEY, "{}")))
    else:
        manifest, known = _complete_manifest(manifest, first), LAYOUTS[layout]
        rule = NATIVE_SEARCH_OFF | {"thresholds": dict.fromkeys(CLASSES, known.threshold), "nms_iou": known.nms_iou}
        if unused := set(manifest.rule) & set(NATIVE_SEARCH_OFF):
            raise ValueError(f"the rule's {min(unused)} is for the layout {NATIVE_LAYOUT}; use `size` or `scales`")
    pack = Pack(manifest, tuple(graph.data for graph in graphs))
    second = manifest.second_stage or (sources.SHIPPED_NAME if manifest.faces_only else None)
    if second and second.lower() == NO_SECOND_STAGE:
        pack, rule = pack.with_second_stage(None), rule | asdict(Claims())
    elif second:
        verifier, stage_rule, from_native = _read_second_stage(sources.locate(second, source))
        if from_native and manifest.faces_only:
            manifest, stage_rule = pair_with_face_detector(manifest, stage_rule, first.free_size)
        pack = Pack(manifest, pack.graphs).with_second_stage(verifier)
        # What was measured for the second stage's own model does not hold behind another first stage.
        rule = asdict(stage_rule) | asdict(Claims()) | {name: rule[name] for name in NATIVE_SEARCH_OFF}
        if layout != NATIVE_LAYOUT:  # Each family draws a face's box differently, so the second stage alone gives it.
            rule["verify_box_weight"] = 1.0
    if manifest.threshold is not None or manifest.rule or manifest.tta:
        # The model's fair range was measured with its own rule.
        rule |= asdict(Claims(counts_people=bool(rule.get("counts_people"))))
    pack = pack.with_rule(_apply_overrides(rule, manifest))
    if to_validate and (problem := validate_manifest(pack, to_validate)):
        raise ValueError(problem)
    return pack


def _choose_layout(manifest: Manifest, graphs: list[OnnxFile]) -> str:
    stated = graphs[0].layout()
    layout = manifest.layout or stated
    if layout != NATIVE_LAYOUT and layout not in LAYOUTS:
        outputs = ", ".join(f"{name} {shape}" for name, shape in graphs[0].outputs.items())
        why = f"the layout {layout} is unknown" if layout else f"its outputs ({outputs}) do not say how to read them"
        raise ValueError(f"{why}: give a manifest whose `layout` is one of {', '.join(LAYOUTS)}")
    if stated not in (None, layout):
        raise ValueError(f"the manifest says {layout}, but the graph's own layout is {stated}")
    if len(graphs) > 1 and layout != "mtcnn":
        raise ValueError(f"the layout {layout} has one graph, not {len(graphs)}")
    usable = (
        COMMON_FIELDS if layout == NATIVE_LAYOUT else COMMON_FIELDS | THIRD_PARTY_FIELDS | set(LAYOUTS[layout].defaults)
    )
    if unused := manifest.explicit_fields() - usable:
        raise ValueError(f"`{min(unused)}` means nothing to the layout {layout}")
    return layout


def _complete_manifest(manifest: Manifest, graph: OnnxFile) -> Manifest:
    layout, listed = LAYOUTS[str(manifest.layout)], manifest.classes
    classes = resolve_classes(listed or (["face"] if layout.faces_only else None), graph.class_names())
    if layout.faces_only and classes != {0: FACE}:
        raise ValueError(f"the layout {manifest.layout} has one class, face: leave out `classes`")
    if manifest.layout == "torchvision" and isinstance(listed, list) and class_of(listed[0]) != IGNORE:
        # If the background were left out, that would shift every class by one, and count masks as bare faces.
        raise ValueError(f"torchvision's class 0 is the background: begin `classes` with {BACKGROUND}, or number them")
    if needed := {name for name, default in layout.defaults.items() if default is None} - manifest.explicit_fields():
        raise ValueError(
            f"the layout {manifest.layout} needs `{min(needed)}`, as it was trained with: see docs/models.md"
        )
    stated = {"stride": graph.literal("stride"), "size": graph.size()}
    return as_manifest({k: v for k, v in stated.items() if v} | to_builtins(manifest) | {"classes": classes})


def _read_second_stage(source: ModelSource) -> tuple[bytes, Rule, bool]:
    """Takes another model's second stage, or a bare one, with its rule, whose thresholds are made for its scores.

    The last value says whether that rule was made for our own first stage.
    """
    data = source.read()
    if data.startswith(PACK_START):
        pack = Pack.from_bytes(data)
        if pack.second_stage:
            return pack.second_stage, pack.rule, pack.manifest.layout == NATIVE_LAYOUT
    else:
        graph = OnnxFile(data, source)
        rule = Rule.from_json(graph.metadata.get(RULE_KEY, "{}"))
        if VERIFIER_KEY in graph.metadata:
            return base64.b64decode(graph.metadata[VERIFIER_KEY]), rule, True
        if set(graph.outputs) & set(SECOND_STAGE_OUTPUTS):
            return graph.data, rule, False
    raise ValueError(
        f"{source.name} holds no second stage: name another as `second_stage`, or {NO_SECOND_STAGE} for faces alone"
    )


def _apply_overrides(rule: dict[str, Any], manifest: Manifest) -> Rule:
    fields = asdict(Rule()) | rule
    if unknown := set(manifest.rule) - set(fields):
        raise ValueError(f"{min(unknown)!r} is not one of a rule's fields: {', '.join(fields)}")
    if manifest.threshold is not None:
        fields["thresholds"] = dict.fromkeys(CLASSES, manifest.threshold)
    try:
        for name, value in _parse_numbers(manifest.rule).items():
            fields[name] = fields[name] | value if isinstance(fields[name], dict) else value
        return Rule(**fields)
    except TypeError:
        raise ValueError("a rule holds numbers; its thresholds and certainty hold one for each class") from None


def _parse_numbers(value: Any) -> Any:
    """Converts quoted numbers, and those written like 1e-3, which YAML reads as text."""
    if isinstance(value, dict):
        return {key: _parse_numbers(inner) for key, inner in value.items()}
    with suppress(ValueError):
        return json.loads(value) if isinstance(value, str) else value
    return value
