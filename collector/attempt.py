"""What the sources share during one attempt."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from collector.client import Client
from collector.deadline import Deadline
from collector.network import Network


@dataclass(frozen=True)
class Lead:
    """An address on the way to a picture, and for how many seconds it can be used without asking again."""

    url: str
    headers: dict[str, str] = field(default_factory=dict)
    lifetime: float = 3600.0


class Attempt:
    """One try at one camera. `source` is the kind of camera, as far as it is known."""

    def __init__(
        self, url: str, headers: Mapping[str, str], memory: dict[str, Any], deadline: Deadline, now: float
    ) -> None:
        self.url = url
        self.headers = headers
        self.memory = memory
        self.deadline = deadline
        self.now = now
        self.source: str | None = None
        # Closed by the attempt's own thread.
        self.stack = ExitStack()
        self.network = Network(urlsplit(url).hostname or "", deadline)
        self.client = Client(url, headers, self.network, deadline, now, self.stack)
