"""MAFA's table: face AP by orientation, degree of occlusion and type of mask."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from maskwatch.labels.boxes import MASK, Bools, share
from maskwatch.labels.records import is_set
from maskwatch.research.evaluation.scoring import Scored

HYBRID = 4
GROUPS: dict[str, dict[str, tuple[int, ...]]] = {
    "orientation": {"left": (1,), "left-front": (2,), "front": (3,), "right-front": (4,), "right": (5,)},
    "occ_degree": {"weak": (1, 2), "medium": (3,), "heavy": (4,)},
    "occ_type": {"simple": (1,), "complex": (2,), "human body": (3,), "hybrid": (HYBRID,)},
}
TITLES = {"orientation": "orientation", "occ_degree": "occlusion", "occ_type": "mask type"}


def by_attribute(scored: Scored) -> list[dict[str, Any]]:
    """Each row is about masked faces of one kind: a false face counts against all, other faces neither way.

    So a rare kind has a lower AP for being rare. Its recall does not.
    """
    truth = scored.truth
    if not any(GROUPS.keys() & attributes.keys() for attributes in truth.attributes if attributes):
        return []
    masked = (truth.label == MASK) & ~truth.ignore
    subsets: dict[tuple[str, str], Bools] = {}
    for name, groups in GROUPS.items():
        codes = np.array([_code(attributes, name) for attributes in truth.attributes])
        subsets |= {(TITLES[name], group): masked & np.isin(codes, members) for group, members in groups.items()}
    subsets["all", "masked"] = masked
    found = ~scored.missed(scored.match_counted())
    return [
        {"attribute": title, "value": group, "faces": int(wanted.sum()), "ap": scored.faces(wanted=wanted).ap()}
        | {"recall": share((wanted & found).sum(), wanted.sum())}
        for (title, group), wanted in subsets.items()
    ]


def _code(attributes: Mapping[str, Any], name: str) -> int:
    """Annotation tools give numbers back as text, or with a point."""
    try:
        code = int(float(attributes.get(name, 0)))
    except (TypeError, ValueError, OverflowError):
        return 0
    return HYBRID if name == "occ_type" and code > 0 and is_set(attributes, "glasses") else code
