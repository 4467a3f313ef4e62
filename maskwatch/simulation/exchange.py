"""One request to the simulated-camera server, with the ways to answer it."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler


@dataclass(frozen=True)
class Exchange:
    """`/hls/ts/live.m3u8?a=1` has the `parts` ["ts", "live.m3u8"]; `turn` counts earlier requests for that path."""

    handler: BaseHTTPRequestHandler
    parts: list[str]
    query: dict[str, str]
    turn: int
    stopping: threading.Event

    def header(self, name: str) -> str:
        return self.handler.headers.get(name, "")

    def send(self, body: bytes, kind: str = "image/jpeg", status: int = 200, headers: Mapping[str, str] = {}) -> None:
        self._begin(status, {"Content-Type": kind, "Content-Length": str(len(body)), **headers})
        self.handler.wfile.write(body)

    def send_page(self, html: str, status: int = 200, headers: Mapping[str, str] = {}) -> None:
        self.send(f"<!doctype html><html>{html}</html>".encode(), "text/html; charset=utf-8", status, headers)

    def refuse(self, status: int, headers: Mapping[str, str] = {}) -> None:
        self.send(b"", "text/plain", status, headers)

    def stream(self, pieces: Iterable[bytes], kind: str, pause: float = 0.0, headers: Mapping[str, str] = {}) -> None:
        """Send a body that ends when the connection does."""
        self._begin(200, {"Content-Type": kind, "Connection": "close", **headers})
        self.write(pieces, pause)

    def write(self, pieces: Iterable[bytes], pause: float = 0.0) -> None:
        """Send raw bytes, until they run out, the client hangs up or the server stops."""
        self.handler.close_connection = True
        for piece in pieces:
            self.handler.wfile.write(piece)
            if self.stopping.wait(pause):
                return

    def stall(self) -> None:
        """Say nothing until the client hangs up."""
        self.handler.close_connection = True
        self.handler.connection.recv(1)

    def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.handler.send_response_only(status)
        for name, value in headers.items():
            self.handler.send_header(name, value)
        self.handler.end_headers()


Route = Callable[[Exchange], None]
