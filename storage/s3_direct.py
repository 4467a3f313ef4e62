"""Gets, puts and deletes S3 objects with a fraction of the CPU time of boto3's client, which would limit the workers.

Only a plain, successful request is handled here. After anything else the caller asks boto3, so retries, redirects and
error messages stay boto3's. Requests are signed in their headers, so no address ever holds a signature.
"""

import os
import re
import socket
import ssl
import threading
import weakref
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, cast
from urllib.parse import quote, urlsplit

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.httpsession import get_cert_path
from botocore.utils import get_environ_proxies

_SIGNED_FOR = re.compile(r"/(?P<region>[^/]+)/s3/aws4_request")
_SUCCESS = {"GET": HTTPStatus.OK, "PUT": HTTPStatus.OK, "DELETE": HTTPStatus.NO_CONTENT}


@dataclass(frozen=True)
class Route:
    """Where boto3 sends a bucket's requests, and for which region it signs them."""

    scheme: str
    host: str
    path: str
    region: str


class DirectRequests:
    """One method's requests, from any thread. It sends none until `follow_client` says that boto3 has succeeded."""

    def __init__(self, session: Any, client: Any, method: str) -> None:
        """`session` is the botocore session that made `client`, so both use the same, self-refreshing credentials."""
        self._session, self._config, self._method = session, client.meta.config, method
        self._route: Route | None = None
        self._idle: deque[tuple[Route, HTTPConnection]] = deque()
        weakref.finalize(self, _close_all, self._idle)
        self._sent = sent = threading.local()
        event = f"before-send.s3.{method.title()}Object"
        client.meta.events.register(event, lambda request, **_: setattr(sent, "request", request))

    def follow_client(self, key: str) -> None:
        """Takes the route by which the client has just reached this key in this thread, perhaps after a redirect."""
        request = self._sent.request
        url, scope = urlsplit(request.url), _SIGNED_FOR.search(str(request.headers["Authorization"]))
        if scope and url.path.endswith(quote(key)) and url.scheme not in get_environ_proxies(request.url):
            self._route = Route(url.scheme, url.netloc, url.path.removesuffix(quote(key)), scope["region"])

    def send(self, key: str, body: bytes | None = None) -> bytes | None:
        """None after any failure, and from then on until the next `follow_client`, so an outage is waited for once."""
        if not (route := self._route):
            return None
        path = route.path + quote(key)
        request = AWSRequest(self._method, f"{route.scheme}://{route.host}{path}", {"Host": route.host}, body)
        S3SigV4Auth(self._session.get_credentials().get_frozen_credentials(), "s3", route.region).add_auth(request)
        connection = self._take_connection(route)
        with suppress(OSError, HTTPException):
            if connection.sock is None:
                connection.connect()
                cast(socket.socket, connection.sock).settimeout(self._config.read_timeout)
            connection.request(self._method, path, body, dict(request.headers.items()))
            with connection.getresponse() as response:
                data = response.read()
                # S3 may report an error in the body of an answer whose status says that a write has succeeded.
                if response.status == _SUCCESS[self._method] and (self._method == "GET" or not data):
                    self._idle.append((route, connection))
                    return data
        self._route = None
        connection.close()
        _close_all(self._idle)  # A server that has dropped one idle connection has dropped the older ones too.
        return None

    def _take_connection(self, route: Route) -> HTTPConnection:
        with suppress(IndexError):
            its_route, connection = self._idle.pop()
            if its_route == route:
                return connection
            connection.close()
        timeout = self._config.connect_timeout
        if route.scheme == "https":
            return HTTPSConnection(route.host, timeout=timeout, context=self._tls)
        return HTTPConnection(route.host, timeout=timeout)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Trusts the same authorities as boto3's client."""
        own = self._session.get_config_variable("ca_bundle") or os.environ.get("REQUESTS_CA_BUNDLE")
        return ssl.create_default_context(cafile=get_cert_path(own or True))


def _close_all(idle: deque[tuple[Route, HTTPConnection]]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop()[1].close()
