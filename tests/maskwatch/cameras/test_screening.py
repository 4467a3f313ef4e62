"""The detector here finds the squares that the tests draw, so nothing depends on the model that is shipped."""

import json
import threading
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from inference.faces import Face
from inference.pictures import Analysis, decode
from inference.rule.claims import Claims
from maskwatch.cameras.screening import fetching, screen
from maskwatch.cli.main import app
from maskwatch.simulation.pictures import street
from scheduler.settings import load_settings
from tests.studies import insert_camera, jpeg, sql, streets
from tests.totals import add_model

SIZE = (640, 360)


class SquareFinder:
    """Calls each green square a masked face."""

    def __init__(self, file, *_):
        self.model_hash, self.model, self.rule = file.hash, SimpleNamespace(tells_masks=True), Claims(True, 20.0, None)

    def analyse(self, pictures, _):
        for picture in pictures:
            pixels = decode(picture.data)
            green = cv2.inRange(pixels, (0, 130, 0), (70, 255, 70))
            boxes = [
                (x, y, x + w, y + h) for x, y, w, h, area in cv2.connectedComponentsWithStats(green)[2][1:].tolist()
            ]
            faces = [Face(box, "mask", 0.9, "mask") for box in boxes if box[2] - box[0] > 4]
            yield Analysis(faces, *SIZE, pixels, "good")


@pytest.fixture
def squares(monkeypatch):
    monkeypatch.setattr(screen, "Detector", SquareFinder)


def frames(people=0, width=30, posters=0):
    """People are at a new place in each frame, and posters are not. The light and the noise change."""
    background = np.array(street(0, SIZE).convert("L").convert("RGB"))
    for number in count():
        noise = np.random.default_rng(number).normal(4 * number, 3, background.shape[:2])
        pixels = np.clip(background + noise[..., None], 0, 255).astype(np.uint8)
        places = [(20 + 70 * n, 100 + 50 * (number % 5), width) for n in range(people)]
        for x, y, side in places + [(20 + 70 * n, 30, 30) for n in range(posters)]:
            pixels[y : y + side, x : x + side] = (0, 220, 0)
        yield jpeg(pixels, 95)


def run(urls, *options, code=0):
    Path("list.csv").write_text("name,url\n" + "".join(f"{name},{url}\n" for name, url in urls.items()))
    arguments = ["cameras", "screen", "list.csv", "--every", "0", "--format", "json", *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    assert "hunter2" not in result.output
    return {row["camera"]: row for row in json.loads(result.stdout)}


def test_each_kind_of_camera_gets_its_verdict_best_first_and_nothing_is_stored(squares, camera_server):
    shown = {
        "empty": frames(),
        "far": frames(5, width=10),
        "quiet": frames(2, posters=3),
        "posters": frames(posters=4),
        "frozen": [next(frames(5))],
        "busy": frames(6),
        "small": frames(5, width=17),
    }
    urls = {name: camera_server.show(name, pictures) for name, pictures in shown.items()}
    urls |= {"dead": camera_server.url("/missing.jpg").replace("//", "//me:hunter2@"), "bad": "ftp://me:hunter2@x/y"}
    rows = run(urls, "--frames", "3")
    assert [(name, row["verdict"]) for name, row in rows.items()] == [
        *[("busy", "good"), ("quiet", "good"), ("frozen", "marginal"), ("small", "marginal"), ("far", "unfit")],
        *[("empty", "no_people"), ("posters", "no_people"), ("bad", "failing"), ("dead", "failing")],
    ]
    measures = ("resolution", "people_per_frame", "face_width", "readable_share", "frames")
    assert [rows["quiet"][name] for name in measures] == ["640x360", 2, pytest.approx(30, abs=1), 1, 3]
    for name, words in {"posters": "4 faces that never moved", "frozen": "did not change", "dead": "404"}.items():
        assert words in rows[name]["reason"]
    assert "row 10: the address must begin" in rows["bad"]["reason"]
    assert [len(camera_server.requests[path]) for path in ("/camera/busy", "/missing.jpg")] == [3, 2]
    assert not load_settings().home.exists()


def test_add_takes_the_good_cameras_alone(squares, laptop, camera_server):
    insert_camera(laptop, "known", camera_server.show("known", frames(3)))
    urls = {name: camera_server.show(name, frames(people)) for name, people in (("busy", 4), ("empty", 0))}
    rows = run(urls | {"known": ""}, "--frames", "2", "--add", "--timezone", "Asia/Tokyo")
    assert [row["verdict"] for row in rows.values()] == ["good", "good", "no_people"]
    assert sql(laptop, "SELECT name, timezone FROM cameras") == [("known", "Asia/Tokyo"), ("busy", "Asia/Tokyo")]
    assert sql(laptop, "SELECT count(*) FROM captures") == [(0,)]


def test_cameras_are_fetched_side_by_side_within_the_hosts_limit(squares, camera_server, monkeypatch):
    def wait_for_the_others(exchange):
        under_way.append(exchange)
        most.append(len(under_way))
        together.wait(60)
        under_way.remove(exchange)
        exchange.send(picture)

    monkeypatch.setenv("MASKWATCH_HOST_FETCHES", "4")
    under_way, most, together, picture = [], [], threading.Barrier(4), next(frames(3))
    rows = run({f"c{n}": camera_server.add(f"/c{n}", wait_for_the_others) for n in range(12)}, "--frames", "1")
    assert ([row["verdict"] for row in rows.values()], max(most)) == (["good"] * 12, 4)


def test_frames_are_as_far_apart_as_was_asked(squares, camera_server):
    started = time.time()
    run({"plaza": camera_server.show("plaza", frames())}, "--frames", "2", "--every", "0.5")
    assert camera_server.requests["/camera/plaza"][1] - started >= 0.5


@pytest.mark.parametrize(("seconds", "verdict"), [(1, "good"), (fetching.LONGEST_HOST_WAIT + 1, "failing")])
def test_a_host_that_refuses_is_left_alone(squares, camera_server, monkeypatch, seconds, verdict):
    monkeypatch.setenv("MASKWATCH_HOST_FETCHES", "1")
    urls = {"first": camera_server.url(f"/rate-limit?after={seconds}"), "next": camera_server.show("next", frames(3))}
    rows = run(urls, "--frames", "2")
    assert (rows["first"]["verdict"], rows["next"]["verdict"]) == ("failing", verdict)
    (refused,) = camera_server.requests["/rate-limit"]
    assert all(at - refused >= seconds for at in camera_server.requests["/camera/next"])


def test_a_study_screens_with_its_own_model(laptop):
    add_model(laptop, "the study's")
    assert screen.read_background(laptop.settings).model.name == "the study's"


def test_a_real_detector_takes_the_frames(camera_server):
    (row,) = run({"plaza": camera_server.show("plaza", streets(2))}, "--frames", "2").values()
    assert (row["frames"], row["resolution"]) == (2, "960x540") and row["verdict"] != "failing"
