"""The real yt-dlp and streamlink, in their own process, against local stand-ins for the sites."""

import json
import socket
import subprocess
import sys
import threading
import time
from urllib.parse import urlsplit

import psutil
import pytest

from collector.deadline import Deadline
from collector.http.network import Network
from collector.resolvers import process
from collector.resolvers.gateway import Gateway
from tests.servers import wait_for

VIDEO = "https://www.youtube.com/watch?v=aaaaaaaaaaa"
EARTHCAM = "http://www.earthcam.com/earthcam/?cam="


@pytest.fixture(autouse=True)
def web(server, tls_server, internet):
    internet(80, server.url(""))
    internet(443, tls_server.url(""))


MANIFEST = """#EXTM3U
#EXT-X-STREAM-INF:BANDWIDTH=2000,CODECS="mp4a.40.5,avc1.42c00b",RESOLUTION=320x180
http://cdn.example/hls/small/live.m3u8?/itag/91/
#EXT-X-STREAM-INF:BANDWIDTH=8000,CODECS="mp4a.40.2,avc1.4d401e",RESOLUTION=640x360
http://cdn.example/hls/ts/live.m3u8?/itag/93/
"""


def youtube(server, status="OK", reason="", live=True, manifest="https://town.example/manifest"):
    details = {"videoId": "aaaaaaaaaaa", "title": "Square", "isLive": live, "isLiveContent": True}
    player = {"playabilityStatus": {"status": status, "reason": reason}, "videoDetails": details}
    if status == "OK":
        player["streamingData"] = {"hlsManifestUrl": manifest}
    server.add("/manifest", lambda exchange: exchange.send(MANIFEST.encode(), "application/x-mpegURL"))
    server.add("/watch", lambda exchange: exchange.send_page(""))
    server.add("/youtubei/v1/next", lambda exchange: exchange.send(b"{}", "application/json"))
    server.add("/youtubei/v1/player", lambda exchange: exchange.send(json.dumps(player).encode(), "application/json"))


def test_youtube_is_asked_once_for_many_frames(tls_server, camera):
    youtube(tls_server)
    subject = camera(VIDEO)
    result = subject.fetch()
    assert (result.outcome, result.source, result.detail) == ("ok", "youtube", "640x360")
    assert subject.outcomes(2) == ["ok", "ok"]
    assert len(tls_server.requests["/watch"]) == 1
    assert tls_server.headers["/watch"]["User-Agent"].startswith("maskwatch/")


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({"live": False}, "recording"),
        ({"status": "LOGIN_REQUIRED", "reason": "Sign in to confirm you\u2019re not a bot"}, "blocked"),
        ({"status": "UNPLAYABLE", "reason": "This live stream recording is not available."}, "offline"),
        ({"manifest": None}, "resolver_broken"),
    ],
)
def test_youtube_faults(tls_server, camera, answer, outcome):
    youtube(tls_server, **answer)
    result = camera(VIDEO).fetch()
    assert result.outcome == outcome, result.detail


def test_a_privacy_mode_embed_with_a_playlist(server, tls_server, camera):
    youtube(tls_server)
    embed = '<iframe src="https://www.youtube-nocookie.com/embed/aaaaaaaaaaa?list=PLaaaaaaaaaaaaaaaa"></iframe>'
    result = camera(server.add("/town", lambda exchange: exchange.send_page(embed))).fetch()
    assert (result.outcome, result.detail) == ("ok", "640x360")


def test_youtube_rate_limit(tls_server, camera):
    for path in ("/watch", "/youtubei/v1/player", "/youtubei/v1/next"):
        tls_server.add(path, lambda exchange: exchange.refuse(429))
    result = camera(VIDEO).fetch()
    assert result.outcome == "blocked", result.detail


@pytest.mark.parametrize("url", [VIDEO, "https://www.earthcam.com/earthcam/"])
def test_an_unreachable_site_is_offline_not_broken(camera, internet, url):
    internet(443, "http://127.0.0.1:1")
    result = camera(url).fetch()
    assert result.outcome == "offline", result.detail


