"""Mistakes in a manifest that no shape shows, found by running its graph on known, bare faces.

A doubt needs evidence: the graph must find those faces with some setting. One that finds none is not judged here.
"""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from inference.faces import CLASSES
from inference.layouts.adapter import Finder
from inference.layouts.catalogue import LAYOUTS
from inference.models.known_faces import portraits
from inference.models.packs import Pack
from inference.rule import scores

NORMALISATION = ("channels", "mean", "std")
BOX_SIZES = ("anchors", "templates")
FIELDS = ("classes", *NORMALISATION, *BOX_SIZES)
LARGE, SMALL = 1, 5
"""Copies of the portraits along a side. Large faces are found in any colours, and other anchors draw small ones."""
BOXES_A_FACE = 3
"""Only this many of the best boxes take part, or noise all over the picture would find every face."""
MARGIN = 0.02
"""In the faces' mean score."""
SIZE_FACTOR = 1.33
"""Face detectors draw these faces within a tenth of their size; RetinaFace's usual sets of anchors differ by 1.6."""


class Outcome(NamedTuple):
    score: float = 0.0
    """The mean of all faces, with 0 for a missed one."""
    sees: bool = False
    """Whether it found three quarters of them."""
    size: float = 1.0
    """Of the boxes, as a multiple of the faces'."""
    bare: float = 1.0
    """The share that it called bare."""


def doubt(pack: Pack, fields: Collection[str] = FIELDS) -> str | None:
    """What seems wrong with these fields of another family's first stage, if anything does."""
    manifest, defaults = pack.manifest, LAYOUTS[str(pack.manifest.layout)].defaults
    own = cache(lambda across: _outcome(pack, across))
    if any(name in fields for name in NORMALISATION):
        given = [name for name in NORMALISATION if getattr(manifest, name) not in (None, defaults[name])]
        swapped = "rgb" if (manifest.channels or defaults["channels"]) == "bgr" else "bgr"
        rivals: dict[str, dict[str, str | None]] = {f"without `{'`, `'.join(given)}`": dict.fromkeys(given)}
        for change, changes in (rivals | {f"with `channels: {swapped}`": {"channels": swapped}}).items():
            outcomes = [_outcome(pack, across, **changes) for across in (LARGE, SMALL) if changes]
            score, better = (own(LARGE).score + own(SMALL).score) / 2, sum(each.score for each in outcomes) / 2
            if better > score + MARGIN and any(each.sees for each in outcomes):
                return f"its manifest does not fit it: test faces score {score:.2f}, but {better:.2f} {change}"
    for name in defaults.keys() & BOX_SIZES & set(fields):
        for each in map(own, (SMALL, LARGE)):
            if each.sees and not 1 / SIZE_FACTOR < each.size < SIZE_FACTOR:
                return f"its boxes are {each.size:.1f} times the size of test faces: give the `{name}` it learnt with"
    if "classes" in fields and not manifest.faces_only and own(LARGE).sees and own(LARGE).bare < 0.5:
        return "it does not call bare test faces no_mask: check the order of `classes`"
    return None


def _outcome(pack: Pack, across: int, **changes: str | None) -> Outcome:
    picture = portraits(across)
    try:
        finder = Finder(replace(pack.manifest, **changes), pack.graphs, pack.rule, on_gpu=False)
        rows = finder.find(picture.pixels)[: BOXES_A_FACE * len(picture.faces)]
    except Exception:  # the detector names the cause as it starts; ONNX Runtime's errors share no base class
        return Outcome()
    places, sizes = picture.found_by(rows[:, :4])
    if not len(places):
        return Outcome()
    score, bare = scores(rows)[places].sum(), rows[places, 5:].argmax(axis=1) == CLASSES.index("no_mask")
    faces = len(picture.faces)
    return Outcome(float(score / faces), 4 * len(places) >= 3 * faces, float(np.median(sizes)), float(bare.mean()))
