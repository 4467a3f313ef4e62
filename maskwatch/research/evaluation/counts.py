"""What is read from the confusion matrix: precision, recall, and the gap in the mask rate."""

from typing import Any

import numpy as np

from inference.faces import CLASSES
from maskwatch.labels.boxes import FACE, MASK, NAMES, NO_MASK, UNSURE, Ints, share
from maskwatch.labels.confusion import NOTHING
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.scoring import CORRECT_CELLS


def precision_and_recall(pictures: Ints) -> dict[str, float | None]:
    """Over all classes together."""
    matrix = pictures.sum(axis=0)
    right = matrix[CORRECT_CELLS].sum()
    return {"precision": share(right, matrix[:, :NOTHING].sum()), "recall": share(right, matrix[:NOTHING].sum())}


def seems_swapped(pictures: Ints) -> bool:
    """A results file numbers its classes as its model did, which need not be as the labels do."""
    (as_mask, mask_as_bare), (bare_as_mask, as_bare) = pictures[:, :UNSURE, :UNSURE].sum(axis=0).tolist()
    return bool(mask_as_bare > 2 * as_mask + 2 and bare_as_mask > 2 * as_bare + 2)


def confusion_rows(pictures: Ints) -> list[dict[str, Any]]:
    columns = (*(f"as_{name}" for name in NAMES), "missed")
    *labelled, false = pictures.sum(axis=0).tolist()
    rows = [(name, row) for name, row in zip(NAMES, labelled, strict=True) if name in CLASSES or any(row)]
    rows.append(("nothing", [*false[:-1], None]))
    return [{"labelled": name, **dict(zip(columns, row, strict=True))} for name, row in rows]


def rate_gap(pictures: Ints) -> dict[str, Any]:
    """False faces are in the counted rate, as they would be in a study's. Faces with no class are in neither."""
    labelled, counted = pictures.sum(axis=2), pictures.sum(axis=1) - pictures[:, FACE]
    terms = np.column_stack([side[:, label] for side in (labelled, counted) for label in (MASK, NO_MASK)])
    masked, bare, as_masked, as_bare = terms.sum(axis=0)
    true_rate, rate = share(masked, masked + bare), share(as_masked, as_masked + as_bare)
    gap = None if true_rate is None or rate is None else rate - true_rate
    low = high = None
    if gap is not None and len(terms) >= bootstrap.FEWEST_PICTURES:
        sums = (bootstrap.resample(len(terms)) @ terms.astype(np.float32)).astype(float)
        with np.errstate(invalid="ignore"):
            low, high = bootstrap.interval(sums[:, 2] / sums[:, 2:].sum(axis=1) - sums[:, 0] / sums[:, :2].sum(axis=1))
    return {
        "labelled_rate": true_rate,
        "counted_rate": rate,
        "gap": gap,
        "gap_low": low,
        "gap_high": high,
        "missed": int(pictures[:, :, NOTHING].sum()),
        "false": int(pictures[:, NOTHING].sum()),
        "false_a_picture": float(pictures[:, NOTHING].sum() / len(pictures)),
    }
