import json
from dataclasses import replace
from datetime import timedelta
from itertools import islice

import cv2
import numpy as np
import pytest

from inference.faces import Face
from maskwatch.cameras import counting
from scheduler.models import finish_switch, queue_again
from scheduler.pipeline import count
from scheduler.views.frames import AnalysedFrame
from storage.fixtures import Scope
from tests.processes import maskwatch, rows
from tests.studies import (
    START,
    assert_totals_match_a_rebuild,
    count_frames,
    daily,
    insert_camera,
    jpeg,
    sql,
    store_frames,
)
from tests.totals import add_model

BOX = (40, 30, 64, 60)


def texture(seed, shape):
    noise = np.random.default_rng(seed).uniform(0, 255, shape).astype(np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1.5), None, 20, 230, cv2.NORM_MINMAX)


def weathered(pixels, seed):
    """Other light, sensor noise and compression."""
    chance = np.random.default_rng(seed)
    lit = (pixels / 255) ** chance.uniform(0.8, 1.25) * chance.uniform(140, 270) + chance.normal(0, 2, pixels.shape)
    return jpeg(np.clip(lit, 0, 255).astype(np.uint8), int(chance.integers(50, 92)))


def sighting(turn, person, counted=True, seconds=450, view=0):
    """A frame in which `person` is at BOX, and the detector draws its box a little differently each time."""
    pixels = texture(10_000 + view, (120, 160))
    pixels[30:60, 40:64] = texture(person, (30, 24))
    box = tuple((BOX + np.random.default_rng(turn).uniform(-2, 2, 4)).tolist())
    found = [] if counted is None else [Face(box, "mask", 0.8 if counted else 0.33, "mask" if counted else None)]
    grey = cv2.imdecode(np.frombuffer(weathered(pixels, turn), np.uint8), cv2.IMREAD_GRAYSCALE)
    return START + timedelta(seconds=turn * seconds), found, grey


def masked(study):
    return sum(number for (number,) in daily(study, "masked"))


def test_a_poster_is_taken_out_of_the_totals_and_can_be_put_back(study):
    count_frames(study, insert_camera(study), [sighting(turn, 1) for turn in range(12)])
    assert daily(study, "frames, masked") == [(12, 0)]
    assert_totals_match_a_rebuild(study)
    (fixture,) = counting.fixture_rows(study, None)
    assert fixture["sightings"] == 12
    counting.set_fixture(study, fixture["id"], ignored=False)
    count_frames(study, fixture["camera_id"], [sighting(12, 1)])
    assert masked(study) == 13


def test_sightings_on_an_earlier_day_are_taken_out_too(study):
    count_frames(study, insert_camera(study), [sighting(turn, 1) for turn in range(94, 102)])
    assert daily(study, "frames, masked") == [(2, 0), (6, 0)]


def test_candidates_and_undetected_frames_are_evidence(study):
    counted = [None, False, None, None, None, True, None, None]
    count_frames(study, insert_camera(study), [sighting(turn, 1, kind) for turn, kind in enumerate(counted)])
    assert masked(study) == 0


def test_different_people_at_one_spot_all_count_even_before_a_poster(study):
    count_frames(study, insert_camera(study), [sighting(turn, 1 if turn % 2 else 100 + turn) for turn in range(40)])
    assert masked(study) == 20


def test_a_camera_that_pans_keeps_its_people_and_loses_its_poster(study):
    frames = [sighting(turn, 100 + turn if turn % 5 else 1, view=turn % 5) for turn in range(30)]
    count_frames(study, insert_camera(study), frames)
    assert masked(study) == 24


@pytest.mark.parametrize(("frames", "counted"), [(2, 2), (6, 0)])
def test_a_look_alike_a_little_aside_counts_unless_it_keeps_coming_back(study, frames, counted):
    def shaken(turn):
        at, _, grey = sighting(turn, 1, seconds=3600)
        x, y = turn % 2 * 3, turn // 2
        return at, [Face((40 + x, 30 + y, 64 + x, 60 + y), "mask", 0.8, "mask")], np.roll(grey, (y, x), (0, 1))

    count_frames(study, insert_camera(study), [shaken(turn) for turn in range(frames)])
    assert masked(study) == counted


