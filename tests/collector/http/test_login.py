"""Digest logins, against the worked examples of RFC 7616 and against cameras that are stricter than most clients."""

import re

import pytest

from collector.errors import FetchError
from collector.http import login
from maskwatch.simulation.picture_routes import digest, still
from tests.collector.http.test_client import with_login

NONCE = "7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"


def answer(offers, user="Mufasa"):
    return login.authorization(offers, "/dir/index.html", user, "Circle%20of%20Life")


@pytest.mark.parametrize(
    ("algorithm", "response"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_the_examples_of_the_standard(monkeypatch, algorithm, response):
    monkeypatch.setattr(login.secrets, "token_hex", lambda _: "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
    sent = answer(f'Digest realm="http-auth@example.org", qop="auth, auth-int", algorithm={algorithm}, nonce="{NONCE}"')
    assert f'algorithm={algorithm}, response="{response}", qop=auth, nc=00000001, cnonce="f2/' in sent


@pytest.mark.parametrize(
    ("offers", "sent"),
    [
        ('Digest realm="a",qop="auth",nonce="n", opaque="", stale="false"', 'opaque=""'),
        ('Basic realm="a, Digest b", DIGEST Realm="x, \\"y\\"" NONCE=n', 'realm="x, \\"y\\"", nonce="n"'),
        ('Digest nonce="1", algorithm=SHA-3, Digest nonce="2", algorithm="md5"', 'nonce="2"'),
        ('Digest realm="a", nonce="n", qop="auth-int"', "qop=auth-int"),
        ('Digest realm="a", nonce="n", algorithm=SHA-512-256-sess, qop=auth', "algorithm=SHA-512-256-sess"),
        ('Negotiate, Basic realm="a"', "Basic "),
    ],
)
def test_challenges_as_cameras_write_them(offers, sent):
    assert sent in answer(offers)


def test_the_password_is_not_sent_as_basic_to_a_camera_that_wants_an_unknown_digest():
    with pytest.raises(FetchError, match="not supported"):
        answer('Digest realm="a", nonce="n", algorithm=SHA-3')


def test_a_camera_that_wants_bare_tokens_and_the_answer_on_the_same_connection(server, camera):
    challenged = []

    def strict(exchange):
        sent = exchange.header("Authorization")
        if sent and (re.search(r'(qop|nc|algorithm)="', sent) or exchange.handler not in challenged):
            exchange.refuse(400)
        else:
            challenged.append(exchange.handler)
            digest(exchange)

    assert camera(with_login(server.add("/strict", strict)) + "?a=%7e|b").fetch().outcome == "ok"


@pytest.mark.parametrize(("stale", "outcome", "requests"), [("TRUE", "ok", 3), ("false", "denied", 2)])
def test_only_an_expired_nonce_earns_a_second_login(server, camera, stale, outcome, requests):
    def route(exchange):
        if 'nonce="1"' in exchange.header("Authorization"):
            still(exchange)
        else:
            exchange.refuse(401, {"WWW-Authenticate": f'Digest realm="a", nonce="{exchange.turn}", stale={stale}'})

    assert camera(with_login(server.add("/expiring", route))).fetch().outcome == outcome
    assert len(server.requests["/expiring"]) == requests
