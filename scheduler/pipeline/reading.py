"""Reads stored frames for analysis."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from inference.pictures import Pixels, Unreadable, decode
from storage.errors import UnreadableFrame
from storage.frames import FrameStore

Item = TypeVar("Item")
Result = TypeVar("Result")
# Reads under way at once. A store that answers after 50 ms can then give one process 600 frames a second.
READ_AHEAD = 32


def read_ahead(read: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Like `map`, but the next items are read while the caller works on this one."""
    with ThreadPoolExecutor(READ_AHEAD, "reader") as readers:
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(readers.submit(read, item))
            if len(ahead) >= READ_AHEAD:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def stored_pixels(frames: FrameStore, key: str) -> Pixels | None:
    """None for a frame that is missing or damaged."""
    with suppress(UnreadableFrame):
        if not isinstance(pixels := decode(frames.get(key)), Unreadable):
            return pixels
    return None
