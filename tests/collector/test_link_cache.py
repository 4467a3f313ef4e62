"""Resolved addresses are used until they expire, and resolved again once when they go bad."""

import pytest

from maskwatch.simulation.picture_routes import still
from maskwatch.simulation.pictures import encode, view

NOW = 1_800_000_000


@pytest.fixture
def town(server, camera):
    """A page whose picture needs a token. Set `answer` for what an old token gets once `token` has changed."""

    def page(exchange):
        exchange.send_page(f'<img src="/webcam.jpg?token={subject.token}&expires={subject.expires}">')

    def picture(exchange):
        (still if exchange.query["token"] == subject.token else subject.answer)(exchange)

    server.add("/webcam.jpg", picture)
    subject = camera(server.add("/town", page), now=NOW)
    subject.token, subject.expires = "first", NOW + 20_000
    assert subject.fetch().outcome == "ok"
    return subject


def test_the_page_is_read_again_only_shortly_before_expiry(server, town):
    assert (town.fetch(now=NOW + 19_000).outcome, len(server.requests["/town"])) == ("ok", 1)
    assert (town.fetch(now=NOW + 19_950).outcome, len(server.requests["/town"])) == ("ok", 2)


@pytest.mark.parametrize(
    "answer",
    [
        lambda exchange: exchange.refuse(403),
        lambda exchange: exchange.refuse(404),
        lambda exchange: exchange.send_page("Expired"),
        lambda exchange: exchange.send(encode(view(0))),
    ],
    ids=["403", "404", "error page", "the old picture"],
)
def test_an_address_gone_bad_costs_no_frame(server, town, answer):
    town.token, town.answer = "second", answer
    assert town.outcomes(2) == ["ok", "ok"]
    assert len(server.requests["/town"]) == 2


def test_it_is_resolved_again_only_once(server, town):
    server.add("/webcam.jpg", lambda exchange: exchange.refuse(403))
    result = town.fetch()
    assert (result.outcome, len(server.requests["/town"])) == ("denied", 2)
    assert "first" not in repr(result)


def test_a_stalling_address_is_dropped(town):
    town.token, town.answer = "second", lambda exchange: exchange.stall()
    assert [town.fetch(seconds=0.3).outcome, town.fetch().outcome] == ["timeout", "ok"]


def test_being_blocked_causes_no_further_request(server, town):
    town.token, town.answer = "second", lambda exchange: exchange.refuse(429)
    assert town.outcomes(2) == ["blocked", "blocked"]
    assert len(server.requests["/town"]) == 1


def test_another_camera_on_the_page_never_stands_in(server, camera):
    page = '<video src="/dead/north.m3u8"></video><video src="/hls/ts/live.m3u8"></video>'
    assert camera(server.add("/two", lambda exchange: exchange.send_page(page))).fetch().outcome == "offline"


def test_the_newest_segment_of_the_best_rendition_is_all_that_is_fetched(server, camera):
    camera("/hls/ts/master.m3u8").fetch()
    assert list(server.requests) == ["/hls/ts/master.m3u8", "/hls/ts/live.m3u8", "/hls/ts/102.ts"]


@pytest.mark.parametrize(
    "url", ["http://www.ipcamlive.com/harbour", "http://g0.ipcamlive.com/player/player.php?alias=harbour"]
)
def test_ipcamlive_follows_the_alias_when_the_stream_rotates(server, camera, internet, url):
    internet(80, server.url(""))
    subject = camera(url)
    assert subject.outcomes(2) == ["ok", "ok"]
    server.add("/streams/harbour0/snapshot.jpg", lambda exchange: exchange.refuse(404))
    subject.fetch()
    assert len(server.requests["/streams/harbour1/snapshot.jpg"]) == 1
