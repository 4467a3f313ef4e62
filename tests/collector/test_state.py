"""The state that release 0.2.0 stored is read whole."""

from collector.state import CameraState

STORED = {
    "version": 1,
    "resolved": {
        "url": "http://town.example/hls/ts/master.m3u8",
        "headers": {"Referer": "http://town.example/page/hls"},
        "source": "page",
        "private": False,
        "recheck": 1800000000,
        "expires": 1800003600.5,
        "tried": False,
    },
    "unknown": {"0c1f2e3d4c5b": 1800021600},
    "validators": {"url": "8cee5b3f69fc", "headers": {"If-None-Match": '"0"'}, "until": 0},
    "segment": "eec281f60b35",
    "recent": ["0ace4be90ec6"],
    "last": {"size": [640, 360], "coding": None, "tiles": "3aBSobyf", "grain": "mWJxk5Zs"},
}


def test_every_stored_field_survives():
    assert CameraState.from_json(STORED).to_json() == STORED


def test_a_stored_position_in_a_playlist_still_means_the_same_segment(camera):
    subject = camera("/hls/stuck/live.m3u8")
    subject.memory = {"version": 1, "segment": STORED["segment"]}
    assert subject.fetch().detail == "the playlist no longer advances"
