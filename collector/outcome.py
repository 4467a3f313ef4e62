"""What an attempt to fetch a camera comes to."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Outcome(StrEnum):
    """How an attempt ended. Only `OK` comes with a picture."""

    OK = "ok"
    STALE = "stale"
    OFFLINE = "offline"
    TIMEOUT = "timeout"
    BLOCKED = "blocked"
    DENIED = "denied"
    RECORDING = "recording"
    UNUSABLE = "unusable"
    CORRUPT = "corrupt"
    NO_PICTURE = "no_picture"
    TOO_LARGE = "too_large"
    BAD_ADDRESS = "bad_address"
    RESOLVER_BROKEN = "resolver_broken"
    BUSY = "busy"
    ERROR = "error"

    @property
    def phrase(self) -> str:
        """The outcome in plain words, to follow a camera's name."""
        return _PHRASES[self]


_PHRASES = {
    Outcome.OK: "gives new pictures",
    Outcome.STALE: "shows the same picture as before",
    Outcome.OFFLINE: "is offline",
    Outcome.TIMEOUT: "does not answer in time",
    Outcome.BLOCKED: "is on a site that limits or blocks us",
    Outcome.DENIED: "refuses access",
    Outcome.RECORDING: "plays a recording, not a live view",
    Outcome.UNUSABLE: "shows a card, a blank or a smeared picture",
    Outcome.CORRUPT: "sends damaged data",
    Outcome.NO_PICTURE: "answers with something that is not a picture",
    Outcome.TOO_LARGE: "sends more than the size limits allow",
    Outcome.BAD_ADDRESS: "has an address that cannot or may not be opened",
    Outcome.RESOLVER_BROKEN: "is on a site that we can no longer read",
    Outcome.BUSY: "was skipped because the worker was overloaded",
    Outcome.ERROR: "met a fault in maskwatch",
}


@dataclass(frozen=True)
class Picture:
    """An encoded picture. `extension` is `jpg`, `png` or `webp`, without a dot."""

    data: bytes = field(repr=False)
    extension: str
    width: int
    height: int


@dataclass(frozen=True)
class Result:
    """One attempt. `memory` goes back into the camera's next fetch; it can hold tokens, so never show it."""

    outcome: Outcome
    detail: str = ""
    source: str | None = None
    picture: Picture | None = None
    memory: dict[str, Any] = field(default_factory=dict, repr=False)
    retry_after: float | None = None
