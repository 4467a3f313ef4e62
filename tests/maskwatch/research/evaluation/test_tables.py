from pathlib import Path
from statistics import mean, stdev

import numpy as np
import pytest

from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.precision import Ranking
from maskwatch.research.evaluation.sensitivity import two_proportion_test

MASK, NO_MASK, UNSURE, FACE = 1, 2, 3, 4
IGNORED = {"iscrowd": 1}


def test_the_papers_p_values():
    assert round(two_proportion_test(0.286, 165, 0.327, 335)[1], 3) == 0.353
    assert two_proportion_test(0.197, 120, 0.377, 380)[1] < 0.001
    assert two_proportion_test(1, 10, 1, 10) == (0, 1)


def test_the_bootstrap_finds_a_difference_between_like_groups_about_once_in_twenty(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 200)
    rng, weights = np.random.default_rng(0), [bootstrap.resample(60, seed) for seed in (1, 2)]

    def group():
        """A picture's faces are easy or hard together."""
        picture = np.arange(60).repeat(5)
        hit = rng.random(300) < rng.beta(2, 1, 60)[picture]
        order = np.argsort(-(rng.random(300) + 0.5 * hit))
        return Ranking(picture[order], hit[order], np.full(60, 5))

    ps = [bootstrap.p_value(group().resampled(weights[0]) - group().resampled(weights[1])) for _ in range(200)]
    assert 0.015 <= np.mean(np.array(ps) < 0.05) <= 0.09


def test_small_faces_in_crowds_are_found_out(scene, scores):
    crowds = [(n, [100 * k, 0, 10, 10], MASK) for n in range(1, 21) for k in range(5)]
    others = [(n, k, MASK) for n in range(21, 51) for k in range(4 - (n == 21))] + [(21, 9, UNSURE)]
    scene(crowds + others, [(*face, 0.9) for face in crowds[::5] + others[:-1]], pictures=52)
    size, crowd = scores()["sensitivity"]
    assert (size["first"], size["first_pictures"], size["second_pictures"]) == ("under 20 px", 20, 30)
    assert (crowd["first_pictures"], crowd["second_pictures"], crowd["measure"]) == (20, 32, "map")
    assert (size["first_ap"], size["second_ap"]) == pytest.approx((21 / 101, 1))
    assert size["p"] == two_proportion_test(21 / 101, 20, 1, 30)[1]
    assert (size["low"], size["high"], size["bootstrap_p"]) == pytest.approx((-80 / 101, -80 / 101, 2 / 1001))
    assert scores(small=5)["sensitivity"][0]["p"] is None


def test_counts(scene, scores):
    faces = [
        (1, 0, MASK),
        (1, 1, MASK),
        (1, 2, MASK),
        (1, 3, NO_MASK),
        (1, 4, UNSURE),
        (1, 5, FACE),
        (1, 6, MASK, IGNORED),
    ]
    said = {0: MASK, 1: NO_MASK, 3: NO_MASK, 4: MASK, 5: NO_MASK, 6: NO_MASK, 7: NO_MASK}
    scene(faces, [(1, place, label, 0.9) for place, label in said.items()] + [(1, 2, MASK, 0.1)])
    report = scores(threshold=0.5)
    assert [list(row.values()) for row in report["confusion"]] == [
        ["mask", 1, 1, 0, 0, 1],
        ["no_mask", 0, 1, 0, 0, 0],
        ["unsure", 1, 0, 0, 0, 0],
        ["face", 0, 1, 0, 0, 0],
        ["nothing", 0, 1, 0, 0, None],
    ]
    assert (report["precision"], report["recall"]) == (0.5, 0.5)
    assert list(report["rate"].values()) == pytest.approx([0.75, 0.4, -0.35, None, None, 1, 1, 1])
    assert report["ap"] == pytest.approx({"mask": (34 + 33 * 2 / 3) / 101, "no_mask": 0.5, "unsure": 0})
    assert report["map_2"] == pytest.approx((67 / 101 + 0.5) / 2)


