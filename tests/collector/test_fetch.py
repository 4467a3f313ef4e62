"""The contract that every source keeps, and the right outcome of every fault."""

import io
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from PIL import Image

from collector.fetch import fetch
from collector.http import body
from collector.outcome import Outcome
from maskwatch.simulation.pictures import SMALL, encode, street, view
from tests.servers import free_port, wait_for

HLS_STYLES = [
    "ts",
    "fmp4",
    "h265",
    "fmp4+h265",
    "aes",
    "aes+fmp4",
    "ranges",
    "ranges+fmp4",
    "ranges+no-ranges+aes",
    "late",
    "asleep",
]
SOURCES = {
    "still": ["/still", "/png", "/webp", "/redirect", "/quiet", "/asleep"],
    "mjpeg": [f"/mjpeg/{s}" for s in ("plain", "no-length", "odd-boundary", "thumbnail", "mid-picture", "grey-first")],
    "hls": [
        "/hls/ts/master.m3u8",
        "/hls/asleep/master.m3u8",
        "/hls/quiet/live.m3u8",
        *(f"/hls/{style}/live.m3u8" for style in HLS_STYLES),
    ],
    "stream": ["/video/mpegts", "/video/flv", "/video/mp4"],
    "page": [f"/page/{kind}" for kind in ("picture", "mjpeg", "hls", "script", "frame", "ipcamlive")],
    "feed": ["/feed/one", "/feed/many#camera_id=1002"],
    "ipcamlive": ["/player/player.php?alias=harbour"],
}


@pytest.mark.parametrize(("source", "path"), [(source, path) for source, paths in SOURCES.items() for path in paths])
def test_every_source_gives_a_new_true_picture_each_time(camera, source, path):
    subject = camera(path)
    results = [subject.fetch(), subject.fetch()]
    for result in results:
        assert (result.outcome, result.source) == ("ok", source), result.detail
        image = Image.open(io.BytesIO(result.picture.data))
        assert image.size == (result.picture.width, result.picture.height) == SMALL
        assert Image.registered_extensions()[f".{result.picture.extension}"] == image.format
        assert np.median(np.abs(np.asarray(image, int) - np.asarray(street(0)))) <= 4
        assert len(json.dumps(result.memory)) < 3000
    assert results[0].picture.data != results[1].picture.data


@pytest.mark.parametrize(
    ("path", "outcomes"),
    [
        ("/night", "ok ok"),
        ("/greyscale", "ok ok"),
        ("/expiring", "ok ok ok ok ok"),
        ("/dead", "offline"),
        ("/no-such-route", "offline"),
        ("/hang-up", "offline"),
        ("/forbidden", "denied"),
        ("/basic", "denied"),
        ("/rate-limit", "blocked"),
        ("/bot-check", "blocked"),
        ("/bot-check?status=503", "blocked"),
        ("/bot-check/now.jpg?status=200", "blocked"),
        ("/error-page", "no_picture"),
        ("/error-page/now.jpg", "no_picture"),
        ("/empty", "no_picture"),
        ("/feed/many", "no_picture"),
        ("/feed/many#camera_id=9", "offline"),
        ("/page/no-camera", "no_picture"),
        ("/page/loop", "no_picture"),
        ("/frozen", "ok stale stale"),
        ("/frozen-clock", "ok stale stale"),
        ("/conditional", "ok stale ok stale"),
        ("/hls/stuck/live.m3u8", "ok stale stale"),
        ("/hls/frozen/live.m3u8", "ok stale stale stale"),
        ("/hls/ended/live.m3u8", "recording"),
        ("/video/file", "recording"),
        ("/card", "unusable unusable"),
        ("/grey", "unusable"),
        ("/smeared", "unusable"),
        ("/truncated", "corrupt"),
        ("/truncated/closed", "corrupt"),
        ("/truncated/connection", "corrupt"),
        *((f"/hls/cut+{style}/live.m3u8", "corrupt") for style in ("ts", "fmp4", "h265", "h265+fmp4")),
        ("/player/player.php?alias=off", "offline"),
        ("/player/player.php?alias=changed", "resolver_broken"),
        ("/redirect-loop", "bad_address"),
        ("/redirect?to=file:///no/such/file", "bad_address"),
        ("/redirect?to=ftp://town.example/a.jpg", "bad_address"),
        ("/redirect?to=http://[", "bad_address"),
        ("/endless", "too_large"),
        ("/endless-mjpeg", "too_large"),
        ("/gzip-bomb", "too_large"),
        ("/pixel-bomb", "too_large"),
        ("http://camera.invalid/now.jpg", "offline"),
        ("camera.example/now.jpg", "bad_address"),
    ],
)
def test_every_fault_has_its_outcome(camera, path, outcomes):
    assert camera(path).outcomes(len(outcomes.split())) == outcomes.split()


