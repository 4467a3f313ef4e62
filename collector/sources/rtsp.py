"""RTSP and RTSPS over TCP.

FFmpeg would look names up, follow redirects and read without limit by itself. So it is pointed at a relay on loopback,
as it would be at a forwarded port, and the relay's connection to the camera is one of the attempt's own.
"""

import re
import selectors
import socket
import ssl
import threading
from collections.abc import Generator
from contextlib import suppress
from urllib.parse import urlsplit

from collector import limits
from collector.address import check_url
from collector.attempt import Attempt
from collector.decoding.images import Frame
from collector.errors import AddressError, FetchError
from collector.http.body import too_large
from collector.http.client import USER_AGENT
from collector.http.failures import why_failed
from collector.http.network import origin_of, tls_context
from collector.outcome import Outcome

_LOCATION = re.compile(rb"\nlocation:[ \t]*([^\n]*)(\n?)", re.IGNORECASE)
_LONGEST_LINE = limits.URL_CHARACTERS


def matches(url: str) -> bool:
    return url.lower().startswith(("rtsp://", "rtsps://"))


def frames(attempt: Attempt, url: str) -> Generator[Frame, None, None]:
    from collector.decoding.video import frames_from_rtsp

    agent = next((value for name, value in attempt.headers.items() if name.lower() == "user-agent"), USER_AGENT)
    options = {"user_agent": agent, "protocol_whitelist": "tcp"}
    for _ in range(limits.REDIRECTS + 1):
        parts = urlsplit(url)
        login, at, _host = parts.netloc.rpartition("@")
        with _Relay(attempt, _connect(attempt, url)) as relay:
            local = parts._replace(scheme="rtsp", netloc=f"{login}{at}127.0.0.1:{relay.port}").geturl()
            try:
                yield from frames_from_rtsp(local, options, attempt.deadline)
            except FetchError:
                if not (relay.error or relay.location):
                    raise
        if relay.error:
            raise relay.error
        if not relay.location:
            return
        check_url(relay.location)
        if not matches(relay.location):
            raise AddressError("the RTSP server redirects to an address that is not RTSP")
        target = urlsplit(relay.location)
        same_host = target.hostname == parts.hostname and "@" not in target.netloc
        url = target._replace(netloc=f"{login}{at}{target.netloc}").geturl() if same_host else relay.location
    raise AddressError(f"the address redirects more than {limits.REDIRECTS} times")


def _connect(attempt: Attempt, url: str) -> socket.socket:
    parts = urlsplit(url)
    connection = attempt.network.connect(attempt.network.route(*origin_of(url)))
    try:
        if parts.scheme == "rtsps":
            return tls_context().wrap_socket(connection, server_hostname=parts.hostname)
    except OSError as error:
        attempt.deadline.check()
        raise FetchError(Outcome.OFFLINE, f"{parts.hostname} {why_failed(error)}") from None
    return connection


class _Relay:
    """Carries one connection from a loopback port to the camera, up to a redirect or the limit on bytes."""

    def __init__(self, attempt: Attempt, camera: socket.socket) -> None:
        self.error: FetchError | None = None
        self.location: str | None = None
        self._attempt = attempt
        self._camera = camera
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._run, name="rtsp-relay", daemon=True)

    def __enter__(self) -> "_Relay":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.join(self._attempt.deadline.left)

    def _run(self) -> None:
        with suppress(OSError), self._listener, self._camera:
            try:
                self._listener.settimeout(self._attempt.deadline.check())
                with self._listener.accept()[0] as player:
                    player.settimeout(self._attempt.deadline.check())
                    self._carry(player)
            except FetchError as error:
                self.error = error

    def _carry(self, player: socket.socket) -> None:
        received, tail = 0, b""
        with selectors.DefaultSelector() as selector:
            selector.register(player, selectors.EVENT_READ, player)
            selector.register(self._camera, selectors.EVENT_READ, self._camera)
            self._camera.setblocking(False)
            while True:
                for key, _ in selector.select(self._attempt.deadline.check()):
                    try:
                        # More than a TLS record, so that nothing stays behind where select cannot see it.
                        piece = key.data.recv(65_536)
                    except (ssl.SSLWantReadError, BlockingIOError):
                        continue
                    if not piece:
                        return
                    if key.data is player:
                        self._camera.sendall(piece)
                        continue
                    received += len(piece)
                    if received > limits.PICTURE_BYTES:
                        raise too_large("video before a key frame", limits.PICTURE_BYTES)
                    self._attempt.allowance.grow_to(received)
                    # FFmpeg drops carriage returns wherever they stand.
                    tail = tail[-_LONGEST_LINE:] + piece.replace(b"\r", b"")
                    redirect = _LOCATION.search(tail)
                    if not redirect:
                        player.sendall(piece)
                    elif redirect[2] or len(redirect[0]) > _LONGEST_LINE:
                        self.location = redirect[1].decode(errors="replace").strip()
                        return
