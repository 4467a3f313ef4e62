import io
from collections import Counter
from itertools import islice

import pytest
from PIL import Image

from collector.address import host_key
from collector.fetch import fetch
from inference.detector import Detector, Picture
from maskwatch.simulation.pictures import encode, view
from maskwatch.simulation.scenes import scenes
from maskwatch.simulation.server import CameraServer


def test_numbered_cameras_are_many_hosts_and_always_new():
    with CameraServer(["127.0.0.1", "127.1.2.3"]) as server:
        assert {host_key(server.numbered(number)) for number in range(4)} == set(server.hosts)
        memory = {}
        for _ in range(30):
            result = fetch(server.numbered(1), memory=memory)
            memory = result.memory
            assert (result.outcome, Image.open(io.BytesIO(result.picture.data)).size) == ("ok", (1280, 720))
        assert len(server.requests["/hd/1.jpg"]) == 30
        assert fetch(server.numbered(2, "dead")).outcome == "offline"
        assert fetch(server.numbered(3, "stall"), seconds=0.2).outcome == "timeout"


def test_given_pictures_are_served_in_turn_and_the_last_stays():
    first, second = encode(view(0)), encode(view(1))
    with CameraServer() as server:
        url = server.show("town square", [first, second])
        assert [fetch(url).picture.data for _ in range(3)] == [first, second, second]


def test_it_listens_on_loopback_only():
    with pytest.raises(ValueError, match="loopback"):
        CameraServer(["0.0.0.0"])


def test_scenes_follow_their_seed():
    assert next(scenes(1, 0.5)) == next(scenes(1, 0.5)) != next(scenes(2, 0.5))


@pytest.mark.parametrize(("seed", "share"), [(1, 0.15), (2, 0.8)])
def test_scenes_are_collected_and_counted_near_their_true_rate(seed, share):
    made = list(islice(scenes(seed, share), 6))
    masked, figures = sum(s.masked for s in made), sum(s.masked + s.unmasked for s in made)
    assert masked == round(figures * share)
    with CameraServer() as server:
        url, memory = server.show("demo", [scene.jpeg for scene in made]), {}
        for _ in made:
            result = fetch(url, memory=memory)
            memory = result.memory
            assert result.outcome == "ok"
    analyses = Detector(device="cpu", threads=1).analyse(Picture(scene.jpeg) for scene in made)
    counts = Counter(face.counted_as for analysis in analyses for face in analysis.faces)
    seen = counts["mask"] + counts["no_mask"]
    assert seen == pytest.approx(figures, rel=0.15)
    assert counts["mask"] / seen == pytest.approx(share, abs=0.06)
