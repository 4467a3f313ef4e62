"""Who may read the dashboard."""

import ipaddress
import re
import secrets
from base64 import b64decode
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scheduler.errors import SettingsError
from scheduler.settings import Settings

SHORTEST_TOKEN = 12
LONGEST_QUERY = 16_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def has_loopback_host(headers: Headers) -> bool:
    return is_loopback(re.sub(r":\d+$", "", headers.get("host", "")))


def with_headers(send: Send, added: dict[str, str]) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(added)
            # Behind a TLS proxy, an absolute redirect would send the browser, and its token, to plain HTTP.
            if "location" in headers:
                headers["location"] = urlsplit(headers["location"])._replace(scheme="", netloc="").geturl()
        await send(message)

    return send_with_headers


def required_token(settings: Settings, host: str) -> str | None:
    """The token that requests must carry, if any. Refuses to open the dashboard to a network without one."""
    token = settings.dashboard_token.get_secret_value() if settings.dashboard_token else None
    if token and len(token) < SHORTEST_TOKEN:
        raise SettingsError(f"MASKWATCH_DASHBOARD_TOKEN must have at least {SHORTEST_TOKEN} characters")
    if not (token or is_loopback(host) or settings.dashboard_published_on_loopback):
        raise SettingsError(f"other machines could reach a dashboard on {host}: set MASKWATCH_DASHBOARD_TOKEN")
    return token


class Guard:
    """Without a token, only a loopback Host is answered, so that a web page cannot rebind its own name to us."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._refusal(scope) if scope["type"] == "http" else None
        await (answer or self.app)(scope, receive, with_headers(send, HEADERS))

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if len(scope["query_string"]) > LONGEST_QUERY:
            return PlainTextResponse(f"The query is over {LONGEST_QUERY:,} characters.", 414)
        if self.token is None:
            if has_loopback_host(headers):
                return None
            return PlainTextResponse("Open the dashboard as localhost, or set MASKWATCH_DASHBOARD_TOKEN.", 400)
        # A container's health check has no token, and learns only whether the database answers.
        if scope["path"] == "/healthz" or secrets.compare_digest(_offered(headers), self.token.encode()):
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="maskwatch", charset="UTF-8"'}
        return PlainTextResponse("Give the token as the password, or as a Bearer token.", 401, challenge)


def _offered(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    try:
        return b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode("latin-1")
    except ValueError:
        return b""
