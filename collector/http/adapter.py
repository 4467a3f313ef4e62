"""Makes requests open its connections through `Network`."""

import logging
import socket
from typing import Any

import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from collector.address import redact
from collector.http.network import Network, Origin, Route, origin_of, tls_context


def _redact_record(record: logging.LogRecord) -> bool:
    """urllib3 logs whole addresses, even as a warning when a camera's headers are malformed."""
    record.msg, record.args, record.exc_info = redact(record.getMessage()), None, None
    return True


class _Dialled(HTTPConnection):
    def __init__(self, *args: Any, network: Network, route: Route, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._network, self._route = network, route

    def _new_conn(self) -> socket.socket:
        return self._network.connect(self._route)


class _DialledTls(_Dialled, HTTPSConnection):
    pass


class Adapter(HTTPAdapter):
    """Finds each origin's route once, and keeps its connections until `close`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        for name in ("urllib3.connection", "urllib3.connectionpool"):
            logging.getLogger(name).addFilter(_redact_record)
        self._network = network
        self._routes: dict[Origin, Route] = {}
        self._pools: dict[Origin, urllib3.HTTPConnectionPool] = {}

    def route(self, url: str) -> Route:
        if (origin := origin_of(url)) not in self._routes:
            self._routes[origin] = self._network.route(*origin)
        return self._routes[origin]

    def get_connection_with_tls_context(self, request: Any, *_: Any, **__: Any) -> Any:
        origin = scheme, host, port = origin_of(request.url)
        if origin not in self._pools:
            way: dict[str, Any] = {"network": self._network, "route": self.route(request.url)}
            pool: Any
            if scheme == "https":
                pool = urllib3.HTTPSConnectionPool(host, port, ssl_context=tls_context(), **way)
            else:
                pool = urllib3.HTTPConnectionPool(host, port, **way)
            pool.ConnectionCls = _DialledTls if scheme == "https" else _Dialled
            self._pools[origin] = pool
        return self._pools[origin]

    def request_url(self, request: Any, proxies: Any) -> str:
        return str(request.url if self.route(request.url).forwarded else super().request_url(request, proxies))

    def add_headers(self, request: Any, **_: Any) -> None:
        route = self.route(request.url)
        if route.proxy and route.forwarded:
            request.headers.update(route.proxy.headers)

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The shared TLS context verifies; requests would load every authority into it again."""

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()
