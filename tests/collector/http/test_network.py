"""A public camera may not lead to a private address. Names and connections are stand-ins that end on loopback."""

import pytest

from collector.errors import FetchError
from collector.http.network import AddressRule, is_public
from tests.collector.stand_in import PRIVATE, PUBLIC

PLAYLIST = "#EXTM3U\n#EXT-X-MEDIA-SEQUENCE:9\n"
WAYS = {
    "rendition": "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nhttp://{}/hls/ts/live.m3u8",
    "segment": PLAYLIST + "#EXTINF:1,\nhttp://{}/hls/ts/9.ts",
    "key": PLAYLIST + '#EXT-X-KEY:METHOD=AES-128,URI="http://{}/hls/aes/key"\n#EXTINF:1,\n/hls/aes/9.ts',
    "init": PLAYLIST + '#EXT-X-MAP:URI="http://{}/hls/fmp4/init.mp4"\n#EXTINF:1,\n/hls/fmp4/9.m4s',
    "feed": '{{"image": "http://{}/still/1.jpg"}}',
    "picture": '<img src="http://{}/still/webcam.jpg">',
    "frame": '<iframe src="http://{}/page/hls"></iframe>',
}


@pytest.fixture(autouse=True)
def web(server, internet, no_sites):
    internet(80, server.url(""))


def private_requests(server):
    return [path for path, headers in server.headers.items() if headers["Host"] == "box.lan"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("own", "target", "outcome"),
    [("town.example", "box.lan", "bad_address"), ("town.example", "cdn.example", "ok"), ("home.lan", "box.lan", "ok")],
)
def test_playlists_and_pages(server, camera, way, own, target, outcome):
    server.add("/start", lambda exchange: exchange.send(WAYS[way].format(target).encode(), "text/plain"))
    assert camera(f"http://{own}/start").fetch().outcome == outcome
    assert outcome == "ok" or not private_requests(server)


@pytest.mark.parametrize("host", ["box.lan", PRIVATE, "167772165", "0xa.0.0.5", f"[::ffff:{PRIVATE}]"])
def test_redirects_however_the_address_is_spelt(server, camera, host):
    assert camera(f"http://town.example/redirect?to=http://{host}/still").fetch().outcome == "bad_address"
    assert "/still" not in server.requests


def test_a_private_camera_gives_a_public_server_no_way_in(server, camera):
    url = "http://home.lan/redirect?to=http://town.example/redirect?to=http://box.lan/still"
    assert camera(url).fetch().outcome == "bad_address"
    assert not private_requests(server)


def test_an_embedded_rtsp_address(server, camera):
    server.add("/start", lambda exchange: exchange.send_page('<video src="rtsp://box.lan/live">'))
    assert camera("http://town.example/start").fetch().outcome == "bad_address"


def test_a_cached_address_is_held_to_the_rule(server, camera):
    server.add("/start", lambda exchange: exchange.send_page('<img src="http://cdn.example/webcam.jpg">'))
    targets = iter(["/still", "http://box.lan/still", "http://box.lan/still"])
    server.add("/webcam.jpg", lambda exchange: exchange.refuse(302, {"Location": next(targets)}))
    assert camera("http://town.example/start").outcomes(2) == ["ok", "bad_address"]
    assert not private_requests(server)


def test_a_name_cannot_turn_private_within_an_attempt():
    rule = AddressRule("town.example")
    assert rule.allow("town.example", [PRIVATE, PUBLIC]) == [PUBLIC]
    with pytest.raises(FetchError):
        rule.allow("town.example", [PRIVATE])


def test_link_local_addresses_are_for_the_cameras_own_host_only():
    rule = AddressRule("home.lan")
    assert rule.allow("home.lan", ["169.254.7.7"])
    with pytest.raises(FetchError):
        rule.allow("box.lan", ["169.254.7.8"])


def test_what_is_not_public():
    four = ["127.0.0.1", "0.0.0.0", "192.168.1.1", "100.64.0.1", "224.0.0.1"]
    six = ["::1", "::", "fd00::1", "fe80::1", "fec0::1", "64:ff9b::a00:5", "2002:a00:5::"]
    assert not list(filter(is_public, four + six))
