"""What a crowd around a faint proposal changes in the second stage."""

from dataclasses import replace

import numpy as np
import pytest

from inference.detections import DetectionBatch, Detections
from inference.rule import Rule
from inference.runtime.buffer_pool import allocate_new
from inference.stages.pyramid import FramePyramid
from inference.stages.verifier import Verifier

RULE = Rule(min_side=0, verify_from=0.3, verify_tiny_from=0.3, verify_crowd_from=0.15, verify_box_weight=0)


class Approving:
    def run(self, crops):
        yield list(range(len(crops))), np.tile(np.float32([0, 0, 1, 1, 1, 1, 0, 0]), (len(crops), 1))


def verify(rule, *frames):
    """Each frame lists its heads' left edges, head scores and facing."""
    rows = [np.float32([[x, 0, x + 10, 10, score, 1, 0, 0, facing] for x, score, facing in heads]) for heads in frames]
    pyramids = [FramePyramid(np.zeros((32, 400, 3), np.uint8), None, RULE) for _ in frames]
    batch = DetectionBatch.of(list(map(Detections.from_graph, rows)))
    return Verifier(Approving(), rule, 8, allocate_new).verify(pyramids, batch).by_frame()


def test_a_faint_face_is_verified_only_near_a_clear_head_of_its_own_frame():
    clear, near, away, too_faint, far = (0, 0.8, 1), (20, 0.2, 1), (40, 0.2, 0.1), (60, 0.1, 1), (300, 0.2, 1)
    found = verify(RULE, [clear, near, away, too_faint, far], [near, (0, 0.4, 1)])
    assert [sorted(own.xyxy[own.head_score == 1, 0].tolist()) for own in found] == [[0, 20], [0]]


def test_only_a_faint_head_that_is_alone_loses_score():
    rule = replace(RULE, verify_weight=0, lone_factor=0.5)
    crowd, alone = verify(rule, [(0, 0.8, 1), (20, 0.45, 1), (300, 0.4, 1)], [(20, 0.4, 1)])
    assert [*crowd.head_score, *alone.head_score] == pytest.approx([0.8, 0.45, 0.2, 0.2])


def test_a_rule_that_says_nothing_of_crowds_verifies_and_scores_as_if_there_were_none():
    (found,) = verify(Rule(min_side=0, verify_tiny_from=0.9), [(0, 0.8, 1), (20, 0.5, 1), (300, 0.4, 1)])
    assert found.head_score.tolist() == pytest.approx([0.8, 0.5, 0.4])
