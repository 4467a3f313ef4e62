"""What the sources share during one attempt."""

import hashlib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from collector.http.body import Allowance
from collector.http.client import Client
from collector.http.deadline import Deadline
from collector.http.network import Network


@dataclass(frozen=True)
class Lead:
    """An address on the way to a picture. A `guess` may well be something else, such as an advert."""

    url: str
    headers: dict[str, str] = field(default_factory=dict)
    guess: bool = False


class Attempt:
    """One try at one camera. `source` is the kind of camera, as far as it is known."""

    def __init__(
        self, url: str, headers: Mapping[str, str], memory: dict[str, Any], deadline: Deadline, now: float
    ) -> None:
        self.url = url
        self.headers = headers
        self.memory = memory
        # Joins the memory only if the picture is accepted.
        self.once_counted: dict[str, Any] = {}
        self.deadline = deadline
        self.now = now
        self.source: str | None = None
        self.asked_a_site = False
        # Closed by the attempt's own thread.
        self.stack = ExitStack()
        self.allowance = Allowance(deadline, self.stack)
        self.start_over()

    def start_over(self) -> None:
        """Forget which hosts were visited. Connections go too, since a reused one is not checked again."""
        self.network = Network(urlsplit(self.url).hostname or "", self.deadline)
        self.client = Client(self.url, self.headers, self.network, self.deadline, self.now, self.allowance)
        self.stack.callback(self.client.close)

    def met(self, source: str) -> None:
        """Note a kind of source on the way. The camera is named after the first."""
        self.source = self.source or source


def digest(text: str) -> str:
    """A short stand-in for something that is remembered only to be compared."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()
