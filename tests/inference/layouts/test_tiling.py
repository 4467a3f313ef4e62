import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.errors import InferenceError
from inference.layouts.lists import end_to_end
from inference.layouts.outputs import Outputs
from inference.layouts.tiling import detect_in_tiles
from inference.models.manifest import Manifest

GREY = 114


def listing(rows):
    """As an export with a limit of 100 boxes pads and cuts them."""
    table = np.zeros((1, 100, 6), np.float32)
    table[0, : len(rows), :5] = np.reshape(rows, (-1, 5))[:100]
    return end_to_end(Outputs({"y": table}, 400, 400, Manifest(classes={0: "mask"})))


def spots(picture):
    """Each whole white square of 6 pixels."""
    stats = cv2.connectedComponentsWithStats((picture[..., 0] == 255).astype(np.uint8))[2][1:]
    return listing([(x, y, x + w, y + h, 0.9) for x, y, w, h, area in stats if area == 36])


@settings(max_examples=25)
@given(st.integers(0, 1200), st.integers(0, 99))
def test_every_face_of_a_crowd_is_found(count, seed):
    places = {(8 * (n % 50), 8 * (n // 50)) for n in np.random.default_rng(seed).permutation(2500)[:count]}
    picture = np.zeros((400, 400, 3), np.uint8)
    for x, y in places:
        picture[y : y + 6, x : x + 6] = 255
    assert set(map(tuple, detect_in_tiles(spots, picture, 0.25, GREY).boxes[:, :2].tolist())) == places


@pytest.mark.parametrize(("score", "runs"), [(0.1, 1), (0.9, 2)])
def test_a_list_full_of_weak_boxes_or_of_noise_stays_as_it_is(score, runs):
    shown = []

    def run(picture):
        shown.append(picture)
        return listing([(0, 0, 9, 9, score)] * 100)

    assert (len(detect_in_tiles(run, np.zeros((9, 9, 3), np.uint8), 0.25, GREY).boxes), len(shown)) == (100, runs)


def test_a_crowd_that_cannot_be_parted_is_an_error():
    def run(picture):
        return listing([(0, 0, 9, 9, 0.9)] * 100 * bool((picture != GREY).any()))

    with pytest.raises(InferenceError, match="lists only 100 boxes"):
        detect_in_tiles(run, np.zeros((9, 9, 3), np.uint8), 0.25, GREY)
