import json
from pathlib import Path

import pytest

from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.research.evaluation.detectors import DetectorSource
from maskwatch.research.evaluation.report import evaluate
from maskwatch.research.lle.comparison import compare


def compared(pictures, category=1, **found):
    """Each picture has one masked face, and each detector finds those of the pictures that it is given."""
    face = LabelledFace((0, 0, 10, 10), "mask")
    images = [LabelledImage(Path(f"{n}.jpg"), (face,), attributes={"id": n}) for n in range(pictures)]
    for name, numbers in found.items():
        boxes = [{"image_id": n, "category_id": category, "bbox": [0, 0, 10, 10], "score": 0.9} for n in numbers]
        Path(name).write_text(json.dumps(boxes))
    rows = compare(list(evaluate(images, [DetectorSource(name, is_model=False) for name in found])))
    return {(row["measure"], row["model"]): row for row in rows}


def test_differences_are_paired():
    rows = compared(100, first=range(50), same=range(50), more=range(60), fewer=range(20), others=range(48, 100))
    first, same, more, fewer, others = (row for (measure, _), row in rows.items() if measure == "map_2")
    assert (first["low"], first["value"], first["high"]) == pytest.approx((0.4, 0.5, 0.6), abs=0.02)
    assert (first["difference"], same["difference_low"], same["difference_high"]) == (None, 0, 0)
    assert [row["verdict"] for row in (same, more, fewer, others)] == ["unclear", "better", "worse", "unclear"]
    assert more["low"] < first["high"], "their own intervals overlap"
    assert more["difference"] == pytest.approx(0.1, abs=0.01)


def test_too_few_pictures_have_no_verdict_and_faces_without_classes_no_map():
    rows = compared(3, category=0, first=[0], other=range(3))
    assert list(rows) == [("face_ap", "first"), ("face_ap", "other")]
    assert (rows["face_ap", "other"]["low"], rows["face_ap", "other"]["verdict"]) == (None, "unclear")
