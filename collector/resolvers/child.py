"""Reads one request as JSON from standard input and writes one answer to standard output."""

import contextlib
import json
import math
import signal
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from typing import Any

from collector.address import host_key
from collector.errors import FetchError
from collector.http.network import AddressRule, Route, find_route
from collector.limits import MEGABYTE
from collector.outcome import Outcome

_MEMORY = 1024 * MEGABYTE


def main() -> None:
    request = json.load(sys.stdin)
    _confine(request["seconds"])
    _trust_the_system()
    rule = AddressRule(request["own_host"], request["private"])
    refusals = _guard_connections(rule)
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


def _trust_the_system() -> None:
    """The libraries trust certifi's authorities alone, and a proxy that inspects TLS is not among them."""
    load = ssl.SSLContext.load_verify_locations

    def load_both(context: ssl.SSLContext, *args: Any, **kwargs: Any) -> None:
        load(context, *args, **kwargs)
        context.set_default_verify_paths()

    ssl.SSLContext.load_verify_locations = load_both  # type: ignore[method-assign, assignment]


def _guard_connections(rule: AddressRule) -> list[FetchError]:
    """Put the address rule and the proxy under the libraries, which call `getaddrinfo` before each connection.

    They are given no proxy themselves: they would then look nothing up, and so escape the rule.
    """
    # This optional backend of yt-dlp connects without Python's sockets.
    sys.modules["curl_cffi"] = None  # type: ignore[assignment]
    look_up, connect, latest = socket.getaddrinfo, socket.socket.connect, threading.local()
    refusals: list[FetchError] = []

    @contextlib.contextmanager
    def noted(route: Route | None = None) -> Iterator[None]:
        try:
            yield
        except (FetchError, OSError) as error:
            if isinstance(error, FetchError):
                refusals.append(error)
            elif route:
                refusals.append(FetchError(Outcome.OFFLINE, f"cannot connect to {route.proxy}"))
            raise OSError(str(error)) from None

    def guarded_look_up(host: Any, port: Any, *_: Any, **__: Any) -> Any:
        with noted():
            route = latest.route = find_route(rule, "https" if port == 443 else "http", host, port, look_up)
        if route.proxy:
            with noted(route):
                return look_up(route.proxy.host, route.proxy.port, type=socket.SOCK_STREAM)
        return [entry for address in route.addresses for entry in look_up(address, port, type=socket.SOCK_STREAM)]

    def guarded_connect(connection: socket.socket, address: Any) -> None:
        route = latest.route
        if not route.proxy:
            connect(connection, address)
            return
        with noted(route):
            connect(connection, address)
            route.proxy.tunnel(connection, route.addresses[0], route.port)

    socket.getaddrinfo = guarded_look_up
    socket.socket.connect = guarded_connect  # type: ignore[method-assign, assignment]
    return refusals
