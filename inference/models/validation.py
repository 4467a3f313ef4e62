"""Checks a manifest's normalisation, anchors and class order by running the model on known, bare faces.

A wrong value in those fields changes no output's shape. A graph that finds the faces with no setting at all is not
judged here, since that says nothing about which field is wrong.
"""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from inference.faces import CLASSES
from inference.layouts.adapter import ThirdPartyProposer
from inference.layouts.catalogue import LAYOUTS
from inference.models.known_faces import reference_picture
from inference.models.packs import Pack

NORMALISATION = ("channels", "mean", "std")
BOX_SIZES = ("anchors", "templates")
VALIDATED_FIELDS = ("classes", *NORMALISATION, *BOX_SIZES)
LARGE, SMALL = 1, 5
"""Copies of the reference faces along a side, for large and for small faces.

Both are tried: large faces are found even with wrong colours, and each size is drawn by anchors of its own.
"""
BOXES_PER_FACE = 3
"""Only this many of the best boxes take part, or noise all over the picture would find every face."""
SCORE_MARGIN = 0.02
"""Another setting must raise the faces' mean score by this much to count as better."""
SIZE_FACTOR = 1.33
"""Face detectors draw these faces within a tenth of their size; RetinaFace's usual sets of anchors differ by 1.6."""


class TrialResult(NamedTuple):
    score: float = 0.0
    """The mean score of the faces, with 0 for a missed one."""
    found_most: bool = False
    """Whether it found three quarters of them."""
    size_ratio: float = 1.0
    """The median size of its boxes, as a multiple of the faces'."""
    bare_share: float = 1.0
    """The share that it called bare."""


def validate_manifest(pack: Pack, fields: Collection[str] = VALIDATED_FIELDS) -> str | None:
    """Returns what is wrong with these fields of another family's manifest, or None."""
    manifest, defaults = pack.manifest, LAYOUTS[str(pack.manifest.layout)].defaults
    as_written = cache(lambda copies: _run_trial(pack, copies))
    if any(name in fields for name in NORMALISATION):
        changed = [name for name in NORMALISATION if getattr(manifest, name) not in (None, defaults[name])]
        swapped = "rgb" if (manifest.channels or defaults["channels"]) == "bgr" else "bgr"
        alternatives: dict[str, dict[str, str | None]] = {f"without `{'`, `'.join(changed)}`": dict.fromkeys(changed)}
        for change, changes in (alternatives | {f"with `channels: {swapped}`": {"channels": swapped}}).items():
            results = [_run_trial(pack, copies, **changes) for copies in (LARGE, SMALL) if changes]
            score, better = (
                (as_written(LARGE).score + as_written(SMALL).score) / 2,
                sum(each.score for each in results) / 2,
            )
            if better > score + SCORE_MARGIN and any(each.found_most for each in results):
                return f"its manifest does not fit it: test faces score {score:.2f}, but {better:.2f} {change}"
    for name in defaults.keys() & BOX_SIZES & set(fields):
        for each in map(as_written, (SMALL, LARGE)):
            if each.found_most and not 1 / SIZE_FACTOR < each.size_ratio < SIZE_FACTOR:
                ratio = each.size_ratio
                return f"its boxes are {ratio:.1f} times the size of test faces: give the `{name}` it learnt with"
    if (
        "classes" in fields
        and not manifest.faces_only
        and as_written(LARGE).found_most
        and as_written(LARGE).bare_share < 0.5
    ):
        return "it does not call bare test faces no_mask: check the order of `classes`"
    return None


def _run_trial(pack: Pack, copies: int, **changes: str | None) -> TrialResult:
    picture = reference_picture(copies)
    try:
        proposer = ThirdPartyProposer(replace(pack.manifest, **changes), pack.graphs, pack.rule, on_gpu=False)
        detections = proposer.detect(picture.pixels)[: BOXES_PER_FACE * len(picture.faces)]
    except Exception:  # The detector will name the cause when it starts. ONNX Runtime's errors share no base class.
        return TrialResult()
    matched, sizes = picture.match(detections.xyxy)
    if not len(matched):
        return TrialResult()
    score, called_bare = detections.score[matched].sum(), detections.class_id[matched] == CLASSES.index("no_mask")
    faces = len(picture.faces)
    return TrialResult(
        float(score / faces), 4 * len(matched) >= 3 * faces, float(np.median(sizes)), float(called_bare.mean())
    )
