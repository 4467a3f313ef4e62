"""RTSP against a real MediaMTX server."""

import json
import socket
import threading
from contextlib import contextmanager
from fractions import Fraction

import av
import pytest

from maskwatch.simulation.pictures import view
from tests.processes import maskwatch, rows
from tests.servers import Server, free_port, program, wait_for

SIZE = (320, 180)


class MediaMtx(Server):
    def __init__(self, certificate):
        self.certificate, self.tls_port = certificate, free_port()

    def command(self):
        self.certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "tls.pem")
        anyone = [{"action": "publish"}, *({"action": "read", "path": path} for path in ("h264", "h265", "absent"))]
        settings = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspsAddress": f"127.0.0.1:{self.tls_port}",
            "rtspTransports": ["tcp"],
            "rtspEncryption": "optional",
            "rtspServerKey": "tls.pem",
            "rtspServerCert": "tls.pem",
            "rtspAuthMethods": ["digest"],
            "authInternalUsers": [
                {"user": "any", "permissions": anyone},
                {"user": "viewer", "pass": "s3cret@1", "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": None},
        }
        (self.folder / "mediamtx.yml").write_text(json.dumps(settings))
        return [program("mediamtx"), "mediamtx.yml"]

    def probe(self):
        socket.create_connection(("127.0.0.1", self.port)).close()

    def url(self, path, login=""):
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"


@contextmanager
def in_background(work):
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def publishing(url, encoder="libx264"):
    """A key frame at every fifth frame, so that a viewer joins between two."""
    options = {"preset": "ultrafast", "tune": "zerolatency", "g": "5"}
    if encoder == "libx265":
        options["x265-params"] = "log-level=none:pools=none"
    with av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
        stream = output.add_stream(encoder, 20, options, width=SIZE[0], height=SIZE[1])

        def send(number):
            frame = av.VideoFrame.from_image(view(number, SIZE))
            frame.pts, frame.time_base = number, Fraction(1, 20)
            output.mux(stream.encode(frame))

        def work(stop):
            for number in range(1, 2000):
                if stop.wait(0.05):
                    return
                send(number)

        send(0)
        with in_background(work):
            yield


@pytest.fixture(scope="module")
def rtsp(authority):
    with MediaMtx(authority[1]) as server:
        yield server


@pytest.mark.parametrize(("path", "encoder"), [("h264", "libx264"), ("h265", "libx265")])
def test_each_fetch_gives_a_new_key_frame(rtsp, camera, path, encoder):
    subject = camera(rtsp.url(path))
    with publishing(rtsp.url(path), encoder):
        results = [subject.fetch(), subject.fetch()]
    assert [(result.outcome, result.source, result.detail) for result in results] == [("ok", "rtsp", "320x180")] * 2


def test_rtsps_is_verified(rtsp, camera, tls_server, internet):
    internet(322, f"rtsps://127.0.0.1:{rtsp.tls_port}")
    with publishing(rtsp.url("h264")):
        assert camera("rtsps://town.example/h264").fetch().outcome == "ok"
        refused = camera("rtsps://other.example/h264").fetch()
        assert "certificate" in refused.detail
        assert camera("rtsps://other.example/h264", certificate=refused.untrusted_certificate).fetch().outcome == "ok"


def test_login(rtsp, camera):
    with publishing(rtsp.url("locked")):
        assert camera(rtsp.url("locked", "viewer:s3cret%401@")).fetch().outcome == "ok"
        refused = camera(rtsp.url("locked", "viewer:wr0ng@")).fetch()
    assert refused.outcome == "denied"
    assert "wr0ng" not in repr(refused)


def test_a_stream_that_nobody_publishes_is_offline(rtsp, camera):
    result = camera(rtsp.url("absent")).fetch()
    assert (result.outcome, "TCP" in result.detail) == ("offline", False)


@pytest.mark.parametrize(
    "answer",
    ["461 Unsupported Transport", "406 Not Acceptable", "200 OK\r\nTransport: RTP/AVP;unicast;server_port=6970-6971"],
)
def test_a_camera_that_refuses_tcp_is_told_so(camera, answer):
    sdp = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:1\r\n"

    def serve(_stop):
        with listener.accept()[0] as connection:
            for number, request in enumerate(iter(lambda: connection.recv(4096), b""), 1):
                status, body = answer if request.startswith(b"SETUP") else "200 OK", sdp * request.startswith(b"DESC")
                head = f"RTSP/1.0 {status}\r\nCSeq: {number}\r\nContent-Length: {len(body)}\r\n\r\n"
                connection.sendall((head + body).encode())

    with socket.create_server(("127.0.0.1", 0)) as listener, in_background(serve):
        result = camera(f"rtsp://127.0.0.1:{listener.getsockname()[1]}/live").fetch()
    assert (result.outcome, "over UDP is not supported" in result.detail) == ("offline", True), result.detail


def test_a_silent_server_times_out(camera):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert camera(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/").fetch(seconds=0.5).outcome == "timeout"
        wait_for(lambda: "rtsp-relay" not in [thread.name for thread in threading.enumerate()], 10, "the relay's end")


@pytest.mark.parametrize(
    ("target", "outcome"),
    [
        ("rtsp://cdn.example/h264", "ok"),
        ("rtsp://box.lan/h264", "bad_address"),
        ("file:///no/such/file", "bad_address"),
    ],
)
def test_redirects_are_held_to_the_address_rule(rtsp, camera, internet, target, outcome):
    def redirect(_stop):
        with listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: {target}\r\n\r\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as listener, publishing(rtsp.url("h264")), in_background(redirect):
        listener.settimeout(30)
        internet(8554, f"rtsp://127.0.0.1:{listener.getsockname()[1]}")
        internet(554, rtsp.url(""))
        assert camera("rtsp://town.example:8554/live").fetch().outcome == outcome


def test_the_command_counts_a_frame_from_a_still_an_mjpeg_an_hls_and_an_rtsp_camera(rtsp, server):
    addresses = [*map(server.url, ("/still", "/mjpeg/plain", "/hls/ts/master.m3u8")), rtsp.url("h264")]
    with publishing(rtsp.url("h264")):
        maskwatch("run", *addresses, "--once")
    assert [row["frames"] for row in rows("rates")] == [1] * 4
