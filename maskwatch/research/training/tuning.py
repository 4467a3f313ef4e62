"""Fits a counting rule to labelled samples by cross-validation, and finds the range in which the result is fair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inference.detections import DetectionBatch
from inference.faces import CLASSES
from inference.light import Light
from inference.rule import Rule
from inference.rule.claims import Claims
from maskwatch.labels.boxes import MASK, NO_MASK, Bools, Floats, Ints, Predictions
from maskwatch.labels.confusion import NOTHING, Matching
from maskwatch.labels.matching import IGNORED
from maskwatch.research.evaluation.scoring import Scored
from maskwatch.research.training.distant import Sample
from maskwatch.research.training.measures import class_bias, gap, share_counted

FOLDS = 5
FEWEST_FACES = 15
"""Of each class, for a sample to steer the rule."""
FEWEST_FACES_FOR_CLAIM = 150
"""Of each class, for a sample to show that a model is fair. With fewer, an unfair one often passes by chance."""
MAX_FAIR_BIAS = 0.06

TUNED_WIDTHS = 3
STEPS = np.array([-0.05, -0.02, -0.005, 0.005, 0.02, 0.05])
MAX_SHIFT = 0.15
CERTAINTY_LIMITS = (0.5, 0.78)
"""Few faces in poor light are read with more certainty than this, so a higher bar would lose most of one class."""
SWEEPS = 3
COUNTED_WEIGHT = 0.2
"""Bias comes first: near the fair limit, a point of it costs as much as ten points of the share counted."""
GAP_WEIGHT = 1.0
CHANGE_WEIGHT = 2.0
"""Times the squared change in the rule. It keeps a few noisy frames from moving the rule far."""


class Tally:
    """A sample's detections, matched once to its labels, so that any rule's counts take only a few array operations."""

    def __init__(self, sample: Sample) -> None:
        batch, self._truth = DetectionBatch.of(sample.detections), sample.truth
        batch = batch[np.lexsort((batch.frame_index, -batch.detections.face_score))]  # as `Matching` will sort them
        found = self._detections = batch.detections
        label = found.class_id.astype(np.int64)
        boxes = Predictions(batch.frame_index, found.xyxy.astype(float), label, found.face_score.astype(float), label)
        matching = Matching(sample.truth, boxes, sample.iou)
        matches = matching.match_counted()
        self._photo, self._true_class, self._judged = boxes.picture, matching.true_classes(matches), matches != IGNORED
        self.simulated = sample.simulated

    def counts(self, rule: Rule, photos: Bools) -> Ints:
        """The chosen photos' confusion matrix, as a stack of one. Only the columns of mask and no_mask are exact."""
        found, truth = self._detections, self._truth
        read, counts = rule.read(found, rule.face_scores(found)), np.zeros((1, NOTHING + 1, NOTHING + 1), np.int64)
        chosen = photos[self._photo] & self._judged
        for label in (MASK, NO_MASK):
            counts[0, :, label] = np.bincount(self._true_class[chosen & (read == label)], minlength=NOTHING + 1)
        labelled = np.bincount(truth.label[photos[truth.picture] & ~truth.ignore], minlength=NOTHING)
        counts[0, :NOTHING, NOTHING] = labelled - counts[0, :NOTHING].sum(axis=1)
        return counts


def with_settings(rule: Rule, settings: Floats) -> Rule:
    """`settings` are the certainties of mask and no_mask, then a tilt and then a rise for each of the first widths.

    A tilt raises the threshold of mask and lowers that of no_mask. A rise raises both. Their mean never falls, since
    it keeps false faces out, of which labelled frames hold too few to tell.
    """
    mask, no_mask = settings[:2].round(3).tolist()
    tilts, rises = settings[2:].reshape(2, TUNED_WIDTHS)
    shifts = np.array(rule.threshold_shifts, float)
    shifts[:TUNED_WIDTHS, 1:] += np.column_stack([rises + tilts, rises - tilts])
    # Under this score a proposal may have missed the second stage, and must not be counted unread.
    shifts[:, 1:] = np.maximum(shifts[:, 1:], [rule.verify_tiny_from - rule.thresholds[name] for name in CLASSES[:2]])
    certainty = rule.certainty | {"mask": mask, "no_mask": no_mask}
    return replace(rule, certainty=certainty, threshold_shifts=shifts.round(3).tolist())