def test_the_gaps_interval_is_that_of_a_proportion_when_faces_are_independent(scene, scores):
    scene([(n, 0, MASK) for n in range(1, 401)], [(n, 0, 1 + n % 2, 0.9) for n in range(1, 401)], pictures=400)
    rate = scores()["rate"]
    assert (rate["gap"], rate["gap_low"], rate["gap_high"]) == pytest.approx((-0.5, -0.549, -0.451), abs=0.008)


def test_results_are_counted_from_the_best_f1(scene, scores):
    found = [(1, 0, MASK, 0.9), (1, 1, MASK, 0.6), (1, 2, MASK, 0.3)] + [(1, k, MASK, 0.3) for k in range(5, 9)]
    scene([(1, k, MASK) for k in range(3)], found)
    assert [scores()[key] for key in ("threshold", "precision", "recall")] == [0.6, 1, 2 / 3]


def test_mafas_table(scene, scores):
    def kind(orientation, degree, occluder, **more):
        return {"attributes": {"orientation": orientation, "occ_degree": degree, "occ_type": occluder, **more}}

    faces = [(1, 0, MASK, kind(3, 2, 1)), (1, 1, MASK, kind("1", 3.0, 1, glasses=True)), (1, 2, MASK, kind(5, 4, 3))]
    faces += [(1, 3, NO_MASK), (1, 4, MASK, kind(3, 1, 1) | IGNORED)]
    scene(faces, [(1, place, 0, 1 - rank / 10) for rank, place in enumerate((4, 3, 0, 9, 1))])
    table = {row["value"]: (row["faces"], row["ap"], row["recall"]) for row in scores(threshold=0)["attributes"]}
    assert table["front"] == table["weak"] == table["simple"] == (1, 1, 1)
    assert table["left"] == table["medium"] == table["hybrid"] == (1, 0.5, 1)
    assert table["right"] == table["heavy"] == table["human body"] == (1, 0, 0)
    assert (table["complex"], table["masked"][0]) == ((0, None, None), 3)


def test_folds_give_a_mean_and_a_spread_and_may_each_have_their_own_file(scene, scores):
    faces = [(n, k, MASK) for n in (1, 2, 3) for k in range(3)]
    for fold in (1, 2, 3):
        scene(faces, [(n, k, MASK, 0.9) for n in (1, 2, 3) for k in range(fold)], pictures=3)
        Path("results.json").rename(f"{fold}.json")
    report, aps = scores(results="{fold}.json", folds=[1, 2, 3]), [34 / 101, 67 / 101, 1]
    assert [fold["map"] for fold in report["folds"]] == pytest.approx(aps)
    assert (report["map"], report["face_ap_at"]["0.75"]) == pytest.approx((mean(aps),) * 2)
    assert (report["sd"]["ap"]["mask"], report["rate"]["missed"]) == pytest.approx((stdev(aps), 3))


@pytest.mark.parametrize(
    ("faces", "boxes", "expected"),
    [
        ([], [], (None, None, None, None)),
        ([], [(1, 0, MASK, 0.9)], (None, None, 0, None)),
        ([(1, 0, MASK)], [], (0, 0, None, 0)),
        ([(1, 0, MASK)], [(1, 0, 0, 0.9)], (None, 1, 1, 1)),
        ([(1, 0, FACE)], [(1, 0, MASK, 0.9)], (None, 1, 1, 1)),
        ([(1, [5, 5, 0, 0], MASK)], [(1, [5, 5, 0, 0], MASK, 0.9)], (0, 0, 0, 0)),
    ],
)
def test_what_is_not_defined_is_null(scene, scores, faces, boxes, expected):
    scene(faces, boxes, pictures=6)
    report = scores()
    assert (report["map"], report["face_ap"], report["precision"], report["recall"]) == expected
