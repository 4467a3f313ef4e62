"""Keeps the address that a camera's page or site last led to, so that it need not be resolved at every attempt."""

import re
from urllib.parse import unquote

from collector.attempt import Attempt, Link
from collector.state import CachedLink

_EXPIRY = re.compile(r"[/?&~;=](?:expires?|exp|e|validto|\w*endtime)[=/](\d{10})(?!\d)", re.IGNORECASE)
_MARGIN_SECONDS = 120
_LONGEST_SECONDS = 12 * 3600
_DEFAULT_SECONDS = 3600
# Pages are cheap to read again, but sites ration their look-ups: YouTube allows a guest about 300 an hour.
_RESOLVER_RECHECK_SECONDS = 1800


def store(attempt: Attempt, link: Link) -> None:
    stated = _EXPIRY.search(unquote(link.url))
    expires_at = int(stated[1]) - _MARGIN_SECONDS if stated else attempt.now + _DEFAULT_SECONDS
    attempt.state.cached_link = CachedLink(
        url=link.url,
        headers=link.headers,
        source=attempt.source,
        only_private_hosts=attempt.network.rule.only_private_hosts,
        recheck_at=attempt.now + (_RESOLVER_RECHECK_SECONDS if attempt.used_resolver else 0),
        expires_at=min(expires_at, attempt.now + _LONGEST_SECONDS),
        unanswered=False,
    )


def load(attempt: Attempt) -> Link | None:
    """The cached link, if it is still good. The attempt takes on the source and address rule stored with it."""
    cached = attempt.state.cached_link
    if not cached or cached.unanswered or attempt.now >= cached.expires_at:
        clear(attempt)
        return None
    # This stays set if the attempt runs out of time, so that an address that has begun to stall is not tried for hours.
    cached.unanswered = True
    attempt.source = cached.source
    attempt.network.rule.only_private_hosts = cached.only_private_hosts
    return Link(cached.url, cached.headers)


def mark_answered(attempt: Attempt) -> None:
    if attempt.state.cached_link and attempt.deadline.left:
        attempt.state.cached_link.unanswered = False


def recheck_is_due(attempt: Attempt) -> bool:
    """Whether a stale picture is reason to resolve again, since the camera may be at a new address by now."""
    return not attempt.state.cached_link or attempt.now >= attempt.state.cached_link.recheck_at


def clear(attempt: Attempt) -> None:
    attempt.state.cached_link = None
