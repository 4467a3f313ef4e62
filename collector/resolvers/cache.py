"""The cache, in a camera's memory, of the address that its page or site last led to."""

import re
from urllib.parse import unquote

from collector.attempt import Attempt, Lead

_EXPIRY = re.compile(r"[/?&~;=](?:expires?|exp|e|validto|\w*endtime)[=/](\d{10})(?!\d)", re.IGNORECASE)
_MARGIN_SECONDS = 120
_LONGEST_SECONDS = 12 * 3600
_UNSTATED_SECONDS = 3600
# Pages are cheap to read again. Sites ration their look-ups: YouTube allows a guest about 300 an hour.
_RATIONED_RECHECK_SECONDS = 1800


def remember(attempt: Attempt, lead: Lead) -> None:
    stated = _EXPIRY.search(unquote(lead.url))
    expires = int(stated[1]) - _MARGIN_SECONDS if stated else attempt.now + _UNSTATED_SECONDS
    attempt.memory["resolved"] = {
        "url": lead.url,
        "headers": lead.headers,
        "source": attempt.source,
        "private": attempt.network.rule.private_so_far,
        "recheck": attempt.now + _RATIONED_RECHECK_SECONDS * attempt.asked_a_site,
        "expires": min(expires, attempt.now + _LONGEST_SECONDS),
        "tried": False,
    }


def recall(attempt: Attempt) -> Lead | None:
    """The cached address, if it is still good. The attempt then stands where it stood when that was found."""
    cached = attempt.memory.get("resolved")
    if not cached or cached["tried"] or attempt.now >= cached["expires"]:
        forget(attempt)
        return None
    # Stays set if the attempt runs out of time, so that an address that has begun to stall is not tried for hours.
    cached["tried"] = True
    attempt.source = cached["source"]
    attempt.network.rule.private_so_far = cached["private"]
    return Lead(cached["url"], cached["headers"])


def settle(attempt: Attempt) -> None:
    """Note that the cached address answered in time."""
    if attempt.deadline.left:
        attempt.memory["resolved"]["tried"] = False


def may_have_moved(attempt: Attempt) -> bool:
    """Whether a stale picture is reason to resolve again: the camera may be at a new address by now."""
    return bool(attempt.now >= attempt.memory["resolved"]["recheck"])


def forget(attempt: Attempt) -> None:
    attempt.memory.pop("resolved", None)