def test_earthcam_embedded_in_a_page(server, tls_server, camera):
    url = server.add("/town", lambda exchange: exchange.send_page(f'<iframe src="{EARTHCAM}plaza"></iframe>'))
    assert camera(url).outcomes(2) == ["ok", "ok"]
    assert len(server.requests["/earthcam/"]) == 1
    assert {sent["Referer"] for path, sent in tls_server.headers.items() if path.endswith(".ts")} == {
        f"{EARTHCAM}plaza"
    }


@pytest.mark.parametrize(
    ("url", "outcome"),
    [
        (f"{EARTHCAM}off", "offline"),
        ("http://www.earthcam.com/page/no-camera", "resolver_broken"),
        ("http://www.earthcam.com/bot-check", "blocked"),
    ],
)
def test_earthcam_faults(camera, url, outcome):
    result = camera(url).fetch()
    assert (result.outcome, result.source) == (outcome, "earthcam"), result.detail


def test_another_site_that_streamlink_knows(server, camera):
    server.add("/live/square", lambda exchange: exchange.send_page('src: "https://town.example/hls/ts/master.m3u8"'))
    result = camera("http://ssh101.com/live/square").fetch()
    assert (result.outcome, result.source) == ("ok", "site"), result.detail


def test_yt_dlp_finds_a_player_in_an_unknown_page(camera):
    assert camera("/page/player").fetch().outcome == "ok"


def test_an_unknown_site_is_asked_about_once(camera, monkeypatch):
    subject = camera("http://town.example/page/no-camera")
    assert subject.fetch().outcome == "no_picture"
    monkeypatch.setattr(process, "COMMAND", None)
    assert subject.fetch().outcome == "no_picture"


def test_streamlink_may_not_follow_a_site_to_a_private_address(server, camera):
    assert camera("http://www.earthcam.com/redirect?to=http://box.lan/earthcam/").fetch().outcome == "bad_address"
    assert "/earthcam/" not in server.requests


def test_yt_dlp_may_not_follow_a_site_to_a_private_address(server, tls_server, camera):
    youtube(tls_server, manifest="http://box.lan/hls/ts/master.m3u8")
    assert camera(VIDEO).fetch().outcome == "bad_address"
    assert not server.requests


def test_a_plugin_that_ignores_the_proxy_setting_cannot_connect(server):
    code = "from collector.resolvers.child import allow_only; allow_only('socks5h://127.0.0.1:1');"
    code += f"import urllib.request; urllib.request.urlopen({server.url('/still')!r})"
    assert (
        "only through its gateway"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
    assert not server.requests


def test_the_gateway_serves_only_its_own_resolver_and_leaves_no_thread():
    deadline = Deadline(60)
    with (
        Gateway(Network("town.example", deadline), deadline) as gateway,
        socket.create_connection(("127.0.0.1", urlsplit(gateway.url).port)) as stranger,
    ):
        stranger.sendall(b"\x05\x01\x02")
        assert stranger.recv(2) == b"\x05\x02"
        stranger.sendall(b"\x01\x08resolver\x05guess")
        assert stranger.recv(2) == b""
    wait_for(lambda: "resolver-gateway" not in [thread.name for thread in threading.enumerate()], 10, "its threads")


def test_a_resolver_is_killed_at_the_deadline(camera, monkeypatch):
    marker = f"sleeper {time.time()}"
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", "import time; time.sleep(100)", marker])
    assert camera(VIDEO).fetch(seconds=0.5).outcome == "timeout"
    wait_for(
        lambda: all(marker not in (p.info["cmdline"] or []) for p in psutil.process_iter(["cmdline"])), 10, "the end"
    )


def test_a_resolver_that_crashes_is_broken_and_saw_no_secret(camera, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    code = "import os; raise SystemExit(4 if 'AWS_SECRET_ACCESS_KEY' in os.environ else 3)"
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", code])
    result = camera(VIDEO).fetch()
    assert (result.outcome, result.detail[-8:]) == ("resolver_broken", "status 3")
