"""Reuses the memory of large arrays."""

import math
import weakref
from collections import defaultdict, deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Allocate = Callable[..., NDArray[np.uint8]]
SMALL = 2**18


class Recycler:
    """Fresh memory for every frame means page faults and unmapping, for which all threads wait on one another.

    An array's memory comes back by itself once nothing refers to it, so callers may keep arrays as long as they like.
    """

    def __init__(self, keep: int) -> None:
        self._spare: dict[int, deque[NDArray[np.uint8]]] = defaultdict(lambda: deque(maxlen=keep))

    def take(self, *shape: int) -> NDArray[np.uint8]:
        size = math.prod(shape)
        if size < SMALL:
            return fresh(*shape)
        spare = self._spare[size.bit_length()]
        try:
            memory = spare.pop()
        except IndexError:
            memory = np.empty(2 ** size.bit_length(), np.uint8)
        # Through a memoryview, so that NumPy makes this array, and not `memory`, the base of all views of it.
        lent = np.frombuffer(memory.data, np.uint8, size)
        weakref.finalize(lent, spare.append, memory)
        return lent.reshape(shape)


def fresh(*shape: int) -> NDArray[np.uint8]:
    return np.empty(shape, np.uint8)
