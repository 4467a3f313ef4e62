from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch", reason="needs maskwatch[train]")

from inference.detector import Detector
from inference.pictures import PADDING, Picture, decode
from inference.stages.pyramid import pyramid
from maskwatch.errors import InputError
from maskwatch.research.lle.pools import Pools
from maskwatch.research.lle.proposals import ProposalCollector, Proposals, distant_copy, match, top_of
from maskwatch.research.training.photos import FACE, IGNORE, MASK, NO_MASK, PADDING_LABEL, UNSURE, Photo


def photo_of(boxes, labels, pixels=None):
    pixels = np.zeros((200, 300, 3), np.uint8) if pixels is None else pixels
    return Photo(pyramid(pixels), np.array(boxes, float).reshape(-1, 4), np.array(labels, np.int64))


def test_a_proposal_is_a_face_a_non_face_or_neither():
    photo = photo_of([[0, 0, 20, 20], [50, 0, 70, 20], [100, 0, 200, 100]], [MASK, FACE, IGNORE])
    boxes = np.array([[0, 0, 20, 16], [50, 0, 70, 20], [120, 20, 130, 30], [16, 0, 36, 20]], np.float32)
    truth, labels, overlap = match(boxes, photo)
    assert labels.tolist() == [MASK, FACE, IGNORE, PADDING_LABEL]
    assert (truth[0].tolist(), overlap[0]) == ([0, 0, 20, 20], pytest.approx(0.8))
    assert match(boxes, photo_of([], []))[1].tolist() == [PADDING_LABEL] * 4
    assert not len(match(boxes[:0], photo)[1])


@pytest.mark.parametrize(("share", "rows"), [(0.25, 30), (0.5, 40), (0.75, 50)])
def test_the_top_of_a_face_ends_that_far_down_it(share, rows):
    top = top_of(np.zeros((80, 80, 3), np.uint8), 0.5, share)
    assert not top[:rows].any()
    assert (top[rows:] == PADDING).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_far_copy_keeps_its_boxes_on_their_faces(seed):
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[40:140, 180:260] = 255
    far = distant_copy(photo_of([[180, 40, 260, 140]], [MASK], pixels), np.random.default_rng(seed))
    x1, y1, x2, y2 = far.boxes[0].round().astype(int)
    assert 6 <= x2 - x1 <= 31
    assert far.levels[0][y1:y2, x1:x2].mean() > far.levels[0][y1:y2, : x1 - 2].mean() + 30


def test_the_four_pools_of_photos_so_small_that_the_detector_enlarges_them(street):
    detector, pixels = Detector(device="cpu", threads=1), np.ascontiguousarray(decode(street[0][1])[:, :540])
    whole = next(detector.analyse([Picture(street[0][1])])).faces
    first, second, third, *_ = (face.box for face in whole if face.box[2] < 540)
    collector = ProposalCollector(detector, lambda crops: crops.reshape(len(crops), -1), quota=100)

    def collected(labels):
        return collector.of(photo_of([first, second, third], labels, pixels), np.random.default_rng(0))

    bare, masked = collected([NO_MASK, NO_MASK, FACE]), collected([MASK, NO_MASK, UNSURE])
    pools = Pools.of(Proposals.concatenate([bare, masked]))
    others = (bare.labels == PADDING_LABEL).sum()
    assert list(pools.sizes().values()) == [2 * 4, others, 1 * 4, others]
    face, *tops = pools.faces_of_masked_photos
    assert 0 < (tops[2] != face).sum() < (tops[1] != face).sum() < (tops[0] != face).sum()
    assert masked.labels[masked.whole & (masked.labels != PADDING_LABEL)].sum() == MASK + NO_MASK + UNSURE

    few = replace(collector, quota=1).of(photo_of([first, second], [MASK] * 2, pixels), np.random.default_rng(0))
    assert few.labels[few.whole].tolist() == [MASK, PADDING_LABEL]
    with pytest.raises(InputError, match="no faces of bare photos"):
        Pools.of(masked)
