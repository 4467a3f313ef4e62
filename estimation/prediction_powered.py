"""Prediction-powered inference (PPI++; Angelopoulos, Duchi and Zrnic, 2023) from checked heads.

PPI++ adds to the sample's total a multiple of the gap between the model's counts in the population and in the sample.
Here the prediction is a head's stratum, and each stratum has its own multiple. The multiples with the least variance
are the shares of each answer in the stratum, so the estimate is each stratum's size in the population times those.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from estimation.checks import IN_RATE, LISTED, READABLE, Answer, Sample, Stratum
from estimation.fixed_effects import Floats
from estimation.intervals import Interval, Z, t_quantile, wilson

STRATA = {stratum: at for at, stratum in enumerate(Stratum)}
ANSWERS = {answer: at for at, answer in enumerate(Answer)}
AS_MASK, AS_BARE, UNCOUNTED = range(3)
OUTCOMES: dict[str | None, int] = {"mask": AS_MASK, "no_mask": AS_BARE}
MASKED, BARE, MISSED = ANSWERS[Answer.masked], ANSWERS[Answer.bare], STRATA[Stratum.missed]
FALSE_FACES = [ANSWERS[Answer.facing_away], ANSWERS[Answer.not_a_person]]
TINY = 1e-9
# The weight of an answer that a stratum has not given yet, in the variance. Without it, a good model's intervals miss.
UNSEEN = 0.3
# The faces that a model never lists move the log odds of a rate by about this much, times the square of the share of
# the listed faces that it leaves uncounted. benchmarks/review_photos.py checks the resulting intervals.
UNLISTED = 1.5


@dataclass(frozen=True)
class Sums:
    """Weighted sums over checked units. The first axis of each array holds several such sums side by side."""

    answers: Floats
    """Heads by stratum, answer and what they were counted as."""
    checked: Floats
    """Heads by stratum. Missed faces are measured against all listed heads, so their entry holds those."""
    population: Floats
    """The same in the population, scaled to the sample's size."""
    frames: Floats
    """The population's frames, on that scale."""
    crowds: Floats
    """For labelled frames: 1, the faces and their square, false faces of both classes, and those times the faces."""

    @classmethod
    def of_units(cls, samples: Sequence[Sample]) -> Self:
        """One entry for each unit."""
        units, strata = sum(len(sample.units) for sample in samples), len(STRATA)
        shapes = (strata, len(ANSWERS), 3), (strata,), (strata,), (), (7,)
        sums, first = cls(*(np.zeros((units, *shape)) for shape in shapes)), 0
        for sample in samples:
            sums._fill(slice(first, first := first + len(sample.units)), sample)
        return sums

    def _fill(self, rows: slice, sample: Sample) -> None:
        answers, checked = self.answers[rows], self.checked[rows]
        for at, unit in enumerate(sample.units):
            for stratum, counted_as, answer, share in unit:
                checked[at, STRATA[stratum]] += share
                if answer:
                    answers[at, STRATA[stratum], ANSWERS[answer], OUTCOMES.get(counted_as, UNCOUNTED)] += share
        listed = checked[:, :MISSED].sum(axis=1)
        checked[:, MISSED] = listed * sample.whole_frames
        self.population[rows], self.frames[rows] = checked, 1
        if (known := sample.population) and known.size:
            shares = np.array([known.heads.get(stratum, 0) / known.size for stratum in LISTED] + [1])
            self.population[rows], self.frames[rows] = listed[:, None] * shares, listed * known.frames / known.size
        if sample.whole_frames:
            faces = answers[:, :, [MASKED, BARE]].sum(axis=(1, 2, 3))[:, None]
            false = answers[:, :, FALSE_FACES, :UNCOUNTED].sum(axis=(1, 2))
            self.crowds[rows] = np.hstack([np.ones_like(faces), faces, faces * faces, false, faces * false])
        else:
            # A head's weight is in inverse proportion to the probability with which it was drawn.
            weights = checked @ (self.population[rows].sum(axis=0) / np.maximum(checked.sum(axis=0), TINY))
            answers *= weights[:, None, None, None]
            checked *= weights[:, None]

    def total(self) -> Self:
        return type(self)(*(array.sum(axis=0, keepdims=True) for array in self._arrays()))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*(ours - theirs for ours, theirs in zip(self._arrays(), other._arrays(), strict=True)))

    def _arrays(self) -> list[Floats]:
        return [getattr(self, each.name) for each in fields(self)]

    def estimate(self) -> Floats:
        """The population's heads by stratum, answer and what they were counted as."""
        seen = self.checked > TINY
        heads = self.answers * (self.population * seen / np.maximum(self.checked, TINY))[:, :, None, None]
        # Until a stratum has an answer, the model is taken at its word.
        for stratum, answer in zip(IN_RATE, (MASKED, BARE), strict=True):
            at = STRATA[stratum]
            heads[:, at, answer, OUTCOMES[stratum]] += self.population[:, at] * ~seen[:, at]
        return heads


