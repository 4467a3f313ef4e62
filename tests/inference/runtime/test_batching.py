from hypothesis import given
from hypothesis import strategies as st

from inference.runtime.batching import map_in_batches


def batches_of(kinds, size, threads):
    batches = []

    def work(batch):
        batches.append([kind for _, kind in batch])
        return batch

    items = list(enumerate(kinds))
    assert list(map_in_batches(work, items, lambda item: item[1], size, threads, 2 * size * threads)) == items
    return batches


@given(st.lists(st.integers(0, 6), max_size=60), st.integers(1, 4), st.integers(1, 3))
def test_results_keep_their_order_and_no_batch_mixes_kinds(kinds, size, threads):
    batches = batches_of(kinds, size, threads)
    assert all(len(set(batch)) == 1 and len(batch) <= size for batch in batches)
    assert sum(map(len, batches)) == len(kinds)


def test_cameras_of_five_sizes_in_turn_fill_every_batch():
    assert {len(batch) for batch in batches_of("abcde" * 40, 4, 4)} == {4}
