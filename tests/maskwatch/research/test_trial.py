from pathlib import Path

import numpy as np
import pytest

from inference.detections import Detections
from inference.rule import Rule
from inference.stages.pyramid import pyramid
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.boxes import MASK, NO_MASK
from maskwatch.labels.confusion import NOTHING
from maskwatch.research.training import trial
from maskwatch.research.training.measures import bias_at, gap
from maskwatch.research.training.photos import Photo

BOXES = [(30.0 * n, 0.0, 30.0 * n + 20, 20.0) for n in range(20)]
FACES = tuple(LabelledFace(box, ("mask", "no_mask")[n % 2]) for n, box in enumerate(BOXES))


def trial_of(monkeypatch, masked, bare, frames=60):
    """A model whose face scores for each class are spread around these two."""
    rng = np.random.default_rng(0)

    class Detector:
        rule = Rule(dict.fromkeys(("mask", "no_mask", "unsure"), 0.45))

        def __init__(self, *_):
            pass

        def detect(self, _):
            face = rng.normal([masked, bare] * 10, 0.1)
            return Detections(*map(np.float32, (BOXES, face, [(1, 0, 0), (0, 1, 0)] * 10)))

    monkeypatch.setattr(trial, "Detector", Detector)
    photo = Photo(pyramid(np.zeros((1, 1, 3), np.uint8)), np.array(BOXES), np.arange(20) % 2)
    return trial.Trial("model", [(LabelledImage(Path(), FACES), photo)] * frames)


@pytest.mark.parametrize(("masked", "bare"), [(0.6, 0.45), (0.45, 0.6), (0.5, 0.5)])
def test_a_balanced_rule_counts_fresh_frames_at_their_rate(monkeypatch, masked, bare):
    rule, _ = trial_of(monkeypatch, masked, bare).balanced()
    fresh = trial_of(monkeypatch, masked, bare, frames=300)
    before, after = (gap(fresh.scored(own).confusion().sum(0, keepdims=True))[0] for own in (fresh.rule, rule))
    assert abs(after) < 0.025 and (masked == bare or abs(before) > 0.1)


@pytest.mark.parametrize(
    ("scores", "words"),
    [((0.8, 0.8), "It is better in share_counted"), ((0.35, 0.35), "is worse in"), ((0.5, 0.5), "not clearly better")],
)
def test_the_advice_follows_the_held_out_frames(monkeypatch, scores, words):
    before, after = trial_of(monkeypatch, 0.5, 0.5), trial_of(monkeypatch, *scores)
    assert words in trial.advice(trial.compare(before, after, after.balanced()[1]))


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
