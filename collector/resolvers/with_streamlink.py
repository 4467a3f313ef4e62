"""Resolves a page with streamlink's plugin for its site."""

import time
from typing import Any
from urllib.parse import urlsplit

import requests
from streamlink.exceptions import NoPluginError, StreamlinkError
from streamlink.session.session import Streamlink
from streamlink.stream.hls.hls import HLSStream, MuxedHLSStream
from streamlink.stream.http import HTTPStream

from collector.errors import FetchError
from collector.http.failures import is_bot_check, outcome_of_status, retry_after
from collector.outcome import Outcome
from collector.resolvers.messages import Request, Stream

# These match any address by its ending, and we read such streams ourselves.
_PROTOCOL_PLUGINS = ("dash", "hls", "http")


def resolve(request: Request) -> Stream | None:
    """The page's live stream, or None if streamlink does not know the site."""
    # With a browser, plugins would solve bot checks.
    session = Streamlink({"webbrowser": False, "http-proxy": request.gateway_url})
    session.http.trust_env = False
    session.http.adapters.pop("file://", None)
    session.http.headers.update(request.headers)
    session.http.verify = request.authorities_file
    try:
        name, plugin, url = session.resolve_url(request.url, follow_redirect=False)
    except NoPluginError:
        return None
    if name in _PROTOCOL_PLUGINS:
        return None
    session.http.headers.setdefault("Referer", url)
    responses: list[requests.Response] = []
    session.http.hooks["response"].append(lambda response, **_: responses.append(response))
    try:
        streams = plugin(session, url).streams()
    except StreamlinkError as error:
        raise _site_failure(responses) or _plugin_failure(name, error) from None
    if not streams:
        raise _site_failure(responses) or _no_stream(name, responses)
    needed = {key: str(session.http.headers[key]) for key in ("Referer", "Origin") if key in session.http.headers}
    return Stream(_address(streams.get("best") or next(iter(streams.values()))), needed)


def _address(stream: Any) -> str:
    if isinstance(stream, HLSStream | MuxedHLSStream) and stream.multivariant:
        # We keep the master playlist, since a rendition's address often lasts only as long as it is played.
        return str(stream.to_manifest_url())
    if isinstance(stream, HTTPStream):
        return str(stream.to_url())
    raise FetchError(Outcome.NO_PICTURE, "the site offers only a kind of stream that is not supported, such as DASH")


def _site_failure(responses: list[requests.Response]) -> FetchError | None:
    if not responses:
        return None
    last = responses[-1]
    host, wait = urlsplit(last.url).hostname, retry_after(last.headers.get("Retry-After", ""), time.time())
    if "html" in last.headers.get("Content-Type", "") and is_bot_check(last.text[:16_384]):
        return FetchError(Outcome.BLOCKED, f"{host} answers with a bot check", wait)
    if not last.ok:
        return FetchError(outcome_of_status(last.status_code), f"{host} answers HTTP {last.status_code}", wait)
    return None


def _plugin_failure(name: str, error: BaseException) -> FetchError:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, requests.ConnectionError | requests.Timeout):
            return FetchError(Outcome.OFFLINE, f"streamlink cannot reach {name}")
        cause = cause.__cause__ or cause.__context__
    return _broken(name)


def _no_stream(name: str, responses: list[requests.Response]) -> FetchError:
    # EarthCam's plugin is as silent about a page that it cannot read as about a camera that is off.
    if name == "earthcam" and not any("json_base" in response.text for response in responses):
        return _broken(name)
    return FetchError(Outcome.OFFLINE, f"{name} has no live stream for this camera")


def _broken(name: str) -> FetchError:
    return FetchError(Outcome.RESOLVER_BROKEN, f"streamlink cannot read {name}'s page; a newer streamlink may")
