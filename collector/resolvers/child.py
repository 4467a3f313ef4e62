"""The resolver process: reads one request from standard input and writes one answer to standard output."""

import contextlib
import math
import signal
import sys
from typing import Any
from urllib.parse import urlsplit

import msgspec

from collector.address import host_key
from collector.errors import FetchError
from collector.limits import MEGABYTE
from collector.outcome import Outcome
from collector.resolvers.messages import Answer, Failure, Request, Stream

_MEMORY_BYTES = 1024 * MEGABYTE
_DETAIL_CHARACTERS = 2000


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=Request)
    _limit_resources(request.seconds)
    allow_only(request.gateway_url)
    answer: Answer
    try:
        with contextlib.redirect_stdout(sys.stderr):
            answer = _resolve(request)
    except FetchError as error:
        answer = Failure(error.outcome, str(error)[:_DETAIL_CHARACTERS], error.retry_after)
    except Exception as error:
        answer = Failure(Outcome.RESOLVER_BROKEN, f"the site resolver failed: {type(error).__name__}")
    sys.stdout.buffer.write(msgspec.json.encode(answer))


def _resolve(request: Request) -> Stream | None:
    # yt-dlp tells best whether a YouTube video is live. Elsewhere streamlink, made for live streams, goes first.
    if host_key(request.url) != "youtube.com" and not request.any_page:
        from collector.resolvers import with_streamlink

        if found := with_streamlink.resolve(request):
            return found
    from collector.resolvers import with_yt_dlp

    return with_yt_dlp.resolve(request)


def _limit_resources(seconds: float) -> None:
    """End by itself should the parent be killed, and fail before an endless page fills the machine's memory."""
    if sys.platform != "win32":
        import resource

        signal.alarm(math.ceil(seconds) + 1)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))


def allow_only(gateway_url: str) -> None:
    """Refuse every connection that does not go to the gateway, in case a site's plugin ignores the proxy setting."""
    gateway = urlsplit(gateway_url)

    def refuse_others(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto") and arguments[1] != (gateway.hostname, gateway.port):
            raise PermissionError("a site resolver may connect only through its gateway")

    sys.addaudithook(refuse_others)
    # This optional backend of yt-dlp connects from C code, which the hook cannot see. None makes its import fail.
    sys.modules["curl_cffi"] = None  # type: ignore[assignment]
