"""Name look-ups and connections, under the rule that a public camera may not lead to a private address."""

import ipaddress
import socket
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from collector.address import PORTS, site_of
from collector.deadline import Deadline
from collector.errors import FetchError
from collector.http.proxy import Proxy, proxy_for
from collector.outcome import Outcome

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_IPV4_COMPATIBLE = ipaddress.ip_network("::/96")


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int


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

    def __init__(self, own_host: str) -> None:
        self.own_host = own_host
        self.only_private_hosts = True
        self._own_is_private = False

    def allow(self, host: str, addresses: list[str]) -> list[str]:
        if public := [address for address in addresses if is_public(address)]:
            self.only_private_hosts = False
            return public
        if host == self.own_host and (self.only_private_hosts or self._own_is_private):
            self._own_is_private = True
            return addresses
        # Cloud machines keep their credentials at a link-local address, which no camera has reason to point at.
        if self.only_private_hosts and not any(ipaddress.ip_address(address).is_link_local for address in addresses):
            return addresses
        raise FetchError(Outcome.BAD_ADDRESS, f"the camera leads to {host}, a private address, which is refused")


@dataclass(frozen=True)
class Route:
    """The way to a host: straight to one of `addresses`, or through a proxy that is asked for the first of them.

    A `forwarded` route has no tunnel, which most proxies refuse for plain HTTP: its requests name the whole address.
    """

    host: str
    port: int
    addresses: list[str]
    proxy: Proxy | None = None
    forwarded: bool = False


def _find_route(rule: AddressRule, scheme: str, host: str, port: int) -> Route:
    """Private addresses are reached directly, and others through the environment's proxy if it names one."""
    host = ascii_host(host)
    found = _look_up(host, port)
    addresses = rule.allow(host, found) if found else []
    proxy = None if addresses and not is_public(addresses[0]) else proxy_for(scheme, host, port)
    if proxy:
        rule.only_private_hosts = False
        # A proxy looks a name up for itself, and may find a private address. So it is told only the names that the
        # user chose, and those on HTTPS's port, where a server must prove its name before anything is asked of it.
        if site_of(host) == site_of(rule.own_host) or (port == 443 and "." in host):
            return Route(host, port, [host], proxy, forwarded=scheme == "http")
    if not addresses:
        unchecked = f" here, so {proxy} is not sent to it: it could be a private address" if proxy else ""
        raise FetchError(Outcome.OFFLINE, f"the name {host} was not found{unchecked}")
    return Route(host, port, addresses, proxy)


def _look_up(host: str, port: int) -> list[str]:
    try:
        return [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except socket.gaierror:
        return []


class Network:
    """Opens one attempt's connections. The address that was checked is the one that is connected to."""

    def __init__(self, own_host: str, deadline: Deadline) -> None:
        self.rule = AddressRule(ascii_host(own_host))
        self._deadline = deadline

    def route(self, origin: Origin) -> Route:
        return _find_route(self.rule, *origin)

    def connect(self, route: Route) -> socket.socket:
        if not (proxy := route.proxy):
            return self._open(f"{route.host}:{route.port}", route.addresses, route.port)
        connection = self._open(str(proxy), _look_up(proxy.host, proxy.port), proxy.port)
        try:
            if not route.forwarded:
                proxy.tunnel(connection, route.addresses[0], route.port)
        except FetchError:
            connection.close()
            self._deadline.check()
            raise
        return connection

    def _open(self, what: str, addresses: list[str], port: int) -> socket.socket:
        addresses, reason = addresses[:4], "its name was not found"
        for tried, address in enumerate(addresses):
            # A dead first address, often an IPv6 one, must leave time for the others.
            timeout = self._deadline.check() / (len(addresses) - tried)
            try:
                connection = socket.create_connection((address, port), timeout)
            except OSError as error:
                reason = error.strerror or "no answer"
            else:
                self._close_at_deadline(connection)
                return connection
        self._deadline.check()
        raise FetchError(Outcome.OFFLINE, f"cannot connect to {what}: {reason.lower()}")

    def _close_at_deadline(self, connection: socket.socket) -> None:
        """A read timeout never fires on a server that sends a byte now and then, so the deadline shuts the socket."""
        connection.settimeout(self._deadline.seconds)
        # Starting TLS detaches the original socket object, but a duplicate still reaches the same connection.
        duplicate = connection.dup()

        def shut_down() -> None:
            with duplicate:
                duplicate.shutdown(socket.SHUT_RDWR)

        try:
            self._deadline.on_end(shut_down)
        except FetchError:
            connection.close()
            raise


def origin_of(url: str) -> Origin:
    parts = urlsplit(url)
    return Origin(parts.scheme, ascii_host(parts.hostname or ""), parts.port or PORTS[parts.scheme])


def ascii_host(host: str) -> str:
    return host.encode("idna").decode().lower().rstrip(".")