def test_someone_who_stands_still_for_some_minutes_counts(study):
    count_frames(study, insert_camera(study), [sighting(turn, 1, seconds=30) for turn in range(20)])
    assert masked(study) == 20


def test_an_archive_read_backwards_gives_the_same(study):
    count_frames(study, insert_camera(study), [sighting(turn, 1) for turn in reversed(range(12))])
    assert masked(study) == 0


def import_day(folder, pictures):
    (folder / "square").mkdir(parents=True)
    for turn, picture in enumerate(pictures):
        (folder / "square" / f"square_{int(START.timestamp()) + 450 * turn}.jpg").write_bytes(picture)
    maskwatch("import", folder)
    return rows("rates")[0]


@pytest.mark.parametrize("fooled", [False, True])
def test_a_real_square_at_night_counts_no_spot_that_recurs(shared_data, tmp_path, laptop, monkeypatch, fooled):
    if fooled:  # the starter takes this square's screens for faces
        monkeypatch.setenv("MASKWATCH_MODEL", str(shared_data.parent / "starter" / "starter.onnx"))
    day = import_day(tmp_path / "archive", [file.read_bytes() for file in sorted((shared_data / "square").iterdir())])
    assert (day["frames"], day["reliable"]) == (12, False)
    # A fixture takes three frames to recognise. Passers-by, whose heads are too small to read, do cross the same spots.
    recurring = """SELECT a.capture_id FROM faces a JOIN faces b ON a.capture_id <> b.capture_id
        AND a.x1 < b.x2 AND b.x1 < a.x2 AND a.y1 < b.y2 AND b.y1 < a.y2
        WHERE a.counted_as IN ('mask', 'no_mask') AND a.fixture_id IS NULL
        GROUP BY a.capture_id, a.x1, a.y1 HAVING count(*) >= 2"""
    assert sql(laptop, recurring) == []
    assert rows("fixtures", "list") or not fooled


