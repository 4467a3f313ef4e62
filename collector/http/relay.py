"""Carries bytes between a library on loopback and one of the attempt's own connections."""

import selectors
import socket
import ssl
from collections.abc import Iterator

from collector.deadline import Deadline

# This is more than a TLS record holds, so that no bytes stay behind in the ssl module, where select cannot see them.
_PIECE = 65_536


def incoming(local: socket.socket, remote: socket.socket, deadline: Deadline) -> Iterator[tuple[socket.socket, bytes]]:
    """Each piece that either side sends, with the socket to pass it on to. Ends when either side hangs up."""
    with selectors.DefaultSelector() as selector:
        selector.register(local, selectors.EVENT_READ, (local, remote))
        selector.register(remote, selectors.EVENT_READ, (remote, local))
        while True:
            for key, _ in selector.select(deadline.check()):
                sender, receiver = key.data
                # What woke the selector may be a TLS message with no data in it, and then a read would block.
                sender.setblocking(False)
                try:
                    piece = sender.recv(_PIECE)
                except (ssl.SSLWantReadError, BlockingIOError):
                    continue
                if not piece:
                    return
                receiver.settimeout(deadline.check())
                yield receiver, piece
