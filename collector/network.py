"""Name look-ups and connections, under the rule that a public camera may not lead to a private address."""

import functools
import ipaddress
import socket
import ssl

import certifi

from collector.deadline import Deadline
from collector.errors import FetchError
from collector.outcome import Outcome

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_IPV4_COMPATIBLE = ipaddress.ip_network("::/96")


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet, looking through the IPv6 forms that wrap an IPv4 one."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        if ip in _NAT64 or ip in _IPV4_COMPATIBLE:
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


class AddressRule:
    """Decides which of a host's addresses one attempt may use.

    The camera's own host may be anywhere. Other hosts may be private only while everything so far has been.
    """

    def __init__(self, own_host: str, private_so_far: bool = True) -> None:
        self.own_host = own_host
        self.private_so_far = private_so_far
        self._own_is_private = False

    def allow(self, host: str, addresses: list[str]) -> list[str]:
        if public := [address for address in addresses if is_public(address)]:
            self.private_so_far = False
            return public
        if host == self.own_host and (self.private_so_far or self._own_is_private):
            self._own_is_private = True
            return addresses
        # Cloud machines keep their credentials at a link-local address, which no camera has reason to point at.
        if self.private_so_far and not any(ipaddress.ip_address(address).is_link_local for address in addresses):
            return addresses
        raise FetchError(Outcome.BAD_ADDRESS, f"the camera leads to {host}, a private address, which is refused")


class Network:
    """Opens one attempt's connections. The address that was checked is the one that is dialled."""

    def __init__(self, own_host: str, deadline: Deadline) -> None:
        self.rule = AddressRule(ascii_host(own_host))
        self._deadline = deadline

    def connect(self, host: str, port: int) -> socket.socket:
        host = ascii_host(host)
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except socket.gaierror:
            raise FetchError(Outcome.OFFLINE, f"the name {host} was not found") from None
        addresses = self.rule.allow(host, [str(entry[4][0]) for entry in found])[:4]
        for tried, address in enumerate(addresses):
            # A dead first address, often an IPv6 one, must leave time for the others.
            patience = self._deadline.check() / (len(addresses) - tried)
            try:
                connection = socket.create_connection((address, port), patience)
            except OSError as error:
                reason = error.strerror or "no answer"
            else:
                self._watch(connection)
                return connection
        self._deadline.check()
        raise FetchError(Outcome.OFFLINE, f"cannot connect to {host}:{port}: {reason.lower()}")

    def _watch(self, connection: socket.socket) -> None:
        """A read timeout never fires on a server that drips, so the deadline shuts the socket."""
        connection.settimeout(self._deadline.seconds)
        # TLS takes the original's descriptor away; a twin still reaches the same connection.
        twin = connection.dup()

        def cut() -> None:
            with twin:
                twin.shutdown(socket.SHUT_RDWR)

        try:
            self._deadline.on_end(cut)
        except FetchError:
            connection.close()
            raise


def ascii_host(host: str) -> str:
    return host.encode("idna").decode().lower().rstrip(".")


@functools.cache
def tls_context() -> ssl.SSLContext:
    """Trusts certifi's authorities and the system's (or `SSL_CERT_FILE`). Shared, since loading them is slow."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context
