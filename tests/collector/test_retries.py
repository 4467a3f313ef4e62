"""Asking again within one attempt: for an empty answer, and for an address with time fields."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector import limits
from collector.address import check_url
from collector.errors import AddressError
from collector.time_fields import expand
from maskwatch.simulation.picture_routes import still


def epoch(text):
    return datetime.fromisoformat(text).timestamp()


NOON = epoch("2027-01-04T12:07:30Z")


@pytest.mark.parametrize(
    "first",
    [
        lambda exchange: exchange.send(b"\r\n"),
        lambda exchange: exchange.refuse(204),
        lambda exchange: exchange.write([]),
        lambda exchange: exchange.stream([], "multipart/x-mixed-replace"),
        lambda exchange: exchange.refuse(503, {"Retry-After": "0"}),
        lambda exchange: exchange.send(b"#EXTM3U\n"),
    ],
    ids=["blank", "204", "hang-up", "empty stream", "503", "no segment"],
)
def test_a_camera_that_wakes_at_the_first_request(server, camera, first):
    assert camera(server.add("/now", lambda exchange: (still if exchange.turn else first)(exchange))).fetch().picture


@pytest.mark.parametrize(("path", "requests"), [("/empty", 6), ("/dead", 1), ("/rate-limit", 1), ("/error-page", 1)])
def test_only_empty_answers_are_asked_for_again_and_only_a_few_times(server, camera, no_sites, path, requests):
    camera(path).fetch()
    assert len(server.requests[path]) == requests


def test_a_pause_never_runs_into_the_deadline(server, camera, monkeypatch):
    monkeypatch.setattr(limits, "RETRY_PAUSES", [0, 600])
    assert camera("/empty").fetch().detail == "the server's answer is empty"
    assert len(server.requests["/empty"]) == 2


@pytest.mark.parametrize(
    ("path", "zone", "paths"),
    [
        ("{%Y/%m/%d}/now.jpg", "Pacific/Auckland", "2027/01/05/now.jpg"),
        ("{%y%j}-{%-d.%-m}", "UTC", "27004-4.1"),
        ("{%H}", "Asia/Kolkata", "17"),
        ("{%H}", "UTC", "12 11"),
        ("{%H|utc}", "Asia/Tokyo", "12 11"),
        ("{%H%M}", "UTC", "1207 1206 1205 1204 1203 1202"),
        ("{%H}/{%M|every=15m}", "Asia/Kathmandu", "17/45 17/30 17/15"),
        ("{%H%M%S|every=30m|delay=10m}", "UTC", "113000 110000"),
        ("{%s|every=1d}", "UTC", "1799020800"),
        ("?q={%22a%22:1}&b={%d0%b0}&c={Y}&d=%Y", "UTC", "?q={%22a%22:1}&b={%d0%b0}&c={Y}&d=%Y"),
    ],
)
def test_time_fields(path, zone, paths):
    start = "http://user:{%d}@town.example/"
    assert expand(start + path, NOON, zone) == [start + expanded for expanded in paths.split()]


@pytest.mark.parametrize(
    ("now", "times"), [("2027-03-28T01:05Z", ["0300", "0145", "0130"]), ("2027-10-31T01:05Z", ["0200", "0245", "0230"])]
)
def test_periods_across_a_change_of_the_clocks(now, times):
    assert [url[-4:] for url in expand("http://a/{%H%M|every=15m}", epoch(now), "Europe/Berlin")] == times


@given(st.integers(1_700_000_000, 1_900_000_000), st.integers(1, 200), st.sampled_from(["UTC", "Australia/Lord_Howe"]))
def test_periods_go_back_from_now(now, minutes, zone):
    starts = [int(url[9:]) for url in expand(f"http://a/{{%s|every={minutes}m}}", now, zone)]
    assert starts == sorted(starts, reverse=True)
    assert abs(now - starts[0]) <= minutes * 60 + 1800


@pytest.mark.parametrize("options", ["|every=0m", "|every=ten", "|local", "|every=5m|every=10m"])
def test_a_bad_option_is_refused_when_the_address_is_checked(options):
    with pytest.raises(AddressError, match="every=10m"):
        check_url(f"http://town.example/{{%H%M{options}}}.jpg")


def test_the_newest_published_picture_is_taken_in_the_cameras_zone(server, camera):
    server.add("/0104/1300.jpg", still)
    server.add("/0104/1305.jpg", lambda exchange: exchange.refuse(403))
    subject = camera("/{%m%d/%H%M|every=5m}.jpg", timezone="Europe/Berlin")
    assert subject.fetch(now=NOON).outcome == "ok"
    assert list(server.requests) == ["/0104/1305.jpg", "/0104/1300.jpg"]
    assert subject.fetch(now=NOON + 3600).outcome == "offline"
