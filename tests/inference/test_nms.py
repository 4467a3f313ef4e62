import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inference.nms import suppress
from inference.rule import scores
from tests.inference.scenes import iou


def reference(rows, limit):
    kept = []
    for row in sorted(rows.tolist(), key=lambda row: -row[4] * max(row[5:])):
        if all(iou(row, better) <= limit for better in kept):
            kept.append(row)
    return kept


@given(st.integers(0, 2**32), st.integers(0, 80), st.floats(0.1, 0.9))
def test_nms_agrees_with_a_plain_reference(seed, count, limit):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-10, 60, (count, 2))
    rows = [
        corners,
        corners + rng.uniform(4, 40, (count, 2)),
        rng.uniform(0.1, 1, (count, 1)),
        rng.dirichlet([1] * 3, count),
    ]
    rows = np.hstack(rows).astype(np.float32)
    assert suppress(rows, limit).tolist() == reference(rows, limit)


def test_a_crowd_is_not_cut_short():
    rows = np.array([[x, 0, x + 8, 8, 0.9, 1, 0, 0] for x in range(0, 20_000, 10)], np.float32)
    assert len(scores(suppress(rows, 0.4))) == 2000
