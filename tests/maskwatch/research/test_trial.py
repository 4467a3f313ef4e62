from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.detections import Detections
from inference.rule import Rule
from inference.rule.claims import FairRange
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.boxes import MASK, NO_MASK
from maskwatch.labels.confusion import NOTHING
from maskwatch.research.training import distant, trial
from maskwatch.research.training.measures import bias_at, gap
from maskwatch.research.training.tuning import Bias, Tally, tune, with_fair_range

BOXES = [(30.0 * n, 0.0, 30.0 * n + 20, 20.0) for n in range(20)]
FACES = tuple(LabelledFace(box, ("mask", "no_mask")[n % 2]) for n, box in enumerate(BOXES))
RULE = Rule(
    dict.fromkeys(("mask", "no_mask", "unsure"), 0.45),
    [[6, 0, 0], [11, 0, 0], [20, 0, 0]],
    certainty=dict.fromkeys(("mask", "no_mask", "unsure"), 0.7),
)


def sample_of(masked, bare, frames=60):
    """From a model whose scores for each class are spread around these two."""
    scores = np.random.default_rng(frames).normal([masked, bare] * 10, 0.1, (frames, 20))
    found = [Detections.of_faces(*map(np.float32, (BOXES, own, [(1, 0, 0), (0, 1, 0)] * 10))) for own in scores]
    return distant.Sample("frames", "good", [LabelledImage(Path(), FACES)] * frames, found, simulated=False)


@pytest.mark.parametrize(("masked", "bare"), [(0.6, 0.45), (0.45, 0.6), (0.5, 0.5)])
def test_a_tuned_rule_counts_fresh_frames_at_their_rate(masked, bare):
    rule, fresh = tune(RULE, [sample_of(masked, bare)]).rule, sample_of(masked, bare, frames=300)
    before, after = (gap(fresh.scored(own).confusion().sum(0, keepdims=True))[0] for own in (RULE, rule))
    assert abs(after) < 0.025 and (masked == bare or abs(before) > 0.1)
    assert rule.fair_range == FairRange(20, None)


def test_a_bias_that_tuning_cannot_mend_leaves_no_fair_range():
    assert tune(RULE, [sample_of(0.9, 0.25)]).rule.fair_range == FairRange(None, None)


def test_a_tally_counts_as_the_full_scoring_does():
    sample = sample_of(0.6, 0.45)
    counts = Tally(sample).counts(RULE, np.ones(60, bool))[0]
    assert counts.tolist() == sample.scored(RULE).confusion().sum(0).tolist()


@pytest.mark.parametrize(
    ("biases", "width"),
    [
        ({7: 0.05, 9: 0.04}, 7),
        ({7: 0.05, 9: 0.07, 9.2: 0.05, 11: 0.06}, 11),
        ({7: 0.01, 9: np.nan}, None),
        ({}, None),
    ],
)
def test_the_fair_range_begins_above_every_unfair_width(biases, width):
    measured = [Bias("poor", *each) for each in biases.items()]
    assert with_fair_range(RULE, measured).fair_range == FairRange(20, width)


@pytest.mark.parametrize(
    ("scores", "words"),
    [((0.8, 0.8), "It is better in"), ((0.35, 0.35), "is worse in"), ((0.5, 0.5), "not clearly better")],
)
def test_the_advice_follows_the_held_out_frames(scores, words):
    before, after = (trial.figures([own], [own.scored(RULE)]) for own in (sample_of(0.5, 0.5), sample_of(*scores)))
    assert words in trial.advice(trial.compare(before, after))


def test_a_bias_that_rose_is_named_even_where_chance_could_explain_it():
    rows = [("map_2", 0.57, 0.68, "better"), ("class_bias", 0.044, 0.079, "unclear")]
    assert "class_bias rose from 4.4% to 7.9%" in trial.advice(
        [dict(zip(trial.COLUMNS, row, strict=True)) for row in rows]
    )


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(1, 900), st.integers(1, 1500)), max_size=12))
def test_packed_pictures_are_all_whole_and_never_overlap(shapes):
    pictures = [np.full((*shape, 3), number, np.uint8) for number, shape in enumerate(shapes)]
    frames = distant.pack([*pictures, None])
    assert sorted(each.photo for placed in frames for each in placed) == list(range(len(shapes)))
    for placed in frames:
        frame = distant.draw_frame(placed)
        for photo, left, top, pixels in placed:
            assert np.array_equal(frame[top : top + len(pixels), left : left + pixels.shape[1]], pictures[photo])


def test_the_errors_in_the_rate():
    counts = np.zeros((1, NOTHING + 1, NOTHING + 1))
    counts[0, MASK, [MASK, NOTHING]], counts[0, NO_MASK, [NO_MASK, NOTHING]] = (70, 130), (45, 55)
    counts[0, NOTHING, MASK] = 5
    assert gap(counts) == pytest.approx(75 / 120 - 2 / 3)
    assert bias_at(0.5, counts) == pytest.approx(0.35 / 0.8 - 0.5)


def test_copies_of_a_frame_are_held_out_together_and_a_small_set_is_kept_whole():
    images = [LabelledImage(Path(f"{n}.jpg"), FACES) for n in range(200)]
    for n, image in enumerate(images):
        image.path.write_text(str(n % 100))
    held = trial.hold_out(images)
    assert 30 <= len(held) <= 70 and {(n + 100) % 200 for n in held} == set(held)
    assert trial.hold_out(images[:8]) == []
