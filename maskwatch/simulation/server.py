"""The simulated-camera server. A path's first part names its route; the route modules list them."""

import functools
import ipaddress
import selectors
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler
from ssl import SSLContext
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from maskwatch.simulation import fault_routes, page_routes, picture_routes, stream_routes
from maskwatch.simulation.exchange import Exchange, Route


class CameraServer:
    """Cameras of every kind, healthy and faulty, on a free loopback port.

    >>> with CameraServer() as server:
    ...     url = server.url("/still/plaza.jpg")

    It listens on each of `hosts`, which must be loopback addresses. `requests` holds the times at which each path was
    asked for, and `headers` each path's latest request headers.
    """

    def __init__(self, hosts: Sequence[str] = ("127.0.0.1",), port: int = 0, tls: SSLContext | None = None) -> None:
        if not all(ipaddress.ip_address(host).is_loopback for host in hosts):
            raise ValueError("simulated cameras listen on loopback addresses only")
        self.hosts = list(hosts)
        self.requests: defaultdict[str, list[float]] = defaultdict(list)
        self.headers: dict[str, Any] = {}
        self._port = port
        self._tls = tls
        self._ports: dict[str, int] = {}
        self._routes = picture_routes.ROUTES | fault_routes.ROUTES | stream_routes.ROUTES | page_routes.ROUTES
        self._paths: dict[str, Route] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._connections: set[socket.socket] = set()

    def url(self, path: str, host: str | None = None) -> str:
        host = host or self.hosts[0]
        return f"{'https' if self._tls else 'http'}://{host}:{self._ports[host]}/{path.lstrip('/')}"

    def add(self, path: str, route: Route) -> str:
        """Answer exactly this path with `route`. Returns its URL."""
        self._paths[path] = route
        return self.url(quote(path))

    def show(self, name: str, pictures: Iterable[bytes]) -> str:
        """Serve the pictures in turn at `/camera/NAME`, one a request, then freeze on the last. Returns the URL."""
        remaining, lock, current = iter(pictures), threading.Lock(), b""

        def route(exchange: Exchange) -> None:
            nonlocal current
            with lock:
                picture = current = next(remaining, current)
            exchange.send(picture)

        return self.add(f"/camera/{name}", route)

    def numbered(self, number: int, kind: str = "hd") -> str:
        """The URL of one of many cameras, spread over the hosts: `hd` (720p, always new), `dead` or `stall`."""
        return self.url(f"/{kind}/{number}.jpg", self.hosts[number % len(self.hosts)])

    def __enter__(self) -> "CameraServer":
        with ExitStack() as stack:
            selector = stack.enter_context(selectors.DefaultSelector())
            for host in self.hosts:
                listener = stack.enter_context(socket.create_server((host, self._port), backlog=1024))
                listener.setblocking(False)
                self._ports[host] = listener.getsockname()[1]
                selector.register(listener, selectors.EVENT_READ, listener)
            self._stopping.clear()
            stack.callback(_start(self._accept, selector).join)
            stack.callback(self._stopping.set)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self, selector: selectors.BaseSelector) -> None:
        while not self._stopping.is_set():
            for key, _ in selector.select(0.05):
                with suppress(OSError):
                    _start(self._serve, key.data.accept()[0])

    def _serve(self, connection: socket.socket) -> None:
        # Clients hang up in mid-answer by design.
        with suppress(OSError), ExitStack() as stack:
            stack.enter_context(connection).settimeout(120)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                connection = stack.enter_context(self._tls.wrap_socket(connection, server_side=True))
            self._connections.add(connection)
            stack.callback(self._connections.discard, connection)
            _Handler(connection, self._answer)

    def _answer(self, handler: BaseHTTPRequestHandler) -> None:
        target = urlsplit(handler.path)
        path = unquote(target.path)
        with self._lock:
            turn = len(self.requests[path])
            self.requests[path].append(time.time())
        name, *parts = path.strip("/").split("/")
        if name != "hd":
            self.headers[path] = handler.headers
        route = self._paths.get(path) or self._routes.get(name) or functools.partial(Exchange.refuse, status=404)
        route(Exchange(handler, parts, dict(parse_qsl(target.query)), turn, self._stopping))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, connection: socket.socket, answer: Callable[[BaseHTTPRequestHandler], None]) -> None:
        self._answer = answer
        super().__init__(connection, ("", 0), None)  # type: ignore[arg-type]

    def do_GET(self) -> None:
        self._answer(self)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._answer(self)

    def log_message(self, *_: Any) -> None:
        pass


def _start(work: Callable[[Any], None], argument: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=(argument,), name="simulated-camera", daemon=True)
    thread.start()
    return thread
