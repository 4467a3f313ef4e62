"""A SOCKS5 proxy on loopback, through which the resolver process makes all its connections.

The libraries follow redirects and open addresses by themselves. They hand each host's name to this proxy, which
connects through the attempt's `Network`, so the address rule, the user's proxy and the deadline cover every request.
"""

import secrets
import socket
import threading
from contextlib import suppress
from dataclasses import replace

from collector.deadline import Deadline
from collector.errors import FetchError
from collector.http.network import Network, Origin
from collector.http.relay import incoming

# The messages of RFC 1928 and RFC 1929.
_USE_PASSWORD, _PASSWORD_ACCEPTED = b"\x05\x02", b"\x01\x00"
_CONNECT = b"\x05\x01\x00"
_CONNECTED, _REFUSED = (b"\x05" + status + b"\x00\x01" + bytes(6) for status in (b"\x00", b"\x02"))
_IP_FAMILIES = {1: (socket.AF_INET, 4), 4: (socket.AF_INET6, 16)}


class Gateway:
    """`failures` says why connections were refused, since the libraries reword or swallow a proxy's errors."""

    def __init__(self, network: Network, deadline: Deadline) -> None:
        self.failures: list[FetchError] = []
        self._network = network
        self._deadline = deadline
        # The password keeps other users of this machine from borrowing the proxy.
        self._password = secrets.token_hex(16)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._address = self._listener.getsockname()
        self._stopping = False
        self.url = f"socks5h://resolver:{self._password}@127.0.0.1:{self._address[1]}"

    def __enter__(self) -> "Gateway":
        threading.Thread(target=self._accept, name="resolver-gateway", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        # Closing a listening socket does not wake a thread that waits on it, but a connection does.
        with suppress(OSError), socket.socket() as wake:
            wake.connect(self._address)

    def _accept(self) -> None:
        with suppress(OSError), self._listener:
            while not self._stopping:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(client,), name="resolver-gateway", daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError, EOFError, ValueError, FetchError), client:
            client.settimeout(self._deadline.check())
            host, port = self._read_request(client)
            try:
                route = self._network.route(Origin("https" if port == 443 else "http", host, port))
                # These bytes are passed on unread, so an HTTP proxy must tunnel them even if they are plain HTTP.
                server = self._network.connect(replace(route, forwarded=False))
            except FetchError as error:
                self.failures.append(error.without_traceback())
                client.sendall(_REFUSED)
                return
            with server:
                client.sendall(_CONNECTED)
                for receiver, piece in incoming(client, server, self._deadline):
                    receiver.sendall(piece)

    def _read_request(self, client: socket.socket) -> tuple[str, int]:
        def read(size: int) -> bytes:
            data = b""
            while len(data) < size:
                if not (piece := client.recv(size - len(data))):
                    raise EOFError
                data += piece
            return data

        def read_counted() -> bytes:
            return read(read(1)[0])

        _version, _methods = read(1), read_counted()
        client.sendall(_USE_PASSWORD)
        _version, _user, password = read(1), read_counted(), read_counted()
        if not secrets.compare_digest(password, self._password.encode()):
            raise ValueError("a wrong password")
        client.sendall(_PASSWORD_ACCEPTED)
        if read(3) != _CONNECT:
            raise ValueError("a command other than CONNECT")
        family = _IP_FAMILIES.get(read(1)[0])
        host = socket.inet_ntop(family[0], read(family[1])) if family else read_counted().decode()
        return host, int.from_bytes(read(2))
