"""Changes of view, and posters before a camera that pans."""

from datetime import timedelta
from functools import cache

import cv2
import numpy as np
import pytest

from inference.faces import Face
from scheduler.pipeline import count
from scheduler.views.changes import check_views, find_changes
from scheduler.views.frames import AnalysedFrame
from scheduler.views.scenes import scene_of
from storage import view_changes
from storage.fixtures import Scope
from storage.view_changes import Scene
from tests.studies import START, count_frames, daily, insert_camera, sql, store_frames

WIDTH, HEIGHT = 320, 180


def blocks(picture, chance, number, largest):
    for _ in range(number):
        centre, sides = chance.uniform(0, picture.shape[::-1]), chance.uniform(largest / 5, largest, 2)
        corners = cv2.boxPoints((tuple(centre), tuple(sides), float(chance.choice([0, 0, chance.uniform(0, 90)]))))
        cv2.fillConvexPoly(picture, corners.astype(np.int32), float(chance.uniform(30, 230)))
    return picture


@cache
def panorama():
    return blocks(np.full((400, 2400), 120, np.float32), np.random.default_rng(0), 2500, 60)


def photo(chance, x=0, y=100, zoom=1.0, light="day", crowd=40, scenery=None):
    part = (panorama() if scenery is None else scenery)[y : y + int(HEIGHT / zoom), x : x + int(WIDTH / zoom)]
    pixels = blocks(cv2.resize(part, (WIDTH, HEIGHT)), chance, crowd, 20)
    lit = {
        "day": pixels * chance.uniform(0.7, 1.1),
        "night": np.where(panorama()[:HEIGHT, -WIDTH:] > 220, 250, pixels * 0.04),
        "fog": cv2.GaussianBlur(pixels, (0, 0), 3) * 0.15 + 160,
        "snow": np.where(pixels < 110, 240, pixels),
    }[light]
    return np.clip(lit + chance.normal(0, 3, lit.shape), 0, 255).astype(np.uint8)


def hours_of_changes(camera, hours=192, every=1, seed=0):
    """`camera` gives the arguments of `photo` for an hour. It is night from 20:00 to 06:00."""
    chance, scenes = np.random.default_rng(seed), []
    for hour in range(0, hours, every):
        options = camera(hour, chance) | ({} if 6 <= hour % 24 < 20 else {"light": "night"})
        if scene := scene_of(photo(chance, **options)):
            scenes.append(Scene(1, START + timedelta(hours=hour), scene))
    return [(change.new_view_at - START) // timedelta(hours=1) for change in find_changes(1, scenes)]


@pytest.mark.parametrize("every", [1, 4])
@pytest.mark.parametrize("after", [{"x": 900}, {"x": 80}, {"zoom": 2.0}])
def test_a_turn_or_a_zoom_is_found_at_its_first_frame(after, every):
    assert hours_of_changes(lambda hour, _: after if hour >= 108 else {}, every=every) == [108]


def test_a_turn_and_the_turn_back_are_two_changes():
    assert hours_of_changes(lambda hour, _: {"x": 900 * (60 <= hour < 130)}) == [60, 130]


def test_a_panning_camera_that_is_moved_elsewhere_has_changed():
    (found,) = hours_of_changes(lambda hour, chance: {"x": 330 * int(chance.integers(3)) + 1000 * (hour >= 108)})
    assert abs(found - 108) <= 3


@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize(
    "camera",
    [
        lambda hour, chance: {"crowd": int(chance.integers(200))},
        lambda hour, _: {"light": "fog" if 72 <= hour < 120 else "day"},
        lambda hour, _: {"light": "snow" if hour >= 96 else "day"},
        lambda hour, chance: {"x": int(chance.integers(5)), "y": 100 + int(chance.integers(3))},
        lambda hour, chance: {"x": 330 * int(chance.integers(6))},
        lambda hour, _: {"x": 330 * (hour // 5 % 4)},
        lambda hour, chance: {"x": int(chance.integers(2000))},
        lambda hour, _: {"x": 900 * (104 <= hour < 110)},
    ],
    ids=["crowds", "fog", "snow", "wind", "presets", "slow tour", "any direction", "a look round"],
)
def test_night_weather_and_panning_are_no_change(camera, every):
    assert hours_of_changes(camera, every=every) == []


def test_a_change_is_stored_once_and_stays_deleted(study):
    def collect(hours):
        count_frames(study, 1, [(START + timedelta(hours=n), [], photo(chance, x=900 * (n >= 40))) for n in hours])
        check_views(study)
        with study.database.read() as connection:
            return [(change.old_view_at, change.new_view_at) for change in view_changes.of(connection)]

    chance = np.random.default_rng(0)
    insert_camera(study)
    assert collect(range(0, 50, 2)) == []
    turn = [(START + timedelta(hours=38), START + timedelta(hours=40))]
    assert collect(range(50, 70, 2)) == collect([70]) == turn
    sql(study, "DELETE FROM view_changes")
    assert collect([72]) == []


def head(seed):
    noise = np.random.default_rng(seed).uniform(0, 255, (20, 16)).astype(np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1.5), None, 20, 230, cv2.NORM_MINMAX)


@pytest.mark.parametrize("batch", [1, 10])
@pytest.mark.parametrize("reach", [0, 12, 200])
def test_a_poster_is_left_out_wherever_the_camera_points_and_twins_who_walk_by_are_not(laptop, reach, batch):
    chance, camera, frames = np.random.default_rng(reach), insert_camera(laptop), {}
    times = [START + timedelta(seconds=450 * n) for n in range(20)]
    for capture_id, at in zip(store_frames(laptop, camera, times), times, strict=True):
        x, y, scenery, faces = (
            int(chance.integers(reach + 1)),
            int(chance.integers(reach // 4 + 1)),
            panorama().copy(),
            [],
        )
        walker = (x + 10 + 29 * (capture_id % 10), y + 105 + 35 * (capture_id // 11))
        for kind, (left, top) in (("mask", (250, 70)), ("no_mask", walker)):
            scenery[top : top + 20, left : left + 16] = head(len(kind))
            box = np.array([left - x, top - y, left - x + 16, top - y + 20]) + chance.uniform(-0.7, 0.7, 4)
            faces.append(Face(tuple(box.tolist()), kind, 0.9, kind))
        grey = photo(chance, x, y, crowd=0, scenery=scenery)
        frames[capture_id] = AnalysedFrame(capture_id, at, Scope(camera, 1, WIDTH, HEIGHT), grey, faces)
    pictures = {key: frames[capture_id].grey for capture_id, key in sql(laptop, "SELECT id, frame_key FROM captures")}
    for first in range(0, len(frames), batch):
        count.count_frames(laptop.database, "worker", list(frames.values())[first : first + batch], pictures.get)
    assert daily(laptop, "frames, masked, unmasked") == [(20, 0, 20)]
