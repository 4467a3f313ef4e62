"""What checked heads say about a model and a camera, apart from the rate. Each head weighs as it was drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estimation.checks import Answer, Sample, Stratum
from estimation.fixed_effects import Floats
from estimation.prediction_powered import ANSWERS, AS_BARE, AS_MASK, BARE, MASKED, STRATA, TINY, UNCOUNTED, Sums

LEAST_ANSWERS_FOR_UNFIT = 20
# Faint candidates are left out of the share that can't be told: a good camera may have a crowd far in the background.
FACES = (Stratum.mask, Stratum.no_mask, Stratum.unsure_mask, Stratum.unsure_no_mask, Stratum.unsure)


@dataclass(frozen=True)
class Findings:
    model_rate: float | None
    """The raw rate in the frames that the samples were drawn from."""
    agreement: float | None
    """Of the faces that both the model and the person called masked or bare, the share that they called the same."""
    worn_wrongly: float | None
    """Of the faces that could be told. This and the next come from review alone: labels call both kinds unsure."""
    cant_tell: float | None
    """Of the faces that the model counted, as unsure too."""
    unfit: bool


def findings(samples: Sequence[Sample]) -> Findings:
    total = Sums.of_units(samples).total()
    sightings, heads = total.estimate()[0].sum(axis=(0, 1)), _answered(total).sum(axis=0)
    reviews = [sample for sample in samples if not sample.whole_frames]
    reviewed = _answered(Sums.of_units(reviews).total()).sum(axis=2)
    wrongly, unclear = ANSWERS[Answer.worn_wrongly], ANSWERS[Answer.cant_tell]
    faces = reviewed[[STRATA[stratum] for stratum in FACES]].sum(axis=0)
    cant_tell = _share(faces[unclear], faces[[MASKED, BARE, wrongly, unclear]].sum())
    agreeing = heads[MASKED, AS_MASK] + heads[BARE, AS_BARE]
    return Findings(
        model_rate=_share(sightings[AS_MASK], sightings[:UNCOUNTED].sum()),
        agreement=_share(agreeing, heads[[MASKED, BARE], :UNCOUNTED].sum()),
        worn_wrongly=_share(reviewed[:, wrongly].sum(), reviewed[:, [MASKED, BARE, wrongly]].sum()),
        cant_tell=cant_tell,
        unfit=(cant_tell or 0) > 0.5 and sum(sample.answers for sample in reviews) >= LEAST_ANSWERS_FOR_UNFIT,
    )


def _answered(total: Sums) -> Floats:
    """The estimate without the strata that have no answer yet, where it takes the model at its word."""
    return np.asarray(total.estimate()[0] * (total.checked[0] > TINY)[:, None, None])


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > TINY else None
