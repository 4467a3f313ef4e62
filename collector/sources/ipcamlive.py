"""ipcamlive: the alias is stable, and the player's API says which stream serves it now."""

import json
from collections.abc import Iterator
from urllib.parse import parse_qs, quote, urlsplit

from collector import limits
from collector.address import host_key
from collector.attempt import Attempt, Link
from collector.errors import FetchError
from collector.http.client import join
from collector.http.failures import is_bot_check
from collector.outcome import Outcome


def matches(url: str) -> bool:
    return _alias(url) is not None


def links(attempt: Attempt, link: Link) -> Iterator[Link]:
    attempt.note_source("ipcamlive")
    state = join(link.url, f"/player/getcamerastreamstate.php?alias={quote(_alias(link.url) or '', safe='')}")
    with attempt.client.get(state, link.headers) as body:
        answer = body.read(limits.PAGE_BYTES, "answer").decode(errors="replace")
    try:
        details = json.loads(answer)["details"]
        if not details or str(details["streamavailable"]) == "0":
            raise FetchError(Outcome.OFFLINE, "ipcamlive says that the camera is not streaming")
        snapshot = f"{details['address'].rstrip('/')}/streams/{details['streamid']}/snapshot.jpg"
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        if is_bot_check(answer):
            raise FetchError(Outcome.BLOCKED, "ipcamlive answers with a bot check") from None
        raise FetchError(Outcome.RESOLVER_BROKEN, "ipcamlive's answer no longer has the form that we know") from None
    yield Link(join(body.url, snapshot), link.headers)


def _alias(url: str) -> str | None:
    parts = urlsplit(url)
    alias = parse_qs(parts.query).get("alias", [None])[0]
    if host_key(url) != "ipcamlive.com":
        return alias if parts.path == "/player/player.php" else None
    name = parts.path.strip("/")
    return alias or (name if name and not {"/", "."} & set(name) else None)
