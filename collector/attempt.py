"""What the sources share during one attempt."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

from collector import limits
from collector.deadline import Deadline
from collector.errors import NotReadyError
from collector.geometry import Correction
from collector.http.body import MemoryBudget
from collector.http.client import Client
from collector.http.network import Network
from collector.http.tls import Tls
from collector.state import CameraState

T = TypeVar("T")
# A pause must leave this many seconds for the request that follows it.
_SECONDS_TO_ANSWER = 1.0


@dataclass(frozen=True)
class Link:
    """An address on the way to a picture.

    An `uncertain` link is a page's frame, which may as well be an advert. With `needs_player`, a page at that address
    counts only if it has a player or a refreshing picture: a photo with a promising name is not enough.
    """

    url: str
    headers: dict[str, str] = field(default_factory=dict)
    uncertain: bool = False
    needs_player: bool = False


@dataclass(frozen=True)
class CameraSettings:
    """The checked arguments of `fetch` that describe the camera."""

    url: str
    headers: Mapping[str, str]
    certificate: str | None
    correction: Correction
    timezone: str


class Attempt:
    """One try at one camera. `now` is in seconds since the epoch."""

    def __init__(self, camera: CameraSettings, state: CameraState, deadline: Deadline, now: float) -> None:
        self.camera = camera
        self.state = state
        # The fields that are set here replace those of `state`, but only if the picture is accepted.
        self.state_if_accepted = CameraState()
        self.deadline = deadline
        self.now = now
        # The kind of camera, as far as it is known.
        self.source: str | None = None
        self.used_resolver = False
        self.players_seen = 0
        # The attempt's own thread closes this, so that nothing is closed while it is still being read.
        self.cleanup = ExitStack()
        self.budget = MemoryBudget(deadline, self.cleanup)
        self.reset_network()

    def reset_network(self) -> None:
        """Forget which hosts were visited. Connections go too, since a reused one is not checked again."""
        camera = self.camera
        self.network = Network(urlsplit(camera.url).hostname or "", self.deadline)
        self.tls = Tls(self.network, self.deadline, camera.certificate, self._download_certificate)
        self.client = Client(camera.url, camera.headers, self.network, self.tls, self.deadline, self.budget, self.now)
        self.cleanup.callback(self.client.close)

    def note_source(self, source: str) -> None:
        """Note a kind of source on the way to the picture. The first one is reported as the camera's kind."""
        self.source = self.source or source

    def retry_until_ready(self, request: Callable[[], T]) -> T:
        """Repeat a request whose answer is still empty, a few times and never past the deadline."""
        pauses = list(limits.RETRY_PAUSES)
        while True:
            try:
                return request()
            except NotReadyError as error:
                pause = max(pauses.pop(0), error.retry_after or 0) if pauses else None
                if pause is None or pause + _SECONDS_TO_ANSWER > self.deadline.left:
                    # The copy is a plain FetchError, so a caller that also retries does not begin again.
                    raise error.without_traceback() from None
            time.sleep(pause)

    def _download_certificate(self, url: str) -> bytes:
        with self.client.get(url) as body:
            return body.read(limits.MEGABYTE, "certificate")
