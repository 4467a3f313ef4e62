"""JSON feeds, in the shapes that agencies publish."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.errors import FetchError
from collector.sources.feed import pick

LIST = {"cameras": [{"id": n, "name": f"Main St {n}", "image": f"/{n}.jpg", "thumbnail": f"/t{n}.jpg"} for n in (1, 2)]}
GEOJSON = {"features": [{"id": f"C{n}", "properties": {"presets": [{"imageUrl": f"/{n}"}]}} for n in (1, 2)]}
PROPERTIES = [
    {"id": n, "more": [{"key": "imageUrl", "value": f"/{n}.jpg"}, {"key": "videoUrl", "value": f"/{n}.mp4"}]}
    for n in (1, 2)
]
NESTED = [{"location": {"road": f"A{n}"}, "views": {"day": f"/d{n}.jpg", "current": f"/{n}.jpg"}} for n in (1, 2)]
KEYED = {"north": "/1.jpg", "south": "/2.jpg"}


def picked(document, fragment=""):
    return pick(json.dumps(document).encode(), fragment)


@pytest.mark.parametrize(
    ("document", "fragment", "address"),
    [
        ({"docs": "https://town.example/about", "latest": "now.jpg?a=1"}, "", "now.jpg?a=1"),
        ({"snapshot_url": "https://town.example/now"}, "", "https://town.example/now"),
        ({"url": "https://town.example/now"}, "url", "https://town.example/now"),
        (LIST, "id=2", "/2.jpg"),
        (LIST, "name=Main%20St%202", "/2.jpg"),
        (LIST, "id=2&thumbnail", "/t2.jpg"),
        (GEOJSON, "id=C2", "/2"),
        (PROPERTIES, "id=2", "/2.jpg"),
        (NESTED, "location.road=A2&current", "/2.jpg"),
        (KEYED, "south", "/2.jpg"),
        (["/1.jpg", "/2.jpg"], "1", "/2.jpg"),
    ],
)
def test_one_picture_is_picked(document, fragment, address):
    assert picked(document, fragment) == address


@pytest.mark.parametrize("document", [LIST, GEOJSON, PROPERTIES, NESTED, KEYED])
def test_among_many_none_is_guessed_and_the_messages_lead_to_one(document):
    fragment = ""
    with pytest.raises(FetchError, match="pick one"):
        picked(document)
    for _ in range(3):
        try:
            assert "1" in picked(document, fragment)
            return
        except FetchError as error:
            fragment += "&" + re.search(r"[#&](\S+)$", str(error))[1]
    pytest.fail(f"{fragment} still picks no picture")


@pytest.mark.parametrize("document", [[{"id": 1, "image": None}, {"id": 2, "image": "/2.jpg"}], {"error": "none"}])
def test_a_camera_without_a_picture_is_offline_and_no_other_stands_in(document):
    with pytest.raises(FetchError) as caught:
        picked(document, "id=1")
    assert caught.value.outcome == "offline"


def test_the_feed_is_read_at_every_attempt_and_only_the_picked_camera_is_asked(server, camera):
    assert camera("/feed/many#camera_id=1002").outcomes(2) == ["ok", "ok"]
    assert list(server.requests) == ["/feed/many", "/feed/1002/0.jpg", "/feed/1002/1.jpg"]


def test_a_feed_that_names_itself_ends(server, camera):
    url = server.add("/loop", lambda exchange: exchange.send(b'{"image": "/loop"}', "application/json"))
    assert camera(url).fetch().outcome == "no_picture"


TEXT = st.sampled_from(["id", "image", "/a.jpg", "b.png", "1", ""])
JSON = st.recursive(st.none() | st.integers() | TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


@given(st.lists(JSON) | st.dictionaries(TEXT, JSON), st.sampled_from(["", "id=1", "image", "=&%"]))
def test_any_feed_gives_one_of_its_texts_or_is_refused(document, fragment):
    with suppress(FetchError):
        assert json.dumps(picked(document, fragment)) in json.dumps(document)
