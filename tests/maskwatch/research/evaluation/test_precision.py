import json
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from maskwatch.labels import matching
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.choices import Table
from maskwatch.research.evaluation.precision import Ranking
from maskwatch.research.evaluation.scoring import REPORTED_IOUS

PEERS = ("aizoo", "anticov", "faceboxes", "mtcnn", "retinaface-mnet", "starter", "wearmask", "yolov5n-mask", "yunet")


def by_pycocotools(labels, results, ious, classes=True):
    """AP by IoU and category, with None where there is nothing to find."""
    truth, boxes = COCO(), json.loads(Path(results).read_text())
    truth.dataset = {"info": {}} | json.loads(Path(labels).read_text())
    for entry in () if classes else (*boxes, *truth.dataset["annotations"]):
        entry["category_id"] = 1
    truth.createIndex()
    run = COCOeval(truth, truth.loadRes(boxes), "bbox")
    run.params.iouThrs, run.params.maxDets, run.params.areaRng = np.array(ious), [1000], [[0, 1e10]]
    run.evaluate()
    run.accumulate()
    return [[None if ap < 0 else ap for ap in row[:3]] for row in run.eval["precision"].mean(axis=(1, 3, 4))]


def assert_agreement(report, labels, results, classes):
    faces = [row[0] for row in by_pycocotools(labels, results, REPORTED_IOUS, classes=False)]
    assert list(report["face_ap_at"].values()) == pytest.approx(faces, abs=1e-9)
    if classes:
        assert list(report["ap"].values()) == pytest.approx(by_pycocotools(labels, results, [0.5])[0], abs=1e-9)


@pytest.mark.parametrize("peer", PEERS)
def test_real_results_agree_with_pycocotools(peer, shared_data, scores):
    files = shared_data / "dev" / "tight" / "annotations.json", shared_data / "peer-results" / f"tight-{peer}.json"
    report, classes = scores(*files, [Table.iou]), json.loads(files[1].read_text())[0]["category_id"] > 0
    assert_agreement(report, *files, classes)
    assert report["map"] == (pytest.approx(sum(report["ap"].values()) / 3) if classes else None)


# On a small grid, with few scores, so that ties of every kind are common.
boxes = st.tuples(st.integers(1, 3), st.lists(st.integers(2, 6), min_size=4, max_size=4), st.integers(1, 3))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(boxes, st.sampled_from([0, 0, 0, 1])), max_size=15),
    st.lists(st.tuples(boxes, st.sampled_from([0.2, 0.5, 0.9])), min_size=1, max_size=25),
)
def test_any_results_agree_with_pycocotools(scene, scores, faces, found):
    # pycocotools ignores a region for its own category only.
    labelled = [
        (n, box, c, {"iscrowd": crowd}) for (n, box, own), crowd in faces for c in ((1, 2, 3) if crowd else [own])
    ]
    scene(labelled, [(*box, score) for box, score in found], pictures=3)
    with mock.patch.object(matching, "PAIRS_PER_CHUNK", 7):
        assert_agreement(scores(tables=[Table.iou]), "labels.json", "results.json", classes=True)


@pytest.mark.parametrize(("boxes", "tolerance"), [(0, 0), (120, 1e-9), (3000, 0.003)])
def test_a_resampled_ap_is_the_ap_of_the_repeated_pictures(boxes, tolerance):
    rng = np.random.default_rng(0)
    picture, hit = rng.integers(40, size=boxes), rng.random(boxes) < np.linspace(0.95, 0.05, boxes)
    faces = np.bincount(picture[hit], minlength=40) + rng.integers(3, size=40)
    weights = bootstrap.resample(40)[:20]
    expected = [
        Ranking(picture.repeat(times[picture]), hit.repeat(times[picture]), faces * times).ap()
        for times in weights.astype(int)
    ]
    assert Ranking(picture, hit, faces).resampled(weights) == pytest.approx(expected, abs=tolerance)
