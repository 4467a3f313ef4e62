import cv2
import numpy as np
import pytest

from inference.light import measure_light
from inference.rule.legacy import BoxShapeRule, LightRule
from inference.stages.pyramid import pyramid
from tests.inference.scenes import portrait
from tests.inference.tiny import one_detection

RULE = LightRule(odds_by_brightness=[[40, 0.5], [50, 1]], odds_by_colour=[[0.03, 0.25], [0.06, 1]])


def grey():
    return cv2.cvtColor(cv2.cvtColor(portrait(), cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def with_logo():
    pixels = grey()
    pixels[:25, :50] = 255, 0, 0
    return pixels


@pytest.mark.parametrize(
    ("picture", "odds"),
    [
        (portrait, 1),
        (lambda: portrait() // 4, 0.5),
        (grey, 0.25),
        (lambda: (grey() * (1, 0.7, 1)).astype(np.uint8), 0.25),
        (with_logo, 0.25),
        (lambda: grey() // 4, 0.125),
        (lambda: np.zeros((1, 1, 3), np.uint8), 0.125),
    ],
)
def test_dim_and_colourless_frames_get_the_rules_odds(picture, odds):
    before = one_detection((0, 0, 9, 9), 0.7, (0.6, 0.3, 0.1))
    (after,) = RULE.correct_for_light(measure_light([pyramid(picture())[-1]]), [before])
    expected = np.array([[0.6 * odds, 0.3, 0.1]]) / (0.6 * odds + 0.4)
    np.testing.assert_allclose(after.class_probabilities, expected, rtol=1e-5)
    assert after.face_score == before.face_score


def test_a_frames_light_does_not_depend_on_its_batch():
    frames = [portrait(), grey()[:200], with_logo()]
    assert np.array_equal(np.hstack([measure_light([frame]) for frame in frames]), measure_light(frames))


def test_boxes_are_shaped_by_their_size():
    rule = BoxShapeRule([[10, 0, 2, 1], [40, 0.5, 1, 0.5]])
    boxes = rule.reshape_boxes(np.array([[0, 0, 4, 4], [0, 0, 20, 20], [0, 0, 100, 100]], np.float32))
    np.testing.assert_allclose(boxes, [[-2, 0, 6, 4], [-5, 7.5, 25, 22.5], [0, 75, 100, 125]], atol=1e-4)
