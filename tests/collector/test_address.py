from contextlib import suppress
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.address import check_headers, check_url, host_key, redact
from collector.errors import AddressError

HARMLESS = [
    "https://www.earthcam.com/usa/newyork/timessquare/?cam=tsrobo1",
    "https://www.youtube.com/watch?v=1-iS7LArMPA&t=5",
    "https://www.youtube.com/@town/live",
    "https://www.youtube.com/channel/UC6qrG3W8SMK0jior2olka3g/live",
    "https://g0.ipcamlive.com/player/player.php?alias=5e7b5d3c1a2f4",
    "http://town.example:8080/now@2x.jpg?cam=plaza&size=640x480",
    "https://town.example/webcams/market-square-looking-north-2021-view/",
    "https://town.example/webcam_marktplatz_1920x1080_live/now.jpg",
    "HTTP://[::1]:81/a",
    "rtsp://10.0.0.5:554/cam/realmonitor?channel=1&subtype=0",
    "rtsps://kamera.müller.example/live",
    " http://my_camera/now picture.jpg ",
]


@pytest.mark.parametrize("url", HARMLESS)
def test_ordinary_addresses_pass_and_are_shown_whole(url):
    check_url(url)
    assert redact(url) == url


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "empty"),
        ("town.example/a.jpg", "must begin"),
        ("file:///a.jpg", "must begin"),
        ("http:///a.jpg", "no host"),
        ("http://town.example:99999/", "port"),
        ("http://town example/", "host"),
        ("http://town..example/", "host"),
        ("http://a.example/\nb", "line break"),
        ("http://admin:pa#ss@town.example/", "%23"),
        ("http://admin:123/ss@town/", "%2F"),
        ("http://a.example/" + "a" * 9000, "longer"),
    ],
)
def test_a_bad_address_names_its_cause(url, cause):
    with pytest.raises(AddressError, match=cause):
        check_url(url)


@pytest.mark.parametrize(
    "headers", [[], {"A b": "c"}, {"A": "SECRET\r\nB: c"}, {"A": 1}, {"Content-Length": "1"}, {"A": "SECRET" * 2000}]
)
def test_bad_headers(headers):
    with pytest.raises(AddressError) as caught:
        check_headers(headers)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    "pattern",
    [
        "http://admin:{}@town.example/",
        "rtsp://admin:a/b#c@d {}@10.0.0.5/live",
        "http://me@mail.example:{}@town.example/",
        "admin:{}@town.example/now.jpg",
        "'admin:{}@town.example/now.jpg' is not an address",
        "http:/admin:{}@town.example/",
        "https://{}@town.example/",
        "failed: http://a.example/?user=x&pwd={} and more",
        "http://a.example/?cam=1&access_token={}",
        "http://a.example/?api%5Fkey={}",
        "http://a.example/?X-Amz-Signature={}",
        "http://a.example/?t={0}0{0}1{0}",
        "http://a.example/a;jsessionid={}",
        "rtsp://a.example/user=admin_password={}_channel=1",
        "http://a.example/?src=rtsp%3A%2F%2Fadmin%3A{}%40b.example",
        "http://a.example/?src=http://b.example/?key={}",
        "http://a.example/live/{0}7{0}8{0}/index.m3u8",
        "http://a.example/token/{}/index.m3u8",
        "rtsps://10.0.0.5:7441/{0}aB{0}?enableSrtp",
        "http://a.example:80/ and http://u:{}@b.example/",
    ],
)
def test_secrets_are_hidden(pattern):
    hidden = redact(pattern.format("hUnter2"))
    assert "hUnter2" not in hidden
    assert redact(hidden) == hidden


@given(st.text(st.characters(codec="ascii", categories=["L", "N", "P", "S", "Zs"])), st.booleans())
def test_any_password_is_hidden_however_it_is_typed(text, escaped):
    password = f"Q{text.replace('://', '')}Z"
    url = f"http://admin:{quote(password, safe='') if escaped else password}@town.example/now.jpg"
    assert redact(url) == "http://admin:***@town.example/now.jpg"


@given(st.sampled_from(["", "http://", "rtsp://a:"]), st.text() | st.text("ab.:/@[]%?#=&1 "))
def test_no_text_breaks_the_checks(start, text):
    with suppress(AddressError):
        check_url(start + text)
        assert host_key(start + text)
    assert isinstance(host_key(start + text) + redact(start + text), str)


def test_a_sites_many_names_are_one_host():
    assert {host_key(url) for url in ("https://youtu.be/a", "https://M.YouTube.com./b")} == {"youtube.com"}
    assert host_key("http://u:p@www.town.example:81/") == host_key("rtsp://town.example/") == "town.example"
