"""Simulated reviews of a camera whose true rate is known, for the tests and benchmarks/review_coverage.py."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from estimation.allocation import next_strata
from estimation.checks import IN_RATE, LISTED, Answer, CheckedHead, Population, Sample, Stratum
from estimation.intervals import Z, wilson

ANSWERS = (Answer.masked, Answer.bare, Answer.facing_away, Answer.cant_tell)


@dataclass(frozen=True)
class Camera:
    """For each of `ANSWERS`, the share of such heads in each of the strata of `LISTED`. The rest are missed."""

    masked: tuple
    bare: tuple
    away: tuple = (0.01, 0.03, 0.02, 0.04, 0.02, 0.04, 0.06, 0.78)
    unclear: tuple = (0.05, 0.05, 0.2, 0.2, 0.1, 0.2, 0.2, 0)
    away_per_face: float = 0.5
    unclear_per_face: float = 0.05

    def heads(self, random, rate, faces):
        """Heads by answer and stratum."""
        sizes = np.array([rate, 1 - rate, self.away_per_face, self.unclear_per_face]) * faces
        return random.poisson(sizes[:, None] * np.array([self.masked, self.bare, self.away, self.unclear]))


# Like real faces of 14 pixels: 63% are counted, 16% are listed but not counted, and 21% are never listed.
DISTANT = Camera((0.68, 0.03, 0.03, 0.01, 0.01, 0.03, 0.01, 0), (0.05, 0.50, 0.02, 0.08, 0.02, 0.02, 0.07, 0.02))
# Like 9 pixels at night: 31% are counted and 38% are never listed. Those are bare more often than the others.
POOR = Camera((0.35, 0.05, 0.09, 0.04, 0.04, 0.08, 0.04, 0.02), (0.07, 0.15, 0.04, 0.08, 0.04, 0.04, 0.08, 0.03))
GOOD = Camera(
    (0.93, 0.01, 0.02, 0, 0.01, 0.03, 0, 0), (0.01, 0.93, 0, 0.02, 0.01, 0, 0.03, 0), (0.01, 0.01, 0, 0, 0, 0, 0, 0.98)
)


def review(random, heads, answers, batch=10):
    """Draws and answers as `maskwatch review` does."""
    sizes = dict(zip(LISTED, heads.sum(axis=0).tolist(), strict=True))
    population, checked, drawn = Population(int(heads.sum()) // 4, sizes), [], Counter()
    for _ in range(answers // batch):
        for stratum, count in next_strata(population, checked, drawn, sizes, batch).items():
            own = heads[:, LISTED.index(stratum)]
            given = random.choice(len(ANSWERS), count, p=own / own.sum())
            checked += [CheckedHead(stratum, stratum, ANSWERS[at]) for at in given]
            drawn[stratum] += count
    return Sample([[head] for head in checked], False, population)


def raw_rate(heads):
    masked, unmasked = heads.sum(axis=0)[:2].tolist()
    return wilson(masked / (masked + unmasked), masked + unmasked)


def answers_alone(heads, width):
    """How many heads, drawn at random and answered without a model's help, give an interval of this width."""
    masked, bare = heads[:2].sum(axis=1)
    return masked * bare / (masked + bare) ** 3 * heads.sum() * (2 * Z / width) ** 2


def labelled_frame(masked=0, bare=0, mask_as_mask=0, mask_as_bare=0, bare_as_mask=0, bare_as_bare=0, *false):
    """One frame's checked heads. `false` are the false faces that were counted as masked, and as bare."""
    counted = {
        Answer.masked: (mask_as_mask, mask_as_bare, masked - mask_as_mask - mask_as_bare),
        Answer.bare: (bare_as_mask, bare_as_bare, bare - bare_as_mask - bare_as_bare),
        Answer.not_a_person: false,
    }
    return [
        head
        for answer, counts in counted.items()
        for stratum, count in zip((*IN_RATE, Stratum.missed), counts, strict=False)
        for head in [CheckedHead(stratum, stratum, answer)] * count
    ]
