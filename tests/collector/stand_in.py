"""A stand-in internet: names resolve from a table, and every connection goes to loopback or nowhere."""

import ipaddress
import socket

PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.5"


def install(patch, ports):
    """`.lan` names are private, `.invalid` unknown, others public. `ports` maps each port to one on loopback."""
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def stand_in_look_up(host, port, family=0, type=0, proto=0, flags=0):
        if host.endswith(".invalid"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        try:
            return look_up(host, port, family, type, proto, socket.AI_NUMERICHOST)
        except socket.gaierror:
            return look_up(PRIVATE if host.endswith(".lan") else PUBLIC, port, 0, type, proto, socket.AI_NUMERICHOST)

    def stand_in_connect(self, address):
        if address[0] in (PUBLIC, PRIVATE) and str(address[1]) in ports:
            return connect(self, ("127.0.0.1", ports[str(address[1])]))
        if ipaddress.ip_address(address[0]).is_loopback:
            return connect(self, address)
        raise ConnectionRefusedError(111, "Connection refused")

    patch(socket, "getaddrinfo", stand_in_look_up)
    patch(socket.socket, "connect", stand_in_connect)
