"""Counting heads that show no readable face."""

from dataclasses import replace

import numpy as np
import pytest

from inference.detections import Detections
from inference.rule import Rule

RULE = Rule(ambiguous_from=0.6, crowd_from=0.4, threshold_shifts=[[10, 0, 0], [30, 0.2, -0.1]])


def counted(*heads, min_score=None):
    """Each head is its left edge, width, head score, probability of a mask and probability that its face shows."""
    rows = [[x, 0, x + width, width, score, mask, 1 - mask, 0, facing] for x, width, score, mask, facing in heads]
    faces = RULE.faces(Detections.from_graph(np.float32(rows)), min_score)
    return [(face.label, face.counted_as) for face in sorted(faces, key=lambda face: face.box)]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ((0, 10, 0.9, 1, 0.9), ("mask", "mask")),
        ((0, 10, 1, 1, 0.49), ("away", "away")),
        ((0, 10, 0.55, 1, 0.1), ("away", None)),
        ((0, 10, 0.65, 0.6, 0.7), ("mask", "unsure")),
        ((0, 10, 0.5, 1, 1), ("mask", "mask")),
        ((0, 30, 0.5, 1, 1), ("mask", None)),
        ((0, 10, 0.5, 0, 1), ("no_mask", None)),
        ((0, 30, 0.5, 0, 1), ("no_mask", "no_mask")),
    ],
)
def test_a_head_counts_by_its_score_its_facing_and_its_width(head, expected):
    assert counted(head, min_score=0.05) == [expected]


def test_a_faint_head_counts_only_near_a_clear_one_and_never_in_the_rate():
    clear, near, too_faint, far = (0, 10, 0.9, 1, 1), (50, 10, 0.45, 0, 1), (70, 10, 0.35, 0, 1), (150, 10, 0.45, 0, 0)
    assert counted(clear, near, too_faint, far) == [("mask", "mask"), ("no_mask", "unsure")]
    assert counted(near, too_faint, far) == []
    assert counted((0, 40, 0.9, 1, 1), near) == [("mask", "mask")]


@pytest.mark.parametrize(("follows", "expected"), [(True, "no_mask"), (False, None)])
def test_a_face_in_an_enlarged_picture_has_the_threshold_of_its_enlarged_width(follows, expected):
    found = Detections.from_graph(np.float32([[0, 0, 10, 10, 0.5, 0, 1, 0, 1]]))
    (face,) = replace(RULE, shifts_follow_zoom=follows).faces(replace(found, zoom=np.float32([3])), 0.05)
    assert face.counted_as == expected


@pytest.mark.parametrize("shifts", [[[10, 0]], [[10, 0, 2]], [[-1, 0, 0]]])
def test_malformed_shifts_are_refused(shifts):
    with pytest.raises(ValueError, match="threshold shifts"):
        Rule(threshold_shifts=shifts)


def test_a_clear_head_hides_only_the_far_smaller_boxes_inside_it():
    boxes = np.float32([[0, 0, 100, 100], [20, 20, 40, 40], [60, 0, 120, 60], [110, 80, 130, 100]])
    found = Detections.of_faces(boxes, np.float32([0.8, 0.9, 0.9, 0.9]), np.ones((4, 3), np.float32))
    assert found.without_nested(0.7).xyxy.tolist() == boxes[[0, 2, 3]].tolist()
    assert len(found.without_nested(0.85)) == 4