def test_a_closed_port_is_offline(camera):
    result = camera(f"http://127.0.0.1:{free_port()}/").fetch()
    assert (result.outcome, result.detail.split(": ")[1]) == ("offline", "connection refused")


@pytest.mark.parametrize(("path", "name"), [("/dash/live.mpd", "DASH"), ("/page/dash", "DASH"), ("/camera/gif", "GIF")])
def test_what_is_not_supported_is_named(server, camera, path, name):
    server.show("gif", [encode(view(0), "GIF")])
    result = camera(path).fetch()
    assert result.outcome == "no_picture"
    assert name in result.detail


def test_the_wrong_scheme_is_named(server, camera):
    assert "try http://" in camera(server.url("/still").replace("http", "https")).fetch().detail


def test_every_outcome_has_a_phrase():
    assert len({outcome.phrase for outcome in Outcome}) == len(Outcome)


def test_a_jpeg_keeps_its_bytes(server):
    data = encode(view(0), comment="as sent") + b"trailing"
    assert fetch(server.show("a", [data])).picture.data == data


def attempts_running():
    return [thread for thread in threading.enumerate() if thread.name == "fetch-attempt"]


@pytest.mark.parametrize("secure", [False, True])
def test_the_deadline_ends_stalls_and_drips_and_leaves_nothing_behind(server, tls_server, secure):
    urls = [(tls_server if secure else server).url(path) for path in ("/stall", "/drip-headers", "/drip-body")] * 10
    before = psutil.Process().num_fds()
    with ThreadPoolExecutor(len(urls)) as pool:
        assert {result.outcome for result in pool.map(lambda url: fetch(url, seconds=0.7), urls)} == {"timeout"}
    wait_for(lambda: not attempts_running() and psutil.Process().num_fds() <= before, 10, "threads and sockets to go")


def test_the_deadline_covers_the_name_look_up(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait(60) and [])
    assert fetch("http://slow.example/", seconds=0.2).outcome == "timeout"
    assert attempts_running()
    released.set()


def test_a_hundred_cameras_at_once(server):
    with ThreadPoolExecutor(100) as pool:
        results = list(pool.map(lambda n: fetch(server.numbered(n), seconds=60), range(100)))
    assert {result.outcome for result in results} == {"ok"}
    assert len({result.picture.data for result in results}) == 100


def test_waiting_for_memory_is_not_the_cameras_fault(server, monkeypatch):
    monkeypatch.setattr(body, "_TIERS", [(1000, threading.Semaphore(0))])
    assert fetch(server.show("a", [encode(view(0))]), seconds=1.5).outcome == "busy"


@pytest.mark.parametrize("memory", [None, [], {"version": 0, "last": 1}, {"version": 1, "last": 1, "resolved": 7}])
def test_a_spoilt_memory_costs_no_frame(camera, memory):
    subject = camera("/still")
    subject.memory = memory
    assert subject.fetch().outcome == "ok"


def test_a_still_loads_no_heavy_library(server):
    code = "import sys; from collector.fetch import fetch; print(fetch(sys.argv[1]).outcome, *sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code, server.url("/still")], text=True).split()
    assert words[0] == "ok"
    assert not {"av", "cryptography", "cv2", "lxml", "streamlink", "yt_dlp"} & set(words)
