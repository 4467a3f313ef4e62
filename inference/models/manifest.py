"""A manifest: what must be known to run a model, and its graph does not say."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from inference.classes import FACE, IGNORE, class_of
from inference.faces import CLASSES
from inference.texts import parse_yaml

MAX_BYTES = 100_000
MAX_SIZE = 4096
NO_SECOND_STAGE = "none"

Fraction = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0, le=1e4)]
Level = Annotated[float, Meta(ge=0, le=255)]
Sides = Annotated[list[Positive], Meta(min_length=1, max_length=16)]
Template = Annotated[list[float], Meta(min_length=4, max_length=5)]


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The manual lists the fields. Defaults are left out of a packed model, so a new field changes no hash."""

    graph: str | Annotated[list[str], Meta(min_length=1, max_length=3)] | None = None
    layout: str | None = None
    classes: list[str] | dict[int, str] | None = None
    size: Annotated[int, Meta(ge=32, le=MAX_SIZE)] | None = None
    stride: Annotated[int, Meta(ge=1, le=256)] | None = None
    channels: Literal["rgb", "bgr"] | None = None
    mean: tuple[Level, Level, Level] | None = None
    std: tuple[Positive, Positive, Positive] | None = None
    threshold: Fraction | None = None
    rule: dict[str, Any] = {}
    second_stage: str | None = None
    tta: bool = False
    scales: Annotated[list[Annotated[float, Meta(ge=0.05, le=4)]], Meta(min_length=1, max_length=8)] | None = None
    anchors: tuple[Sides, Sides, Sides] | None = None
    templates: str | Annotated[list[Template], Meta(min_length=1)] | None = None
    min_face: Annotated[int, Meta(ge=6, le=MAX_SIZE)] | None = None
    stage_thresholds: tuple[Fraction, Fraction, Fraction] | None = None

    @property
    def faces_only(self) -> bool:
        """Whether its first stage finds faces but cannot tell masks. Its classes must have been resolved."""
        return isinstance(self.classes, dict) and FACE in self.classes.values()

    def explicit_fields(self) -> set[str]:
        """The fields that differ from their defaults."""
        return set(msgspec.to_builtins(self))


def read_yaml(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise ValueError(f"a manifest is at most {MAX_BYTES // 1000} kB")
    return parse_yaml(data)


def is_manifest(fields: Any) -> bool:
    """Tells a manifest, even one with misspelt fields, from the YAML files that YOLO keeps beside its graphs."""
    keys = [str(key).lower() for key in fields] if isinstance(fields, dict) else []
    return isinstance(fields, str) or any(get_close_matches(key, Manifest.__struct_fields__, 1, 0.8) for key in keys)


def as_manifest(fields: Any) -> Manifest:
    if not isinstance(fields, dict):
        raise ValueError("a manifest has lines such as `layout: yolov5`")
    fields = {str(key).lower(): value for key, value in fields.items()}
    fields |= {key: str(fields[key]).lower() for key in ("layout", "channels") if fields.get(key)}
    if empty := [key for key, value in fields.items() if value in (None, "")]:
        raise ValueError(f"`{empty[0]}` has no value")
    if fields.get("second_stage") is False:
        fields["second_stage"] = NO_SECOND_STAGE
    if unknown := set(fields) - set(Manifest.__struct_fields__):
        raise ValueError(f"{min(unknown)!r} is not one of a manifest's fields: {', '.join(Manifest.__struct_fields__)}")
    try:
        manifest = msgspec.convert(fields, Manifest, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("$.", "")) from None
    if any(0 < level < 1 for level in (*(manifest.mean or ()), *(manifest.std or ()))):
        raise ValueError("`mean` and `std` are for pixels from 0 to 255: multiply fractions by 255")
    return manifest


def resolve_classes(listed: list[str] | dict[int, str] | None, in_graph: dict[int, str]) -> dict[int, str]:
    """What each class number means, from the manifest's names and the graph's own, which must not disagree."""
    names = dict(enumerate(listed)) if isinstance(listed, list) else listed or in_graph
    if not names:
        raise ValueError("the graph does not name its classes: list them, in order, as `classes` in a manifest")
    if in_graph and set(names) != set(in_graph):
        raise ValueError(
            f"the graph has {len(in_graph)} classes, numbered from 0, but the manifest has {sorted(names)}"
        )
    classes = {}
    for number, name in sorted(names.items()):
        if not (ours := class_of(name)) or not 0 <= number < 10_000:
            choices = ", ".join([*CLASSES, FACE, IGNORE])
            raise ValueError(
                f"class {number}, {name!r}, is unknown: give a manifest's `classes`, each one of {choices}"
            )
        if {ours, class_of(in_graph.get(number, ""))} == {"mask", "no_mask"}:
            raise ValueError(f"class {number} is {name!r} in the manifest, but {in_graph[number]!r} in the graph")
        classes[number] = ours
    kinds = set(classes.values()) - {IGNORE}
    if kinds != {FACE} and (FACE in kinds or not {"mask", "no_mask"} <= kinds):
        raise ValueError(
            f"its classes ({', '.join(names.values())}) must hold both mask and no_mask, or face alone;"
            " if face means a bare face, write no_mask for it in a manifest's `classes`"
        )
    return classes
