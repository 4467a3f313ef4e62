"""Decides where the next answers narrow the interval most (Neyman allocation). Standard library only."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from estimation.checks import Answer, CheckedHead, Population, Stratum

# The expected shares of masked and of bare faces in each stratum, before any answer. They only steer the draw.
EXPECTED = {
    Stratum.mask: (0.87, 0.06),
    Stratum.no_mask: (0.06, 0.87),
    Stratum.unsure_mask: (0.45, 0.2),
    Stratum.unsure_no_mask: (0.2, 0.45),
    Stratum.unsure: (0.2, 0.2),
    Stratum.faint_mask: (0.35, 0.15),
    Stratum.faint_no_mask: (0.15, 0.35),
    Stratum.other: (0.02, 0.05),
}
# The expectation counts as this many answers. With fewer, a lucky run of agreement would starve a stratum of checks.
EXPECTED_WEIGHT = 20


def next_strata(
    population: Population,
    answered: Iterable[CheckedHead],
    drawn: Mapping[Stratum, int],
    available: Mapping[Stratum, int],
    count: int,
) -> Counter[Stratum]:
    """How many of the next `count` heads to take from each stratum, of those `available`."""
    heads = list(answered)
    variances = {stratum: size**2 * _variance(stratum, heads) for stratum, size in population.heads.items()}
    taken: Counter[Stratum] = Counter()
    for _ in range(count):
        if open_strata := [stratum for stratum in variances if taken[stratum] < available.get(stratum, 0)]:
            taken[max(open_strata, key=lambda each: _gain(variances[each], drawn.get(each, 0) + taken[each]))] += 1
    return taken


def next_camera(sightings: Mapping[int, float], drawn: Mapping[int, int]) -> int:
    """The camera whose next answer most narrows the pooled rate, in which cameras weigh by their sightings."""
    return max(sightings, key=lambda camera: _gain(sightings[camera] ** 2, drawn.get(camera, 0)))


def _gain(variance: float, drawn: int) -> float:
    """The fall in a mean's variance from one more answer. The half keeps it finite for the first."""
    return variance / (drawn + 0.5) - variance / (drawn + 1.5)


def _variance(stratum: Stratum, answered: Sequence[CheckedHead]) -> float:
    """Of a head's part in the rate: 1 if it is masked, -1 if it is bare, and otherwise 0."""
    own = [head for head in answered if head.stratum == stratum]
    size = EXPECTED_WEIGHT + sum(head.share for head in own)
    masked, bare = (
        (EXPECTED_WEIGHT * expected + sum(head.share for head in own if head.answer == answer)) / size
        for expected, answer in zip(EXPECTED[stratum], (Answer.masked, Answer.bare), strict=True)
    )
    return masked + bare - (masked - bare) ** 2
