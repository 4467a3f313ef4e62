"""The HTTP proxy that the environment names, and tunnels through it."""

import http.client
import socket
from contextlib import closing
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from requests.utils import get_environ_proxies

from collector.errors import FetchError
from collector.http.login import basic_login
from collector.outcome import Outcome


@dataclass(frozen=True)
class Proxy:
    host: str
    port: int
    headers: dict[str, str] = field(repr=False)

    def __str__(self) -> str:
        return f"the proxy {_authority(self.host, self.port)}"

    def tunnel(self, connection: socket.socket, host: str, port: int) -> None:
        """Turn a connection to the proxy into one to `host`."""
        target = _authority(host, port)
        lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}", *map(": ".join, self.headers.items())]
        try:
            connection.sendall("\r\n".join([*lines, "", ""]).encode())
            # Its buffer cannot swallow any of the camera's bytes, since in HTTP, TLS and RTSP the client speaks first.
            with closing(http.client.HTTPResponse(connection, method="CONNECT")) as answer:
                answer.begin()
        except (OSError, http.client.HTTPException):
            raise FetchError(Outcome.OFFLINE, f"{self} hung up or sent something unreadable") from None
        if answer.status == 407:
            raise self.login_refused()
        if answer.status != 200:
            raise FetchError(Outcome.OFFLINE, f"{self} does not connect to {target}: it answers HTTP {answer.status}")

    def login_refused(self) -> FetchError:
        return FetchError(Outcome.DENIED, f"{self} wants a login, as in http://USER:PASSWORD@HOST:PORT (Basic only)")


def proxy_for(scheme: str, host: str, port: int) -> Proxy | None:
    """`HTTP_PROXY` serves plain HTTP and `HTTPS_PROXY` the rest, but for the hosts in `NO_PROXY`."""
    kind = "http" if scheme == "http" else "https"
    url = get_environ_proxies(f"{kind}://{_authority(host, port)}").get(kind, "").strip()
    if not url:
        return None
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme != "http" or not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
        login = parts.netloc.rpartition("@")[0]
        headers = {"Proxy-Authorization": basic_login(login)} if login else {}
        return Proxy(parts.hostname, parts.port or 80, headers)
    except ValueError:
        form = "http://HOST:PORT or http://USER:PASSWORD@HOST:PORT; SOCKS and TLS proxies are not supported"
        raise FetchError(Outcome.OFFLINE, f"{kind.upper()}_PROXY must be {form}") from None


def _authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
