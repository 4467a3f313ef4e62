"""Real exports against their own libraries' predictions. Not in the default suite.

The cases are made in an environment of their own, since Ultralytics is AGPL:

    python -m venv peers
    peers/bin/pip install torch torchvision ultralytics onnx onnxruntime onnxscript pandas seaborn scipy gitpython tqdm
    peers/bin/pip install 'setuptools<80' 'huggingface_hub<0.25'
    peers/bin/pip install --no-deps yolov5 facenet-pytorch
    peers/bin/python -m tests.exports.libraries cases
    EXPORTS=cases pytest tests/exports/agreement.py -s

`cases.save` makes a case of any other export and its library's boxes.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from inference.detector import Detector, Picture

CASES = sorted(file.parent for file in Path(os.environ["EXPORTS"]).absolute().glob("*/expected.json"))
PIXELS, SCORE = 1.0, 0.005
assert CASES, "EXPORTS holds no case"


def unmatched(these, those, lowest, from_x):
    """Boxes well over the lowest score must have a twin, so that rounding at that score fails nothing."""
    these = [row for row in these if row[4] >= lowest + SCORE and row[0] >= from_x]
    gaps = [
        min(
            (np.abs(np.subtract(row[:4], other[:4])).max(), abs(row[4] - other[4]))
            for other in those
            if other[5] == row[5]
        )
        for row in these
    ]
    return [row for row, gap in zip(these, gaps, strict=True) if gap[0] > PIXELS or gap[1] > SCORE], gaps


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_an_export_gives_its_librarys_boxes(case):
    expected = json.loads((case / "expected.json").read_text())
    (analysis,) = Detector(case / "model.yaml", "cpu", 1).analyse([Picture((case / "picture.png").read_bytes())], 0)
    ours = [[*face.box, face.score, face.label] for face in analysis.faces]
    theirs = [[*np.clip(row[:4], 0, (analysis.width, analysis.height) * 2), *row[4:]] for row in expected["found"]]
    theirs = [row for row in theirs if row[2] > row[0] and row[3] > row[1]]
    limits = expected["lowest"], expected.get("from_x", 0)
    (missed, gaps), (extra, _) = unmatched(theirs, ours, *limits), unmatched(ours, theirs, *limits)
    print(f"\n{case.name}: {len(gaps) - len(missed)} of {len(gaps)} boxes, {len(extra)} extra;", end=" ")
    print("furthest {:.3f} px, {:.5f} in score".format(*np.max(gaps, axis=0)))
    assert len(gaps) >= 24
    assert (missed, extra) == ([], [])