def real_heads(folder):
    """The largest face of each photo, with what surrounds it."""
    coco = json.loads((folder / "annotations.json").read_text())
    for image in coco["images"]:
        x, y, w, h = map(
            round, max((f["bbox"] for f in coco["annotations"] if f["image_id"] == image["id"]), key=lambda b: b[2])
        )
        photo = cv2.imread(str(folder / "images" / image["file_name"]))
        if w >= 30 and x > w // 2 and y > h // 2 and x + w * 1.5 < photo.shape[1] and y + h * 1.5 < photo.shape[0]:
            yield cv2.resize(
                photo[y - h // 2 : y + h + h // 2, x - w // 2 : x + w + w // 2], (64, 76), interpolation=cv2.INTER_AREA
            )


@pytest.mark.parametrize("same", [True, False])
def test_a_real_face_at_a_fixed_place_counts_only_if_it_changes(shared_data, tmp_path, laptop, same):
    heads, pictures = list(islice(real_heads(shared_data / "dev" / "tight"), 12)), []
    for turn, file in enumerate(sorted((shared_data / "square").iterdir())):
        pixels = cv2.imread(str(file))[500:, 900:1700].copy()
        pixels[300:376, 400:464] = heads[0 if same else turn]
        pictures.append(weathered(pixels, turn))
    import_day(tmp_path / "archive", pictures)
    there = "counted_as IS NOT NULL AND (x1 + x2) / 2 BETWEEN 420 AND 444 AND (y1 + y2) / 2 BETWEEN 325 AND 351"
    ((detected, left_out),) = sql(laptop, f"SELECT count(*), count(fixture_id) FROM faces WHERE {there}")
    assert detected >= 10
    assert left_out == (detected if same else 0)


def test_no_face_among_hundreds_at_one_spot_is_taken_for_a_fixture(shared_data, laptop):
    def passing(turn, head):
        pixels = texture(10_000, (120, 160))
        pixels[39:58, 48:64] = cv2.resize(head[19:57, 16:48, 1], (16, 19), interpolation=cv2.INTER_AREA)
        grey = cv2.imdecode(np.frombuffer(weathered(pixels, turn), np.uint8), cv2.IMREAD_GRAYSCALE)
        return START + timedelta(seconds=450 * turn), [Face((48, 39, 64, 58), "mask", 0.8, "mask")], grey

    heads = [head for name in ("tight", "street") for head in real_heads(shared_data / "dev" / name)]
    count_frames(laptop, insert_camera(laptop), [passing(turn, head) for turn, head in enumerate(heads)])
    assert masked(laptop) == len(heads) > 100


def analysed(study, camera, turns, model_id=1, grown=0):
    """Frames of a poster, as a model sees it that draws its boxes so many pixels larger."""
    frames = []
    for capture_id, (at, found, grey) in turns.items():
        boxes = [replace(face, box=tuple(np.add(face.box, (-grown, -grown, grown, grown)).tolist())) for face in found]
        frames.append(AnalysedFrame(capture_id, at, Scope(camera, model_id, 160, 120), grey, boxes))
    count.count_frames(study.database, "worker", frames, lambda _: None)


def stored(study, camera, frames):
    return dict(zip(store_frames(study, camera, [frame[0] for frame in frames]), frames, strict=True))


@pytest.mark.parametrize("batch", [3, 7, 40])
def test_the_size_of_a_batch_changes_no_count(study, batch):
    camera = insert_camera(study)
    turns = stored(study, camera, [sighting(turn, 1 if turn % 2 else 100 + turn) for turn in range(40)])
    for first in range(0, 40, batch):
        analysed(study, camera, dict(list(turns.items())[first : first + batch]))
    assert masked(study) == 20
    assert [fixture["sightings"] for fixture in counting.fixture_rows(study, None)] == [20]
    assert_totals_match_a_rebuild(study)


def test_each_camera_of_a_live_batch_is_judged_by_its_own_earlier_frames(study):
    """Every other camera has had its poster all along. The rest show somebody who has only just come, and waits."""
    batches, pictures = [[] for _ in range(8)], {}
    for number in range(6):
        camera, people = insert_camera(study, f"c{number}"), [50 + number if number % 2 else number] * 6 + [number] * 2
        turns = [sighting(turn, person, True if turn >= 6 else None) for turn, person in enumerate(people)]
        for batch, (capture_id, (at, found, grey)) in zip(batches, stored(study, camera, turns).items(), strict=True):
            batch.append(AnalysedFrame(capture_id, at, Scope(camera, 1, 160, 120), grey, found))
            pictures[capture_id] = grey
    ids = dict(sql(study, "SELECT frame_key, id FROM captures"))
    for batch in batches:
        count.count_frames(study.database, "worker", batch, lambda key: pictures[ids[key]])
    assert daily(study, "masked") == [(0,), (2,)] * 3
    assert_totals_match_a_rebuild(study)


@pytest.mark.parametrize(("frames", "counted"), [(88, 88), (95, 0)])
@pytest.mark.parametrize("batch", [1, 32])
def test_frames_seconds_apart_show_a_fixture_after_half_an_hour_and_all_lose_it(study, batch, frames, counted):
    camera = insert_camera(study)
    turns = stored(study, camera, [sighting(turn, 1, seconds=20) for turn in range(frames)])
    for first in range(0, frames, batch):
        analysed(study, camera, dict(list(turns.items())[first : first + batch]))
    assert masked(study) == counted
    assert sum(fixture["sightings"] for fixture in counting.fixture_rows(study, None)) == frames - counted


@pytest.mark.parametrize("decided", ["before", "after"])
@pytest.mark.parametrize("grown", [0, 12])
def test_a_decision_to_count_a_fixture_outlives_a_switch_of_model(study, decided, grown):
    camera = insert_camera(study)
    turns = stored(study, camera, [sighting(turn, 1) for turn in range(12)])
    analysed(study, camera, turns)
    second = add_model(study, "second", counting=False)
    if decided == "before":
        counting.set_fixture(study, 1, ignored=False)
    queue_again(study, second, [camera], switch=True)
    analysed(study, camera, turns, second, grown)
    if decided == "after":
        counting.set_fixture(study, 1, ignored=False)
    finish_switch(study)
    (fixture,) = counting.fixture_rows(study, None)
    assert (fixture["model_id"], fixture["ignored"], masked(study)) == (second, False, 12)
    counting.set_fixture(study, fixture["id"], ignored=True)
    assert sql(study, "SELECT sum(masked) FROM daily_counts") == [(0,)]
