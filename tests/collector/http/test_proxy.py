"""Cameras behind a proxy on loopback. The stand-in internet serves no port, so the proxy is the only way out."""

import select
import socket
import socketserver
import threading
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tests.collector.resolvers.test_sites import EARTHCAM, VIDEO, youtube
from tests.collector.stand_in import PUBLIC
from tests.servers import free_port

LOGIN = "staff:pr0xy%2Fword"


class Relay(socketserver.BaseRequestHandler):
    """Reads the first request's head, and then carries bytes to the port's server."""

    def handle(self):
        proxy, head = self.server, b""
        while not head.endswith(b"\r\n\r\n") and (byte := self.request.recv(1)):
            head += byte
        method, target, _ = head.decode().split(" ", 2)
        proxy.asked.append(f"{method} {target}")
        port = urlsplit(f"//{target}" if method == "CONNECT" else target).port or 80
        with suppress(OSError):
            if proxy.drips:
                for byte in b"HTTP/1.1 200 OK\r\nX: " + b"z" * 200:
                    self.request.sendall(bytes([byte]))
                    select.select([self.request], [], [], 0.1)
            elif b"Proxy-Authorization: Basic " + b64encode(b"staff:pr0xy/word") not in head:
                self.request.sendall(b"HTTP/1.1 407 Login\r\nContent-Length: 0\r\n\r\n")
            elif port not in proxy.ports:
                self.request.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            else:
                with socket.create_connection(("127.0.0.1", proxy.ports[port])) as camera:
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n") if method == "CONNECT" else camera.sendall(head)
                    self.carry(camera)

    def carry(self, camera):
        while ready := select.select([camera, self.request], [], [], 60)[0]:
            if not (piece := ready[0].recv(65_536)):
                return
            (self.request if ready[0] is camera else camera).sendall(piece)


@pytest.fixture
def proxy(server, tls_server, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.asked, proxy.drips = [], False
        proxy.ports = {80: urlsplit(server.url("")).port, 443: urlsplit(tls_server.url("")).port}
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        monkeypatch.setenv("http_proxy", f"{LOGIN}@{proxy.address}")
        monkeypatch.setenv("HTTPS_PROXY", f"http://{LOGIN}@{proxy.address}/")
        threading.Thread(target=proxy.serve_forever, args=(0.02,)).start()
        yield proxy
        proxy.shutdown()


@pytest.mark.parametrize(
    ("url", "asked"),
    [
        ("http://town.example/still", "GET http://town.example/still"),
        ("http://outside.invalid/hls/ts/live.m3u8", "GET http://outside.invalid/hls/ts/live.m3u8"),
        ("https://town.example/mjpeg", "CONNECT town.example:443"),
        ("https://viewer:s3cret%2Fp@ss@outside.invalid/digest", "CONNECT outside.invalid:443"),
        ("http://town.example/redirect?to=https://outside.invalid/still", "CONNECT outside.invalid:443"),
        ("http://town.example/redirect?to=http://cdn.example/still", f"CONNECT {PUBLIC}:80"),
    ],
)
def test_public_cameras_are_reached_through_the_proxy(proxy, server, tls_server, camera, url, asked):
    result = camera(url).fetch()
    assert result.outcome == "ok", result.detail
    assert asked in proxy.asked
    assert not any("Proxy-Authorization" in headers for headers in tls_server.headers.values())


def test_resolvers_use_it_too(proxy, tls_server, camera):
    youtube(tls_server)
    for url in (VIDEO, f"{EARTHCAM}plaza"):
        result = camera(url).fetch()
        assert result.outcome == "ok", result.detail
    assert {"CONNECT www.youtube.com:443", "CONNECT www.earthcam.com:80"} <= set(proxy.asked)


def test_private_cameras_and_those_in_no_proxy_are_reached_directly(proxy, server, internet, camera, monkeypatch):
    internet(80, server.url(""))
    monkeypatch.setenv("NO_PROXY", "other.example, .town.example")
    for url in ("/still", "http://home.lan/still", "http://cam.town.example/still"):
        assert camera(url).fetch().outcome == "ok"
    assert not proxy.asked


@pytest.mark.parametrize("start", ["http://outside.invalid", "http://www.earthcam.com"])
@pytest.mark.parametrize(("target", "outcome"), [("https://box.lan", "bad_address"), ("http://box.invalid", "offline")])
def test_it_is_no_way_to_a_private_or_unchecked_address(proxy, server, camera, start, target, outcome):
    assert camera(f"{start}/redirect?to={target}/still").fetch().outcome == outcome
    assert list(server.requests) == ["/redirect"]
    assert len(proxy.asked) == 1


@pytest.mark.parametrize("url", ["http://town.example/still", "https://town.example/still", VIDEO])
@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("http://staff:wr0ngword@{address}", "wants a login"),
        ("http://staff:wr0ngword@127.0.0.1:{closed}", "cannot connect to the proxy"),
        ("socks5://staff:wr0ngword@{address}", "SOCKS"),
    ],
)
def test_its_failures_are_named_without_its_password(proxy, camera, monkeypatch, url, setting, said):
    for name in ("http_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, setting.format(address=proxy.address, closed=free_port()))
    result = camera(url).fetch()
    assert said in result.detail
    assert "wr0ng" not in result.detail


def test_a_refused_tunnel_is_named(proxy, camera):
    assert "does not connect to town.example:554" in camera("rtsp://town.example/live").fetch().detail


def test_the_deadline_covers_a_proxy_that_drips(proxy, camera):
    proxy.drips = True
    assert camera("https://town.example/still").fetch(seconds=0.5).outcome == "timeout"
