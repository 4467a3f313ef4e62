"""RTSP and RTSPS over TCP.

FFmpeg would look names up, follow redirects and read without limit by itself. So it is pointed at a relay on loopback,
as it would be at a forwarded port, and the relay's connection to the camera is one of the attempt's own.
"""

import re
import socket
import threading
from collections.abc import Generator
from contextlib import suppress
from urllib.parse import urlsplit

from collector import limits
from collector.address import check_link
from collector.attempt import Attempt
from collector.decoding.images import DecodedPicture
from collector.errors import AddressError, FetchError
from collector.http.body import too_large
from collector.http.client import USER_AGENT
from collector.http.network import origin_of
from collector.http.relay import incoming
from collector.outcome import Outcome

_LOCATION = re.compile(rb"\nlocation:[ \t]*([^\n]*)(\n?)", re.IGNORECASE)
_LONGEST_LINE = limits.URL_CHARACTERS
_NO_TCP = (
    "the camera refuses to send its video over TCP, and RTSP over UDP is not supported: "
    "allow TCP in its settings, or use its snapshot or MJPEG address"
)


def matches(url: str) -> bool:
    return url.lower().startswith(("rtsp://", "rtsps://"))


def pictures(attempt: Attempt, url: str) -> Generator[DecodedPicture, None, None]:
    from collector.decoding.video import pictures_from_rtsp

    agent = next((value for name, value in attempt.camera.headers.items() if name.lower() == "user-agent"), USER_AGENT)
    options = {"user_agent": agent, "protocol_whitelist": "tcp"}
    for _ in range(limits.REDIRECTS + 1):
        parts = urlsplit(url)
        login, at, _host = parts.netloc.rpartition("@")
        with _Relay(attempt, _connect(attempt, url)) as relay:
            local = parts._replace(scheme="rtsp", netloc=f"{login}{at}127.0.0.1:{relay.port}").geturl()
            try:
                yield from pictures_from_rtsp(local, options, attempt.deadline, attempt.camera.correction)
            except FetchError as error:
                if not (relay.error or relay.location):
                    if relay.choosing_transport and error.outcome is Outcome.OFFLINE:
                        raise FetchError(Outcome.OFFLINE, _NO_TCP) from None
                    raise
        if relay.error:
            raise relay.error
        if not relay.location:
            return
        check_link(relay.location)
        if not matches(relay.location):
            raise AddressError("the RTSP server redirects to an address that is not RTSP")
        target = urlsplit(relay.location)
        same_host = target.hostname == parts.hostname and "@" not in target.netloc
        url = target._replace(netloc=f"{login}{at}{target.netloc}").geturl() if same_host else relay.location
    raise AddressError(f"the address redirects more than {limits.REDIRECTS} times")


def _connect(attempt: Attempt, url: str) -> socket.socket:
    origin = origin_of(url)
    route = attempt.network.route(origin)
    return attempt.tls.connect(route) if origin.scheme == "rtsps" else attempt.network.connect(route)


class _Relay:
    """Carries one connection from a loopback port to the camera, up to a redirect or the limit on bytes."""

    def __init__(self, attempt: Attempt, camera: socket.socket) -> None:
        self.error: FetchError | None = None
        self.location: str | None = None
        # This is set from the SETUP request until PLAY. Cameras refuse TCP with many statuses, and some with none.
        self.choosing_transport = False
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
        for receiver, piece in incoming(player, self._camera, self._attempt.deadline):
            if receiver is self._camera:
                if piece.startswith((b"SETUP ", b"PLAY ")):
                    self.choosing_transport = piece.startswith(b"SETUP ")
                receiver.sendall(piece)
                continue
            received += len(piece)
            if received > limits.PICTURE_BYTES:
                raise too_large("video before a key frame", limits.PICTURE_BYTES)
            self._attempt.budget.grow_to(received)
            # FFmpeg drops carriage returns wherever they stand, so they must not hide a redirect from us.
            tail = tail[-_LONGEST_LINE:] + piece.replace(b"\r", b"")
            redirect = _LOCATION.search(tail)
            if not redirect:
                receiver.sendall(piece)
            elif redirect[2] or len(redirect[0]) > _LONGEST_LINE:
                self.location = redirect[1].decode(errors="replace").strip()
                return
