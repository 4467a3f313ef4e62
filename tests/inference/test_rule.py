from dataclasses import replace

import numpy as np
import pytest

from inference.rule import Rule

RULE = Rule(
    thresholds={"mask": 0.4, "no_mask": 0.5, "unsure": 0.45},
    certainty={"mask": 0.65, "no_mask": 0.8, "unsure": 0},
    ambiguous_from=0.6,
    box_shapes=[[10, 0, 2, 1], [40, 0.5, 1, 0.5]],
)


@pytest.mark.parametrize(
    ("width", "face", "chances", "label", "counted_as"),
    [
        (20, 0.45, (1, 0, 0), "mask", "mask"),
        (20, 0.45, (0, 1, 0), "no_mask", None),
        (5, 0.9, (1, 0, 0), "mask", "unsure"),
        (20, 0.9, (0.3, 0.7, 0), "no_mask", "unsure"),
        (20, 0.7, (0.45, 0.55, 0), "no_mask", "unsure"),
        (20, 0.5, (0.45, 0.55, 0), "no_mask", None),
        (20, 0.9, (0.1, 0, 0.9), "unsure", "unsure"),
    ],
)
def test_a_face_keeps_its_label_and_gets_a_count(width, face, chances, label, counted_as):
    rows = np.array([[0, 0, width, 20, face, *chances]], np.float32)
    assert [(found.label, found.counted_as) for found in RULE.faces(rows, 0.05)] == [(label, counted_as)]
    assert len(RULE.faces(rows, None)) == (counted_as is not None)


def test_boxes_are_shaped_by_their_size():
    boxes = np.array([[0, 0, 4, 4], [0, 0, 20, 20], [0, 0, 100, 100]], np.float32)
    np.testing.assert_allclose(RULE.shaped(boxes), [[-2, 0, 6, 4], [-5, 7.5, 25, 22.5], [0, 75, 100, 125]], atol=1e-4)


def test_a_rule_survives_its_file():
    assert Rule.from_json(RULE.to_json()) == RULE


@pytest.mark.parametrize(
    ("side", "score"), [(20, 0.4), (32, 0.4), (32 * 2**0.5, 0.8 * 0.5**0.5), (64, 0.8), (900, 0.8)]
)
def test_an_unclear_class_does_not_lower_a_close_ups_score(side, score):
    rows = np.array([[0, 0, side, side, 0.8, 0.5, 0.3, 0.2]], np.float32)
    assert replace(RULE, close_up_extent=32).faces(rows, 0.05)[0].score == pytest.approx(score)
    assert RULE.faces(rows, 0.05)[0].score == pytest.approx(0.4)


@pytest.mark.parametrize(
    "fields", [{"close_up_extent": 0}, {"odds_by_colour": [[0, 0]]}, {"odds_by_brightness": [[1]]}]
)
def test_a_rule_that_cannot_be_applied_is_refused(fields):
    with pytest.raises(ValueError, match="over 0"):
        Rule(**fields)
