import cv2
import numpy as np
import pytest

from inference.frame import Frame
from inference.light import even_out, light_of
from inference.rule import Rule
from tests.inference.scenes import portrait

RULE = Rule(odds_by_brightness=[[40, 0.5], [50, 1]], odds_by_colour=[[0.03, 0.25], [0.06, 1]])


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
    rows = np.array([[0, 0, 9, 9, 0.7, 0.6, 0.3, 0.1]], np.float32)
    even_out([Frame(picture(), None, RULE)], [rows], RULE)
    np.testing.assert_allclose(rows[0, 4:], [0.7, *np.array([0.6 * odds, 0.3, 0.1]) / (0.6 * odds + 0.4)], rtol=1e-5)


def test_a_frames_light_does_not_depend_on_its_batch():
    frames = [Frame(pixels, None, RULE) for pixels in (portrait(), grey()[:200], with_logo())]
    assert np.array_equal(np.hstack([light_of([frame]) for frame in frames]), light_of(frames))