def with_covariance(samples: Sequence[Sample], statistic: Callable[[Sums], Floats]) -> tuple[Floats, Floats]:
    """The statistic's values, and their covariance by the jackknife, which leaves out one head or frame at a time."""
    units = Sums.of_units(samples)
    total, count = units.total(), len(units.frames)
    values, left_out = statistic(total)[0], statistic(total - units)
    left_out -= left_out.mean(axis=0)
    covariance = left_out.T @ left_out * (count - 1) / count
    # The jackknife cannot see an answer that is rare and has not come up yet, so the effect of one more is added.
    drawn = Counter(head.stratum for sample in samples for head in sample.heads)
    given = Counter((head.stratum, head.answer) for sample in samples for head in sample.heads)
    for stratum in Stratum if total.crowds.any() else LISTED:
        for answer in READABLE:
            change = statistic(_with_one_more(total, stratum, answer, drawn[stratum]))[0] - values
            covariance += UNSEEN * np.outer(change, change) / (1 + given[stratum, answer])
    if not total.crowds.any():
        for guess in _with_unlisted_faces(total, all(sample.lists_heads for sample in samples)):
            change = statistic(guess)[0] - values
            covariance += np.outer(change, change)
    return values, covariance


def _with_unlisted_faces(total: Sums, lists_heads: bool) -> Iterator[Sums]:
    """The sums as they may be, one standard error away, if the faces that no review can show were among them.

    The smaller and darker the faces, the more of them a model misses, and the more a mask decides which. The share that
    it lists but cannot count measures that difficulty on the camera itself, so the error grows with its square.
    """
    faces = total.estimate()[0][:, [MASKED, BARE]]
    log_odds = UNLISTED * (faces[:, :, UNCOUNTED].sum() / max(faces.sum(), TINY)) ** 2
    answers = total.answers.copy()
    for answer, step in ((MASKED, log_odds / 2), (BARE, -log_odds / 2)):
        answers[:, :, answer, UNCOUNTED] += np.expm1(step) * total.answers[:, :, answer].sum(axis=-1)
    yield replace(total, answers=answers)
    if not lists_heads:
        # A model that looks for faces misses far more. They move a rate about as far again as its uncounted ones do.
        answers = total.answers.copy()
        answers[:, :, [MASKED, BARE], UNCOUNTED] *= 2
        yield replace(total, answers=answers)


def _with_one_more(total: Sums, stratum: Stratum, answer: Answer, drawn: int) -> Sums:
    at, answers, checked = STRATA[stratum], total.answers.copy(), total.checked.copy()
    weight = checked[0, at] / drawn if drawn and at != MISSED else 1
    answers[0, at, ANSWERS[answer], OUTCOMES.get(stratum, UNCOUNTED)] += weight
    checked[0, at] += weight * (at != MISSED)
    return replace(total, answers=answers, checked=checked)


def checked_rate(samples: Sequence[Sample]) -> Interval | None:
    """The mask rate in the frames that the samples were drawn from. None until a head was called masked or bare."""
    if not any(head.answer in READABLE for sample in samples for head in sample.heads):
        return None

    def statistic(sums: Sums) -> Floats:
        heads = sums.estimate().sum(axis=(1, 3))
        return np.asarray(heads[:, [MASKED]] / np.maximum(heads[:, [MASKED]] + heads[:, [BARE]], TINY))

    (rate,), ((variance,),) = (each.tolist() for each in with_covariance(samples, statistic))
    variance *= (t_quantile(sum(len(sample.units) for sample in samples) - 1) / Z) ** 2
    # Wilson's interval keeps within 0 and 1. At either end, its size is such that the margin is the same.
    return wilson(rate, max(rate * (1 - rate), Z * variance**0.5) / max(variance, TINY))
