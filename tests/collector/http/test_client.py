"""Logins, headers, cookies, TLS and politeness."""

from email.utils import formatdate
from urllib.parse import quote

import pytest

from maskwatch.simulation.picture_routes import PASSWORD, USER, still
from maskwatch.simulation.pictures import encode, view

NOW = 1_800_000_000


def with_login(url, password=PASSWORD):
    return url.replace("://", f"://{USER}:{quote(password, safe='')}@", 1)


@pytest.mark.parametrize(
    "path", ["/basic", "/digest?a=1", "/digest?algorithm=SHA-256", "/digest?also=basic", "/redirect?to=/digest"]
)
def test_the_login_follows_the_challenge(server, camera, path):
    assert camera(with_login(server.url(path))).fetch().outcome == "ok"
    refused = camera(with_login(server.url(path), "wr0ng-word")).fetch()
    assert refused.outcome == "denied"
    assert "wr0ng-word" not in repr(refused) + str(refused.memory)


def test_secrets_stay_with_the_cameras_own_server(server, camera, internet):
    internet(80, server.url(""))
    headers = {"X-Api-Key": "k", "Cookie": "a=b", "Referer": "http://town.example/"}
    url = with_login("http://town.example/redirect?to=http://other.example/basic")
    assert camera(url, headers=headers).fetch().outcome == "denied"
    own, other = server.headers["/redirect"], server.headers["/basic"]
    assert {name: own[name] for name in headers} == headers
    assert [other[name] for name in (*headers, "Authorization")] == [None, None, "http://town.example/", None]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        *(
            (same, same)
            for same in ("?b=2&a=%2F&COUNTER", "?a=%7e%2f%41", "?a[0]={b|c}^", "?pwd=50%&b", "?", "?a/../b")
        ),
        ("?a=b ü#fragment", "?a=b%20%C3%BC"),
    ],
)
def test_the_address_is_sent_as_typed(server, camera, typed, sent):
    seen = []
    server.add("/a/..//now.jpg", lambda exchange: (seen.append(exchange.handler.path), still(exchange)))
    assert camera(f"/a/..//now.jpg{typed}").fetch().outcome == "ok"
    assert seen == [f"/a/..//now.jpg{sent}"]


def test_a_server_that_refuses_raw_brackets_gets_them_escaped(server, camera):
    url = server.add(
        "/strict", lambda exchange: exchange.refuse(400) if "[" in exchange.handler.path else still(exchange)
    )
    assert camera(f"{url}?a[0]=1").fetch().outcome == "ok"


@pytest.mark.parametrize("start", [b"", b"\r\n", b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"])
def test_headers_after_a_malformed_one_are_read(server, camera, start):
    head = b"HTTP/1.1 302 Found\r\nTue, 12 Jun 2012 01:56:34 GMT\r\nLocation:/still\r\n\r\n"
    assert camera(server.add("/cheap", lambda exchange: exchange.write([start + head]))).fetch().outcome == "ok"


def test_a_whole_picture_that_is_shorter_than_announced_is_kept(server, camera):
    data = encode(view(0))
    length = {"Content-Length": str(len(data) + 48)}
    url = server.add("/short", lambda exchange: exchange.stream([data], "image/jpeg", headers=length))
    assert camera(url).fetch().picture.data == data


def test_a_kept_connection_that_the_server_has_closed_costs_nothing(server, camera):
    def page(exchange):
        exchange.send_page('<img src="/still/webcam.jpg">')
        exchange.handler.close_connection = True

    assert camera(server.add("/town", page)).fetch().outcome == "ok"


def test_the_request_is_honest(server, camera):
    server.add("/now.jpg", still)
    assert camera("/now.jpg").fetch().outcome == "ok"
    assert server.headers["/now.jpg"]["User-Agent"].startswith("maskwatch/")
    assert server.headers["/now.jpg"]["Cache-Control"] == "no-cache"


def test_a_cookie_set_on_the_way_is_sent(server, camera):
    server.add("/door", lambda exchange: exchange.refuse(302, {"Location": "/still", "Set-Cookie": "visit=1"}))
    camera("/door").fetch()
    assert server.headers["/still"]["Cookie"] == "visit=1"


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("120", 120), (formatdate(NOW + 90, usegmt=True), 90), (formatdate(NOW - 5), 0), ("9" * 400, 86400), ("x", None)],
)
def test_retry_after_is_passed_on(camera, header, seconds):
    result = camera(f"/rate-limit?after={quote(header)}", now=NOW).fetch()
    assert (result.outcome, result.retry_after) == ("blocked", seconds)


def test_a_camera_that_always_says_not_modified_is_found_out(server, camera):
    def route(exchange):
        if exchange.header("If-None-Match"):
            exchange.refuse(304)
        else:
            exchange.send(encode(view(exchange.turn)), headers={"ETag": '"always"'})

    subject = camera(server.add("/liar", route))
    outcomes = [subject.fetch(now=NOW + 450 * turn).outcome for turn in range(8)]
    assert outcomes == ["ok", "stale", "stale", "stale", "ok", "ok", "ok", "ok"]


@pytest.mark.parametrize(("age", "asks"), [(0, False), (60, True)])
def test_a_date_is_used_only_if_it_tells_pictures_apart(server, camera, age, asks):
    dates = {"Date": formatdate(NOW, usegmt=True), "Last-Modified": formatdate(NOW - age, usegmt=True)}
    camera(server.add("/dated", lambda exchange: exchange.send(encode(view(0)), headers=dates))).outcomes(2)
    assert ("If-Modified-Since" in server.headers["/dated"]) == asks


@pytest.mark.parametrize("before", [b"Content-Type: image/jpeg\r\n\r\n", b"a broken header\r\n\r\n"])
def test_a_sloppy_camera_that_never_hangs_up_works_and_no_token_is_logged(server, camera, caplog, before):
    def route(exchange):
        exchange.write([b"HTTP/1.0 200 OK\r\n" + before + encode(view(0))])
        exchange.stall()

    with caplog.at_level("DEBUG"):
        result = camera(server.add("/sloppy", route) + "?token=hunter22").fetch()
    assert result.picture.data == encode(view(0))
    assert "hunter22" not in caplog.text


def test_secrets_that_a_server_quotes_are_hidden(server, camera):
    server.add("/echo", lambda exchange: exchange.send_page("<title>No hunter22, no\x1b opensesame</title>"))
    result = camera("/echo?token=hunter22", headers={"X-Key": "opensesame"}).fetch()
    assert '"No ***, no ***"' in result.detail
