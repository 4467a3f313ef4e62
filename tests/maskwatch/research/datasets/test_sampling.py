from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path

import pytest
import sqlalchemy as sa

from maskwatch.errors import InputError
from maskwatch.labels import read_labels
from maskwatch.labels.names import parse_sampled_name
from maskwatch.reports.query import Query
from maskwatch.research.datasets.choices import Among
from maskwatch.research.datasets.sampling import SampleOptions, sample
from storage import faces, samples, zones
from storage.schema import captures, fixtures
from tests.studies import sql
from tests.totals import add_camera, add_model

START = datetime(2021, 1, 1, tzinfo=UTC)
BOX = {"x1": 10, "y1": 10, "x2": 30, "y2": 30}
FACE = BOX | {"number": 0, "score": 0.9, "label": "mask", "counted_as": "mask", "fixture_id": None}
on_sqlite = pytest.mark.parametrize("study", ["sqlite"], indirect=True)


def add_frames(study, camera_id, count, face=lambda n: {}, start=START):
    """One every 20 minutes. `face` gives the nth frame's face, as changes to a plain one, or None."""
    times = [start + timedelta(minutes=20 * n) for n in range(count)]
    keys = [f"{camera_id}-{at:%d%H%M}.jpg" for at in times]
    rows = [
        {"camera_id": camera_id, "due_at": at, "captured_at": at, "frame_key": key, "frame_bytes": 1}
        for at, key in zip(times, keys, strict=True)
    ]
    (study.frames.root / str(camera_id)).mkdir(parents=True, exist_ok=True)
    for key in keys:
        (study.frames.root / key).write_text(key)
    with study.database.write() as connection:
        ids = connection.scalars(sa.insert(captures).returning(captures.c.id, sort_by_parameter_order=True), rows).all()
        found = [faces.FaceRow(i, **FACE | face(n)) for n, i in enumerate(ids) if face(n) is not None]
        faces.replace(connection, 1, [faces.AnalysisRow(i, 100, 50) for i in ids], found)


@pytest.fixture
def camera(study):
    add_model(study)
    return add_camera(study, "../Times Square", timezone="America/New_York")


def drawn(study, folder="out", query=None, **draw):
    sample(study, query or Query(), SampleOptions(**draw), Path(folder))
    return read_labels(Path(folder))


def times(images):
    return [parse_sampled_name(image.path.stem).at for image in images]


def test_the_papers_draw(study, camera):
    other = add_camera(study, "other")
    for camera_id in (camera, other):
        add_frames(study, camera_id, 60, lambda n: {} if n % 2 else None)
    images = drawn(study)
    for name in ("../Times Square", "other"):
        own = sorted(times([image for image in images if image.attributes["camera"] == name]))
        assert {later - earlier for earlier, later in pairwise(own)} == {timedelta(minutes=80), timedelta(minutes=120)}
    assert all([face.attributes for face in image.faces] == [{"model_labelled": True}] for image in images)
    assert all(
        image.path.read_text().endswith(f"{at:%d%H%M}.jpg") for image, at in zip(images, times(images), strict=True)
    )
    assert {image.path.parent for image in images} == {Path("out/images")}
    assert Path("out").stat().st_mode & 0o077 == 0


def test_fixtures_candidates_and_faces_outside_the_zones_do_not_make_a_frame_one_with_a_face(study, camera):
    with study.database.write() as connection:
        lamp = BOX | {"id": 1, "camera_id": camera, "model_id": 1, "width": 100, "height": 50, "fingerprint": b""}
        connection.execute(sa.insert(fixtures), lamp | {"sightings": 1, "first_seen_at": START, "last_seen_at": START})
        zones.add(connection, camera, "ignore", (0.5, 0, 1, 1))
    kinds = [{}, {"fixture_id": 1}, {"counted_as": None}, {"x1": 70, "x2": 90}, None]
    add_frames(study, camera, 5, kinds.__getitem__)
    assert times(drawn(study, minutes_apart=0)) == [START]
    every = sorted(drawn(study, "all", among=Among.all), key=lambda image: image.attributes["date_captured"])
    assert [len(image.faces) for image in every] == [1, 0, 0, 1, 0]


def test_a_seed_gives_one_order_on_both_databases_and_later_frames_do_not_change_it(study, camera, monkeypatch):
    add_frames(study, camera, 30)
    first = times(drawn(study, "first", among=Among.all))
    assert [(at - START) // timedelta(minutes=20) for at in first[:5]] == [27, 20, 8, 0, 24]
    add_frames(study, camera, 30, start=START + timedelta(1))
    monkeypatch.setattr(samples, "FIRST_READ", 1)
    assert [at for at in times(drawn(study, "second", among=Among.all)) if at in first] == first
    assert times(drawn(study, "third", among=Among.all, seed=1, count=5)) != first[:5]


@on_sqlite
def test_every_frame_is_equally_likely_whatever_its_neighbours(study, camera):
    add_frames(study, camera, 10, lambda n: {} if n < 3 else None)
    with study.database.read() as connection:
        orders = (
            samples.in_random_order(connection, 1, None, (None, None), str(n), with_faces=False) for n in range(900)
        )
        pairs = Counter(frozenset(frame.id for frame in islice(order, 2)) for order in orders)
    # Chi-squared with 44 degrees of freedom is over 79 once in a thousand.
    assert len(pairs) == 45
    assert sum((count - 20) ** 2 / 20 for count in pairs.values()) < 79


def test_days_are_the_cameras_own(study, camera):
    add_frames(study, camera, 150)
    add_frames(study, add_camera(study, "other"), 100)
    query = Query.parse("../Times Square", first="2021-01-01", last="2021-01-01")
    found = times(drawn(study, query=query, among=Among.all))
    assert (len(found), min(found)) == (72, START + timedelta(hours=5))


@on_sqlite
def test_a_second_round_keeps_away_from_the_first(study, camera):
    add_frames(study, camera, 60)
    first = drawn(study, count=5)
    both = sorted(times(first + drawn(study, "second", earlier=first)))
    assert len(both) > 10
    assert min(later - earlier for earlier, later in pairwise(both)) == timedelta(hours=1)


@on_sqlite
def test_expired_unanalysed_and_lost_frames_are_passed_over(study, camera, caplog):
    add_frames(study, camera, 4, lambda n: None)
    sql(study, "UPDATE captures SET frame_bytes = NULL WHERE id = 1")
    sql(study, "DELETE FROM analyses WHERE capture_id = 2")
    study.frames.delete([f"{camera}-010040.jpg"])
    assert [image.path.name for image in drawn(study, among=Among.all)] == [
        "all-0001_-Times-Square_20210101T010000Z.jpg"
    ]
    assert "1 frames that were drawn are missing" in caplog.text


@on_sqlite
def test_mistakes_are_named_and_leave_nothing(study, camera):
    add_frames(study, camera, 3, lambda n: None)
    for draw, message in (
        ({}, "no stored, analysed frame with a face"),
        ({"count": 0}, "1 to 20,000"),
        ({"minutes_apart": float("nan")}, "minutes apart"),
        ({"among": Among.all, "minutes_apart": 60}, "equally likely"),
    ):
        with pytest.raises(InputError, match=message):
            drawn(study, **draw)
    assert not Path("out").exists()
