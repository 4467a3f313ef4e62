"""Which of the things in a web page is taken for its camera."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.sources.embeds import find_embeds
from collector.sources.site import youtube_page

RELOAD = "<script>setInterval(() => {{ document.getElementById('{}').src = {} }}, 900)</script>"


@pytest.mark.parametrize(
    ("html", "links"),
    [
        ("", []),
        ('<img src="mayor.jpg"><img src="webcam-logo.png"><img src="campus.jpg">', []),
        ('<img src="a.jpg"><img src="/pics/webcam1.jpg"><img src="webcam2.jpg">', ["/pics/webcam1.jpg"]),
        ('<base href="/x/"><img src="a.jpg" alt="Live view">', ["/x/a.jpg"]),
        ('<meta http-equiv="Refresh" content="30"><img src="a.jpg">', ["/a.jpg"]),
        ('<img src="webcam-hero.jpg"><img id="v" src="b">' + RELOAD.format("v", "'b?' + Date.now()"), ["/b"]),
        ('<img id="v">' + RELOAD.format("v", "'b.jpg?t=' + n++"), ["/b.jpg?t="]),
        ('<img id="slide" src="1.jpg">' + RELOAD.format("slide", "['1.jpg', '2.jpg'][n]"), []),
        ('<div data-setup=\'{"src": "a.m3u8?b=1&amp;c=2"}\'></div>', ["/a.m3u8?b=1&c=2"]),
        ('<!-- <video src="old.m3u8"> --><video src="file:///a.m3u8">', []),
        ('<img src="webcam.jpg"><iframe src="//www.youtube.com/embed/a">', ["http://www.youtube.com/embed/a"]),
        ('<a href="//www.youtube.com/embed/a">A film</a>', []),
    ],
)
def test_what_a_page_embeds(html, links):
    embeds = find_embeds(html.encode(), "http://town.example/page")
    found = embeds.cameras or filter(None, [embeds.likely_picture])
    assert [url.removeprefix("http://town.example") for url in found] == links


ATOMS = ['<img src="', "<iframe src=", '<base href="', "<script>", '"', ">", "//[", "cam.jpg", "a.m3u8", "\0", " id=("]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(ATOMS).map(str.encode) | st.binary(max_size=5)).map(b"".join))
def test_any_page_gives_only_addresses_that_we_open(html):
    embeds = find_embeds(html, "http://town.example/")
    assert all(url.startswith("http") for url in embeds.cameras + embeds.frames)


PHOTO = '<img src="/still/our-webcam.jpg">'
FRAMES = {
    "/v/stream": '<video src="/hls/ts/live.m3u8"></video>',
    "/v/off": '<video src="/dead/live.m3u8"></video>',
    "/v/scripted": "<video></video><script src='/app.js'></script>",
    "/v/opaque": "<div id='app'></div>",
    "/v/picture": '<img src="/png/current.png">',
}


@pytest.mark.parametrize(
    ("beside", "outcome", "taken"),
    [
        ('<iframe src="/v/stream"></iframe>', "ok", "/hls/ts/live.m3u8"),
        ('<iframe src="/v/picture" allowfullscreen></iframe>', "ok", "/png/current.png"),
        ('<iframe src="/v/off"></iframe>', "offline", None),
        ('<iframe src="/v/scripted"></iframe>', "no_picture", None),
        ('<iframe src="/v/opaque" allow="autoplay"></iframe>', "no_picture", None),
        ('<iframe src="/dead/player"></iframe>', "offline", None),
        ('<meta http-equiv="refresh" content="60"><iframe src="/v/stream"></iframe>', "ok", "/hls/ts/live.m3u8"),
        ("<video></video>", "no_picture", None),
        # An advert, a weather widget and a promotional film are no players.
        ('<iframe src="/v/opaque"></iframe><iframe src="/dead/advert"></iframe>', "ok", "/still/our-webcam.jpg"),
        ('<iframe src="/v/picture"></iframe>', "ok", "/still/our-webcam.jpg"),
        ('<video src="/our-town.mp4"></video>', "ok", "/still/our-webcam.jpg"),
    ],
)
def test_a_photo_is_never_sampled_in_place_of_a_player(server, camera, no_sites, beside, outcome, taken):
    for path, html in (FRAMES | {"/town": PHOTO + beside}).items():
        server.add(path, lambda exchange, html=html: exchange.send_page(html))
    result = camera("/town").fetch()
    assert result.outcome == outcome, result.detail
    assert {"/hls/ts/live.m3u8", "/png/current.png", "/still/our-webcam.jpg"} & set(server.requests) == {taken} - {None}


@pytest.mark.parametrize(
    ("url", "page"),
    [
        ("https://www.youtube-nocookie.com/embed/aaaaaaaaa-_?autoplay=1", "watch?v=aaaaaaaaa-_"),
        ("https://www.youtube.com/embed/aaaaaaaaaaa?list=PL1", "watch?v=aaaaaaaaaaa"),
        ("https://m.youtube.com/watch?list=PL1&v=aaaaaaaaaaa", "watch?v=aaaaaaaaaaa"),
        ("https://youtu.be/aaaaaaaaaaa?list=PL1", "watch?v=aaaaaaaaaaa"),
        ("https://www.youtube-nocookie.com/embed/live_stream?channel=UC1", "channel/UC1/live"),
        ("https://www.youtube-nocookie.com/embed/videoseries?list=PL1", "playlist?list=PL1"),
        ("https://www.youtube.com/elevenchars", "elevenchars"),
        ("https://www.youtube.com/@town/live", "@town/live"),
    ],
)
def test_every_form_of_a_youtube_address_leads_to_its_ordinary_page(url, page):
    assert youtube_page(url) == f"https://www.youtube.com/{page}"
