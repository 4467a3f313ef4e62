"""Opens a model's file, be it one graph of our own or a pack, as stages that a detector can start."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from inference.models.graphs import Graph, NativeGraphs, read_graphs, read_verifier
from inference.models.sources import PACK_START
from inference.rule import Rule

if TYPE_CHECKING:
    from inference.layouts.adapter import ThirdPartyProposer


@dataclass(frozen=True)
class Model:
    first: "NativeGraphs | Callable[[bool], ThirdPartyProposer]"
    """Our own first stage, or a function that starts another family's, on the GPU if its argument is true."""
    second: Graph | None
    rule: Rule
    layout: str = "maskwatch"
    classless: bool = False
    """The first stage finds faces, and cannot tell masks."""
    tta: bool = False

    @property
    def tells_masks(self) -> bool:
        return not self.classless or self.second is not None


def load_model(data: bytes) -> Model:
    """Raises ValueError, with the reason, for a file that cannot be used."""
    if data.startswith(PACK_START):
        return _load_pack(data)
    graphs = read_graphs(data)
    return Model(graphs, graphs.verifier, graphs.rule)


def _load_pack(data: bytes) -> Model:
    # Imported here, so that the shipped model starts without them.
    from inference.layouts.adapter import ThirdPartyProposer
    from inference.layouts.catalogue import LAYOUTS
    from inference.models.packs import NATIVE_LAYOUT, Pack

    pack = Pack.from_bytes(data)
    manifest, second = pack.manifest, read_verifier(pack.second_stage) if pack.second_stage else None
    if manifest.layout == NATIVE_LAYOUT:
        native = load_model(pack.graphs[0])
        return replace(
            native, second=second if manifest.second_stage else native.second, rule=pack.rule, tta=manifest.tta
        )
    if manifest.layout not in LAYOUTS:
        raise ValueError(f"its layout, {manifest.layout}, needs a newer maskwatch")
    rule = replace(pack.rule, min_side=0)  # The adapter resizes the picture itself.
    first = partial(ThirdPartyProposer, manifest, pack.graphs, rule)
    return Model(first, second, rule, manifest.layout, manifest.faces_only, manifest.tta)
