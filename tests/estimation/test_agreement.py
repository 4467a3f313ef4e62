import pytest

from estimation.agreement import Agreement, agreement


def test_no_pairs():
    assert agreement([], []) == Agreement(0, None, None, None)


def test_gaps_are_ours_minus_theirs():
    found = agreement([0.1, 0.2, 0.6], [0.3, 0.35, 0.55])
    assert (found.correlation, found.mean_gap, found.mean_absolute_gap) == pytest.approx((1, -0.1, 0.4 / 3))


@pytest.mark.parametrize(("ours", "theirs"), [([0.1, 0.2], [0.3, 0.4]), ([0.5] * 3, [0.1, 0.2, 0.3])])
def test_two_pairs_or_a_flat_series_have_no_correlation(ours, theirs):
    assert agreement(ours, theirs).correlation is None
