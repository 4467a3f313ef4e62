"""A response's body, read a piece at a time within a limit."""

import io
import threading
from collections.abc import Iterator
from contextlib import ExitStack

import requests
import urllib3

from collector.errors import FetchError
from collector.http.deadline import Deadline
from collector.limits import MEGABYTE
from collector.outcome import Outcome

_PIECE = 64 * 1024
# Any number of attempts may read 2 MB, 12 may read 8 MB, and 2 may read on to the limit.
# Slots are taken in this order, so the holders of the last can always finish.
_TIERS = ((2 * MEGABYTE, threading.Semaphore(12)), (8 * MEGABYTE, threading.Semaphore(2)))


class Allowance:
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

    def __init__(self, response: requests.Response, deadline: Deadline, allowance: Allowance) -> None:
        self.url = response.url
        self.status = response.status_code
        self.headers = response.headers
        self._response = response
        self._deadline = deadline
        self._allowance = allowance
        self._start = b""

    def __enter__(self) -> "Body":
        return self

    def __exit__(self, *_: object) -> None:
        self._response.close()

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
            self._allowance.grow_to(size)
            yield piece
            piece = self._receive()

    def read(self, limit: int, what: str) -> bytes:
        if (self._response.raw.length_remaining or 0) > limit:
            raise too_large(what, limit)
        # Joining a list of pieces would hold the body twice.
        whole = io.BytesIO()
        whole.writelines(self.pieces(limit, what))
        return whole.getvalue()

    def _receive(self) -> bytes:
        try:
            piece: bytes = self._response.raw.read1(_PIECE, decode_content=True)
        except (urllib3.exceptions.HTTPError, OSError):
            self._deadline.check()
            raise FetchError(Outcome.CORRUPT, "the download broke off before its end") from None
        # A socket shut by the deadline looks like the body's end.
        self._deadline.check()
        return piece


def too_large(what: str, limit: int) -> FetchError:
    return FetchError(Outcome.TOO_LARGE, f"the {what} is over the limit of {limit / MEGABYTE:g} MB")
