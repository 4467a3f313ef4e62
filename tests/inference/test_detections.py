import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.detections import DetectionBatch, Detections
from tests.inference.scenes import iou


def random_detections(seed, count):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-10, 60, (count, 2))
    xyxy = np.hstack([corners, corners + rng.uniform(4, 40, (count, 2))])
    return Detections.of_faces(*map(np.float32, (xyxy, rng.uniform(0.1, 1, count), rng.dirichlet([1] * 3, count))))


@given(st.integers(0, 2**32), st.integers(0, 80), st.floats(0.1, 0.9))
def test_nms_agrees_with_a_plain_reference(seed, count, limit):
    detections, kept = random_detections(seed, count), []
    for box in detections.xyxy[np.argsort(-detections.score)].tolist():
        if all(iou(box, better) <= limit for better in kept):
            kept.append(box)
    assert detections.with_nms(limit).xyxy.tolist() == kept


@given(st.lists(st.integers(0, 30), min_size=1, max_size=5))
def test_frames_of_a_batch_do_not_suppress_each_other(counts):
    frames = [random_detections(0, count) for count in counts]
    together = DetectionBatch.of(frames).with_nms(0.4).by_frame()
    assert [each.score.tolist() for each in together] == [each.with_nms(0.4).score.tolist() for each in frames]


def test_a_crowd_is_not_cut_short():
    rows = np.array([[x, 0, x + 8, 8, 0.9, 1, 0, 0] for x in range(0, 20_000, 10)], np.float32)
    assert len(Detections.from_graph(rows).with_nms(0.4)) == 2000


def test_arrays_of_different_lengths_are_refused():
    three = random_detections(0, 3)
    with pytest.raises(ValueError, match="shapes"):
        Detections.of_faces(three.xyxy, three.face_score[:2], three.class_probabilities)
