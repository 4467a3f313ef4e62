"""Gathers a manifest, its graphs and its second stage into a pack, settling all that the manifest leaves open."""

import base64
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from inference.classes import BACKGROUND, FACE, IGNORE, meaning
from inference.faces import CLASSES
from inference.layouts.catalogue import LAYOUTS
from inference.models import sources
from inference.models.graphs import RULE_KEY, VERIFIER_KEY
from inference.models.manifest import NOBODY, Manifest, as_manifest, is_manifest, read_yaml, settle_classes
from inference.models.packs import OWN, Pack
from inference.models.pairing import paired
from inference.models.signature import Signature
from inference.models.sources import MANIFEST_SUFFIXES, PACK_START, Place
from inference.models.validation import FIELDS, doubt
from inference.rule import Rule

EVERY_LAYOUT = {"graph", "layout", "threshold", "rule", "second_stage", "tta"}
OTHER_LAYOUTS = {"classes", "size", "stride"}
OWN_SEARCH: dict[str, Any] = {"min_side": 0, "coarse_side": None, "coarse_extent": Rule.coarse_extent}
"""The rule's fields that steer our own first stage, with the values that turn them off."""
BESIDE = (".yaml", ".yml", ".yaml.txt")
"""A graph's manifest. Notepad adds the .txt unseen."""


def gather(place: Place) -> bytes:
    """A pack, or a model of ours with no manifest, stays as it is, and keeps its hash."""
    data, file = place.read(), PurePosixPath(PurePosixPath(place.name).name)
    if file.suffix.lower() in MANIFEST_SUFFIXES:
        return assemble(as_manifest(read_yaml(data)), place).to_bytes()
    if data.startswith(PACK_START):
        Pack.of(data)
        return data
    for beside in (place.beside(file.stem + suffix) for suffix in BESIDE):
        if beside.exists() and is_manifest(fields := read_yaml(beside.read())):
            manifest = as_manifest(fields)
            if manifest.graph not in (None, file.name, [file.name]):
                raise ValueError(f"{beside} is for the graph {manifest.graph}: name that manifest, or move it away")
            return assemble(replace(manifest, graph=file.name), beside).to_bytes()
    graph = Signature(data, place)
    return graph.data if graph.layout() == OWN else _packed(Manifest(), [graph], place).to_bytes()


def assemble(manifest: Manifest, place: Place) -> Pack:
    names = manifest.graph or f"{PurePosixPath(place.name).stem}.onnx"
    files = [sources.find(name, place) for name in ([names] if isinstance(names, str) else names)]
    if isinstance(manifest.templates, str):
        templates = read_yaml(place.beside(manifest.templates).read())
        manifest = as_manifest(to_builtins(manifest) | {"templates": templates})
    return _packed(manifest, [Signature(file.read(), file) for file in files], place)


def _packed(manifest: Manifest, graphs: list[Signature], place: Place) -> Pack:
    first, doubtful = graphs[0], manifest.given() & set(FIELDS)
    layout = _layout(manifest, graphs)
    manifest = replace(manifest, layout=layout)
    if layout == OWN:
        rule = asdict(Rule.from_json(first.metadata.get(RULE_KEY, "{}")))
    else:
        manifest, known = _settled(manifest, first), LAYOUTS[layout]
        rule = OWN_SEARCH | {"thresholds": dict.fromkeys(CLASSES, known.threshold), "nms_iou": known.nms_iou}
        if unused := set(manifest.rule) & set(OWN_SEARCH):
            raise ValueError(f"the rule's {min(unused)} is for the layout {OWN}; use `size` or `scales`")
    pack = Pack(manifest, tuple(graph.data for graph in graphs))
    second = manifest.second_stage or (sources.SHIPPED_NAME if manifest.faces_only else None)
    if second and second.lower() == NOBODY:
        pack = pack.with_second_stage(None)
    elif second:
        verifier, own_rule, from_ours = _second_stage(sources.find(second, place))
        if from_ours and manifest.faces_only:
            manifest, own_rule = paired(manifest, own_rule, first.free_size)
        pack = Pack(manifest, pack.graphs).with_second_stage(verifier)
        rule = asdict(own_rule) | {name: rule[name] for name in OWN_SEARCH}
        if layout != OWN:  # each family draws a face's box differently, and the rule's shapes are for ours
            rule["verify_box_weight"] = 1.0
    pack = pack.with_rule(_overridden(rule, manifest))
    if doubtful and (problem := doubt(pack, doubtful)):
        raise ValueError(problem)
    return pack


