"""Reads one request as JSON from standard input and writes one answer to standard output."""

import contextlib
import json
import math
import signal
import socket
import sys
from typing import Any

from collector.address import host_key
from collector.errors import FetchError
from collector.limits import MEGABYTE
from collector.network import AddressRule, ascii_host
from collector.outcome import Outcome

_MEMORY = 1024 * MEGABYTE


def main() -> None:
    request = json.load(sys.stdin)
    _confine(request["seconds"])
    rule = AddressRule(request["own_host"], request["private"])
    refusals = _guard_look_ups(rule)
    answer: dict[str, Any]
    try:
        with contextlib.redirect_stdout(sys.stderr):
            found = _resolve(request["url"], request["headers"], request["any_page"])
        answer = {"url": found[0], "headers": found[1], "private": rule.private_so_far} if found else {"unknown": True}
    except FetchError as error:
        answer = _failure(error)
    except Exception as error:
        answer = _failure(FetchError(Outcome.RESOLVER_BROKEN, f"the site resolver failed: {type(error).__name__}"))
    # The libraries wrap or swallow the guard's error.
    json.dump(_failure(refusals[0]) if refusals and "url" not in answer else answer, sys.stdout)


def _resolve(url: str, headers: dict[str, str], any_page: bool) -> tuple[str, dict[str, str]] | None:
    # yt-dlp tells best whether a YouTube video is live. Elsewhere streamlink, made for live streams, goes first.
    if host_key(url) != "youtube.com" and not any_page:
        from collector.resolvers import with_streamlink

        if found := with_streamlink.resolve(url, headers):
            return found
    from collector.resolvers import with_yt_dlp

    return with_yt_dlp.resolve(url, headers, any_page)


def _failure(error: FetchError) -> dict[str, Any]:
    return {"outcome": error.outcome, "detail": str(error)[:2000], "retry_after": error.retry_after}


def _confine(seconds: float) -> None:
    """End by itself should the parent be killed, and fail before an endless page fills the machine's memory."""
    if sys.platform != "win32":
        import resource

        signal.alarm(math.ceil(seconds) + 1)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))


def _guard_look_ups(rule: AddressRule) -> list[FetchError]:
    """Put the address rule into `getaddrinfo`, which the libraries call before each connection, to numbers too."""
    # This optional backend of yt-dlp connects without Python's sockets.
    sys.modules["curl_cffi"] = None  # type: ignore[assignment]
    look_up, refusals = socket.getaddrinfo, []

    def guarded(host: Any, *args: Any, **kwargs: Any) -> Any:
        found = look_up(host, *args, **kwargs)
        try:
            allowed = rule.allow(ascii_host(host), [str(entry[4][0]) for entry in found])
        except FetchError as refusal:
            refusals.append(refusal)
            raise socket.gaierror(socket.EAI_FAIL, str(refusal)) from None
        return [entry for entry in found if entry[4][0] in allowed]

    socket.getaddrinfo = guarded
    return refusals
