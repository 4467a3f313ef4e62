"""The result of an attempt to fetch a camera."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collector.geometry import Correction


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
    """An encoded picture. `extension` is `jpg`, `png` or `webp`, without a dot.

    `data`, `width` and `height` are those of the corrected picture. A still is stored as the camera sent it, so its
    bytes are kept in `original`, with the `correction` that they need. Video is corrected before it is encoded.
    """

    original: bytes = field(repr=False)
    extension: str
    width: int
    height: int
    correction: "Correction | None" = None

    @cached_property
    def data(self) -> bytes:
        return self.correction.apply_to_file(self.original) if self.correction else self.original


@dataclass(frozen=True)
class Result:
    """One attempt.

    `memory` is the camera's state as JSON values, for its next fetch. It can hold tokens, so never show it.
    `untrusted_certificate` is the fingerprint that the camera would need as its `certificate` for this fetch to go on.
    """

    outcome: Outcome
    detail: str = ""
    source: str | None = None
    picture: Picture | None = None
    memory: dict[str, Any] = field(default_factory=dict, repr=False)
    retry_after: float | None = None
    untrusted_certificate: str | None = None