def _layout(manifest: Manifest, graphs: list[Signature]) -> str:
    stated = graphs[0].layout()
    layout = manifest.layout or stated
    if layout != OWN and layout not in LAYOUTS:
        outputs = ", ".join(f"{name} {shape}" for name, shape in graphs[0].outputs.items())
        why = f"the layout {layout} is unknown" if layout else f"its outputs ({outputs}) do not say how to read them"
        raise ValueError(f"{why}: give a manifest whose `layout` is one of {', '.join(LAYOUTS)}")
    if stated not in (None, layout):
        raise ValueError(f"the manifest says {layout}, but the graph's own layout is {stated}")
    if len(graphs) > 1 and layout != "mtcnn":
        raise ValueError(f"the layout {layout} has one graph, not {len(graphs)}")
    usable = EVERY_LAYOUT if layout == OWN else EVERY_LAYOUT | OTHER_LAYOUTS | set(LAYOUTS[layout].defaults)
    if unused := manifest.given() - usable:
        raise ValueError(f"`{min(unused)}` means nothing to the layout {layout}")
    return layout


def _settled(manifest: Manifest, graph: Signature) -> Manifest:
    layout, given = LAYOUTS[str(manifest.layout)], manifest.classes
    classes = settle_classes(given or (["face"] if layout.faces_only else None), graph.names())
    if layout.faces_only and classes != {0: FACE}:
        raise ValueError(f"the layout {manifest.layout} has one class, face: leave out `classes`")
    if manifest.layout == "torchvision" and isinstance(given, list) and meaning(given[0]) != IGNORE:
        # Left out, it would shift every class by one, and count masks as bare faces.
        raise ValueError(f"torchvision's class 0 is the background: begin `classes` with {BACKGROUND}, or number them")
    if needed := {name for name, default in layout.defaults.items() if default is None} - manifest.given():
        raise ValueError(
            f"the layout {manifest.layout} needs `{min(needed)}`, as it was trained with: see docs/models.md"
        )
    stated = {"stride": graph.stated("stride"), "size": graph.size()}
    return as_manifest({k: v for k, v in stated.items() if v} | to_builtins(manifest) | {"classes": classes})


def _second_stage(place: Place) -> tuple[bytes, Rule, bool]:
    """That of another model, or a bare graph. Its rule comes with it, since the thresholds are for its scores.

    The last value says whether that rule was made for our own first stage.
    """
    data = place.read()
    if data.startswith(PACK_START):
        pack = Pack.of(data)
        if pack.second_stage:
            return pack.second_stage, pack.rule, pack.manifest.layout == OWN
    else:
        graph = Signature(data, place)
        rule = Rule.from_json(graph.metadata.get(RULE_KEY, "{}"))
        if VERIFIER_KEY in graph.metadata:
            return base64.b64decode(graph.metadata[VERIFIER_KEY]), rule, True
        if "verdicts" in graph.outputs:
            return graph.data, rule, False
    raise ValueError(f"{place.name} holds no second stage: name another as `second_stage`, or {NOBODY} for faces alone")


def _overridden(rule: dict[str, Any], manifest: Manifest) -> Rule:
    fields = asdict(Rule()) | rule
    if unknown := set(manifest.rule) - set(fields):
        raise ValueError(f"{min(unknown)!r} is not one of a rule's fields: {', '.join(fields)}")
    if manifest.threshold is not None:
        fields["thresholds"] = dict.fromkeys(CLASSES, manifest.threshold)
    try:
        for name, value in _numbers(manifest.rule).items():
            fields[name] = fields[name] | value if isinstance(fields[name], dict) else value
        return Rule(**fields)
    except TypeError:
        raise ValueError("a rule holds numbers; its thresholds and certainty hold one for each class") from None


def _numbers(value: Any) -> Any:
    """Quoted numbers, and 1e-3, are text to YAML."""
    if isinstance(value, dict):
        return {key: _numbers(inner) for key, inner in value.items()}
    with suppress(ValueError):
        return json.loads(value) if isinstance(value, str) else value
    return value
