"""What the collector keeps about a camera from one attempt to the next.

Callers store it as JSON and know it as `memory`. The stored names are those of release 0.2.0, so a new field needs a
default, and a renamed one keeps its stored name.
"""

import hashlib
from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct, field


class CachedLink(Struct):
    """The address that a camera's page or site last led to. Times are in seconds since the epoch."""

    url: str
    headers: dict[str, str]
    source: str | None
    only_private_hosts: bool = field(name="private")
    recheck_at: float = field(name="recheck")
    expires_at: float = field(name="expires")
    unanswered: bool = field(name="tried")


class Validators(Struct):
    """The headers of a conditional request for a still. `trusted_until` is 0 for headers that proved meaningless."""

    url_hash: str = field(name="url")
    headers: dict[str, str]
    trusted_until: float = field(name="until")


class Fingerprint(Struct, omit_defaults=True):
    """A summary of a picture, by which `quality.frozen` tells whether a later one is new."""

    size: tuple[int, int]
    compression: int | None = field(name="coding")
    tiles: bytes
    pixel_samples: bytes | None = field(default=None, name="grain")
    step: float = 0.0
    # This is 1 or -1 if the picture was only brighter or darker than the one before it.
    light_trend: int = 0


class CameraState(Struct, omit_defaults=True):
    version: Literal[1] = 1
    cached_link: CachedLink | None = field(default=None, name="resolved")
    # The hashes of pages that no site resolver knows, each with the time at which to ask again.
    unknown_pages: dict[str, int] = field(default_factory=dict, name="unknown")
    validators: Validators | None = None
    segment_hash: str | None = field(default=None, name="segment")
    recent_hashes: list[str] = field(default_factory=list, name="recent")
    last_picture: Fingerprint | None = field(default=None, name="last")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "CameraState":
        """Anything that is not a valid state gives an empty one, so that it cannot fail every later attempt."""
        try:
            return msgspec.convert(stored, cls)
        except msgspec.ValidationError:
            return cls()

    def to_json(self) -> dict[str, Any]:
        """Fields that have their default are left out."""
        return {"version": self.version, **msgspec.json.decode(msgspec.json.encode(self))}


def short_hash(content: str | bytes) -> str:
    """Stands in for something that is kept only to be compared."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.blake2b(data, digest_size=6).hexdigest()
