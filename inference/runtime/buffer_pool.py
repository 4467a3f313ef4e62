"""Reuses the memory of large arrays."""

import math
import weakref
from collections import defaultdict, deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Allocate = Callable[..., NDArray[np.uint8]]
SMALLEST_POOLED = 2**18


class BufferPool:
    """New memory for every frame causes page faults and unmapping, during which all threads wait for one another.

    An array's memory comes back by itself once nothing refers to it, so callers may keep arrays as long as they like.
    """

    def __init__(self, keep: int) -> None:
        self._spare: dict[int, deque[NDArray[np.uint8]]] = defaultdict(lambda: deque(maxlen=keep))

    def take(self, *shape: int) -> NDArray[np.uint8]:
        size = math.prod(shape)
        if size < SMALLEST_POOLED:
            return allocate_new(*shape)
        spare = self._spare[size.bit_length()]
        try:
            memory = spare.pop()
        except IndexError:
            memory = np.empty(2 ** size.bit_length(), np.uint8)
        # Going through a memoryview makes `lent` the base of all its views, so it lives for as long as any of them.
        lent = np.frombuffer(memory.data, np.uint8, size)
        weakref.finalize(lent, spare.append, memory)
        return lent.reshape(shape)


def allocate_new(*shape: int) -> NDArray[np.uint8]:
    return np.empty(shape, np.uint8)
