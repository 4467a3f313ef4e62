"""A response's body, read a piece at a time within a limit."""

import io
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import urllib3

from collector.deadline import Deadline
from collector.errors import FetchError
from collector.http.connection import Connection
from collector.limits import MEGABYTE
from collector.outcome import Outcome

_PIECE = 64 * 1024
# Any number of attempts may read 2 MB, 12 may read 8 MB, and 2 may read on to the limit.
# Slots are taken in this order, so the holders of the last can always finish.
_TIERS = ((2 * MEGABYTE, threading.Semaphore(12)), (8 * MEGABYTE, threading.Semaphore(2)))


class MemoryBudget:
    """One attempt's share of the process's memory for bodies, held until `stack` closes."""

    def __init__(self, deadline: Deadline, stack: ExitStack) -> None:
        self._deadline = deadline
        self._stack = stack
        self._tiers = list(_TIERS)

    def grow_to(self, size: int) -> None:
        while self._tiers and size > self._tiers[0][0]:
            self._stack.enter_context(self._deadline.slot(self._tiers.pop(0)[1], "a large download"))


class Body:
    """An open response. Leaving its `with` block hangs up, unless all of it was read."""

    def __init__(
        self, url: str, response: urllib3.HTTPResponse, connection: Connection, deadline: Deadline, budget: MemoryBudget
    ) -> None:
        self.url = url
        self.status = response.status
        self.headers = response.headers
        self.challenges = response.headers.get("WWW-Authenticate", "")
        self._response = response
        self._connection = connection
        self._deadline = deadline
        self._budget = budget
        self._start = b""
        self._finished = False

    def __enter__(self) -> "Body":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        # A connection whose answer was read to its end may be carrying a later request by now.
        if not self._finished:
            self._connection.close()
        self._response.close()

    def discard(self) -> None:
        """Close the body. A short one is read first, so that its connection can carry the next request."""
        with self, suppress(FetchError):
            if self._connection.stays_open:
                self.read(_PIECE, "answer")

    def peek(self, size: int) -> bytes:
        """The first `size` bytes or more, which later reads still give."""
        while len(self._start) < size and (piece := self._receive()):
            self._start += piece
        return self._start

    def pieces(self, limit: int, what: str) -> Iterator[bytes]:
        piece, self._start = self._start or self._receive(), b""
        size = 0
        while piece:
            size += len(piece)
            if size > limit:
                raise too_large(what, limit)
            self._budget.grow_to(size)
            yield piece
            piece = self._receive()

    def read(self, limit: int, what: str) -> bytes:
        if (self._response.length_remaining or 0) > limit:
            raise too_large(what, limit)
        # Joining a list of pieces would hold the body twice.
        whole = io.BytesIO()
        whole.writelines(self.pieces(limit, what))
        return whole.getvalue()

    def _receive(self) -> bytes:
        try:
            piece: bytes = self._response.read1(_PIECE, decode_content=True)
        except (urllib3.exceptions.HTTPError, OSError):
            self._connection.close()
            self._deadline.check()
            raise FetchError(Outcome.CORRUPT, "the download broke off before its end") from None
        # A socket shut by the deadline looks like the body's end.
        self._deadline.check()
        self._finished = not piece
        return piece


def too_large(what: str, limit: int) -> FetchError:
    return FetchError(Outcome.TOO_LARGE, f"the {what} is over the limit of {limit / MEGABYTE:g} MB")