def cost(rule: Rule, tallies: Sequence[Tally], photos: Bools) -> float:
    """The bias is squared, so that the worst conditions steer the rule. False faces count only in photos as given."""
    counts = np.concatenate([tally.counts(rule, photos) for tally in tallies])
    as_given = np.array([not tally.simulated for tally in tallies])
    errors = class_bias(counts) ** 2 / MAX_FAIR_BIAS + GAP_WEIGHT * np.abs(gap(counts)) * as_given
    return float(np.nan_to_num(errors - COUNTED_WEIGHT * share_counted(counts), nan=1).mean())


def fit_rule(rule: Rule, tallies: Sequence[Tally], photos: Bools) -> Rule:
    """Changes one setting at a time, for as long as that lowers the cost on the chosen photos."""
    limits = np.transpose(
        [CERTAINTY_LIMITS] * 2 + [(-MAX_SHIFT, MAX_SHIFT)] * TUNED_WIDTHS + [(0, MAX_SHIFT)] * TUNED_WIDTHS
    )
    start = best = np.array([rule.certainty["mask"], rule.certainty["no_mask"], *[0] * 2 * TUNED_WIDTHS])

    def total(settings: Floats) -> float:
        return cost(with_settings(rule, settings), tallies, photos) + CHANGE_WEIGHT * math.dist(settings, start) ** 2

    for direction in np.tile(np.eye(len(start)), (SWEEPS, 1)):
        best = min([best, *np.clip(best + STEPS[:, None] * direction, *limits)], key=total)
    return with_settings(rule, best)


@dataclass(frozen=True)
class Tuned:
    rule: Rule
    """Fitted to all the photos, with the fair range that the out-of-fold counts show."""
    scored: list[Scored]
    """For each sample. Every photo is counted by a rule that was fitted without it, so these do not flatter."""


def tune(rule: Rule, samples: Sequence[Sample]) -> Tuned:
    """The samples show the same photos in the same order, so that all copies of a photo fall in one fold."""
    tallies = [Tally(sample) for sample in samples if fewest_faces(sample) >= FEWEST_FACES]
    folds = np.arange(samples[0].truth.pictures) % FOLDS
    rules = [fit_rule(rule, tallies, folds != fold) for fold in range(FOLDS)]
    scored = [sample.scored([rules[fold] for fold in folds]) for sample in samples]
    enough = [each for each in zip(samples, scored, strict=True) if fewest_faces(each[0]) >= FEWEST_FACES_FOR_CLAIM]
    return Tuned(with_fair_range(fit_rule(rule, tallies, folds >= 0), [Bias.of(*each) for each in enough]), scored)


def fewest_faces(sample: Sample) -> int:
    return int(np.bincount(sample.truth.label[~sample.truth.ignore], minlength=2)[:2].min())


class Bias(NamedTuple):
    light: Light
    face_width: float
    """The median of the counted faces' own boxes, which is what a study can see of its cameras."""
    class_bias: float

    @classmethod
    def of(cls, sample: Sample, scored: Scored) -> "Bias":
        boxes = scored.predictions.xyxy[np.isin(scored.predictions.counted, (MASK, NO_MASK))]
        width = float(np.median(boxes[:, 2] - boxes[:, 0])) if len(boxes) else np.inf
        return cls(sample.light, width, float(class_bias(scored.confusion().sum(axis=0, keepdims=True))[0]))


def with_fair_range(rule: Rule, measured: Sequence[Bias]) -> Rule:
    """A light is fair from the least width above every unfair one. An unmeasured light keeps the cautious default."""

    def least_width(light: Light, default: float | None) -> float | None:
        own = [bias for bias in measured if bias.light == light]
        unfair = max((bias.face_width for bias in own if not bias.class_bias <= MAX_FAIR_BIAS), default=0)
        # Two cameras at one distance give nearly the same width, and the fairer one must not speak for both.
        fair = [round(bias.face_width, 1) for bias in own if bias.face_width > 1.1 * unfair]
        return min(fair, default=None) if own else default

    good, poor = least_width("good", Claims.fair_width_good_light), least_width("poor", Claims.fair_width_poor_light)
    return replace(rule, fair_width_good_light=good, fair_width_poor_light=poor)
