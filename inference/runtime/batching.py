"""Spreads a stream of pictures over threads, in batches of pictures that are alike, and keeps their order."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class _Batch(Generic[Item, Result]):
    kind: Hashable
    items: list[Item] = field(default_factory=list)
    results: Future[Sequence[Result]] | None = None


def map_in_batches(
    work: Callable[[list[Item]], Sequence[Result]],
    items: Iterable[Item],
    kind_of: Callable[[Item], Hashable],
    size: int,
    threads: int,
    ahead: int,
) -> Iterator[Result]:
    """One result for each item, lazily. `work` gets up to `size` items of one kind.

    At most `ahead` items are drawn before their results are. A batch is short if those hold too few of its kind.
    """
    filling: dict[Hashable, _Batch[Item, Result]] = {}
    waiting: deque[tuple[_Batch[Item, Result], int]] = deque()
    pool = ThreadPoolExecutor(threads, "detector")

    def start(batch: _Batch[Item, Result]) -> Future[Sequence[Result]]:
        batch.results = batch.results or pool.submit(work, filling.pop(batch.kind).items)
        return batch.results

    def next_result() -> Result:
        batch, index = waiting.popleft()
        return start(batch).result()[index]

    try:
        for item in items:
            kind = kind_of(item)
            batch = filling.setdefault(kind, _Batch(kind))
            waiting.append((batch, len(batch.items)))
            batch.items.append(item)
            if len(batch.items) == size:
                start(batch)
            if len(waiting) >= ahead:
                yield next_result()
        for batch in list(filling.values()):
            start(batch)
        while waiting:
            yield next_result()
    finally:
        pool.shutdown(cancel_futures=True)
