import io
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from estimation.checks import LISTED, Answer
from maskwatch.errors import InputError
from maskwatch.reports.query import Query
from maskwatch.reports.validation import validation
from maskwatch.review.crops import SIDE, crop_jpeg
from maskwatch.review.session import Review
from storage import exclusions, heads
from tests.planted import FRAMES_A_DAY, PlantedStudy
from tests.studies import jpeg, sql
from tests.totals import MONDAY


def drawn(study, column):
    return [value for (value,) in sql(study, f"SELECT {column} FROM review_heads ORDER BY id")]


def test_every_kind_of_head_is_drawn_once_until_none_is_left(study):
    planted = PlantedStudy(study)
    planted.add("far", [0.5], faces_a_frame=8)
    planted.answer(35)
    assert planted.answer(1000).progress().heads == []
    assert sorted(sql(study, "SELECT capture_id, x1, y1 FROM review_heads")) == sorted(planted.truth)
    assert set(drawn(study, "stratum")) == set(LISTED) and set(drawn(study, "sample_id")) == {1}
    given = Counter(planted.truth.values())
    row = next(iter(validation(study.database, Query()).rows))
    assert row["checked_rate"] == pytest.approx(given[Answer.masked] / (given[Answer.masked] + given[Answer.bare]))


def test_a_review_resumes_and_undoes_across_restarts(study):
    planted = PlantedStudy(study)
    planted.add("far", [0.5], faces_a_frame=10)
    first = planted.review().progress().heads
    waiting = planted.answer(2).progress()
    review = planted.review()
    assert review.progress() == waiting and (waiting.answered, waiting.heads[0]) == (2, first[2])
    planted.review(reviewer="ben").undo()
    for _ in range(3):
        review.undo()
    assert (review.progress().heads, sql(study, "SELECT * FROM review_answers")) == (first, [])


def test_a_second_opinion_gives_kappa(laptop):
    planted = PlantedStudy(laptop)
    planted.add("far", [0.5])
    with pytest.raises(InputError, match="nothing to give a second opinion on"):
        planted.review(second_opinion=True)
    planted.answer(60)
    never_bare = {Answer.bare: Answer.cant_tell}
    planted.answer(100, reviewer="ben", choose=lambda true: never_bare.get(true, true), second_opinion=True)
    row = next(iter(validation(laptop.database, Query()).rows))
    assert (row["answers"], row["answered_twice"]) == (60, 60) and 0.3 < row["kappa"] < 0.8


def test_no_head_comes_from_an_excluded_day_or_an_expired_frame(laptop):
    planted = PlantedStudy(laptop)
    camera = planted.add("far", [0.5, 0.5], faces_a_frame=10)
    planted.review()
    with laptop.database.write() as connection:
        exclusions.add(connection, camera, None, MONDAY, "fog")
    sql(laptop, "UPDATE captures SET frame_bytes = NULL WHERE id > 15")
    planted.answer(60)
    answered = sql(laptop, "SELECT DISTINCT capture_id FROM review_heads h JOIN review_answers ON h.id = head_id")
    assert sorted(answered) == [(capture,) for capture in range(FRAMES_A_DAY + 1, 16)]


def test_a_lost_frame_is_passed_over_and_a_wrong_store_is_named(laptop):
    planted = PlantedStudy(laptop)
    planted.add("far", [0.5])
    sql(laptop, "UPDATE captures SET frame_key = '1/day/lost.jpg' WHERE id < 4")
    assert planted.answer(30).progress().answered == 30
    sql(laptop, "UPDATE captures SET frame_key = '1/day/lost.jpg'")
    with pytest.raises(InputError, match="most frames cannot be read"):
        planted.review()


def test_a_long_history_is_thinned_at_random(study, monkeypatch):
    camera = PlantedStudy(study).add("far", [0.5] * 20, faces_a_frame=2)
    monkeypatch.setattr(heads, "POOL_FRAMES", 50)
    monkeypatch.setattr(heads, "POOL_SIGHTINGS", 1)
    with study.database.read() as connection:
        pool = heads.pool(connection, 1, camera, ())
    assert 30 < pool.frames < 70 and 70 < np.mean([head.capture_id for head in pool.heads]) < 130


@pytest.mark.parametrize(("reviewer", "message"), [("ana", "no heads to review"), (" ", "takes a name")])
def test_mistakes_get_a_message(laptop, reviewer, message):
    with pytest.raises(InputError, match=message):
        Review(laptop, Query(), reviewer)


@pytest.mark.parametrize(("x", "y"), [(100, 50), (0, 0), (190, 90)])
def test_the_head_is_in_the_middle_of_its_crop_even_at_an_edge(x, y):
    frame = np.zeros((100, 200), np.uint8)
    frame[y : y + 10, x : x + 10] = 255
    blue = np.asarray(Image.open(io.BytesIO(crop_jpeg(jpeg(frame), (x, y, x + 10, y + 10)))))[:, :, 2]
    assert np.argwhere(blue > 128).mean(axis=0) == pytest.approx([SIDE / 2] * 2, abs=8)
