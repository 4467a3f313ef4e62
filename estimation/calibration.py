"""Turns checked heads into a detector's error rates, which carry their correction over to any period.

The share of masked faces among those that a model calls masked changes when a mandate comes. How often it finds and
confuses each class does not. At the sampled frames' raw rate, the correction gives the prediction-powered estimate.
"""

from collections.abc import Sequence

import numpy as np

from estimation.checks import READABLE, Sample
from estimation.correction import Calibration
from estimation.errors import EstimationError
from estimation.fixed_effects import Floats
from estimation.intervals import Z
from estimation.prediction_powered import BARE, FALSE_FACES, MASKED, TINY, UNCOUNTED, Sums, with_covariance

LEAST_FRAMES = 10
LEAST_ANSWERS = 50
LEAST_FACES = 10


def calibrate(samples: Sequence[Sample]) -> Calibration:
    """Raises EstimationError, which says what is lacking, where the samples cannot give a correction."""
    _require_enough(samples)
    values, covariance = with_covariance(samples, _parameters)
    mask_as_mask, mask_as_bare, bare_as_mask, bare_as_bare = values[:4]
    gradient = np.array([bare_as_bare, -bare_as_mask, -mask_as_bare, mask_as_mask, 0, 0])
    if mask_as_mask * bare_as_bare - mask_as_bare * bare_as_mask <= Z * np.sqrt(gradient @ covariance @ gradient):
        raise EstimationError(
            "on these faces the detector does not clearly tell masked from bare, so its rates cannot be "
            "corrected: check more of them, and check that the classes are not swapped"
        )
    # How unclear faces are read is a further error. It shows only away from the rate of the sampled frames.
    doubt = _parameters(Sums.of_units(samples).total(), unclear_as_false=1)[0] - values
    covariance += np.outer(doubt, doubt)
    return Calibration(sum(len(sample.units) for sample in samples), values.tolist(), covariance.tolist())


def _require_enough(samples: Sequence[Sample]) -> None:
    frames = sum(len(sample.units) for sample in samples if sample.whole_frames)
    answers = sum(sample.answers for sample in samples)
    heads = [head for sample in samples for head in sample.heads]
    masked, bare = (sum(head.share for head in heads if head.answer == each) for each in READABLE)
    if (frames < LEAST_FRAMES and answers < LEAST_ANSWERS) or min(masked, bare) < LEAST_FACES:
        raise EstimationError(
            f"a correction needs {LEAST_ANSWERS} answers or {LEAST_FRAMES} labelled frames, with {LEAST_FACES} masked "
            f"and {LEAST_FACES} bare faces; there are {answers} answers and {frames} frames, with {masked:.0f} and "
            f"{bare:.0f}"
        )


def _parameters(sums: Sums, unclear_as_false: float = 0.5) -> Floats:
    """`Calibration.parameters` for each of the sums.

    Some counted faces could not be classed by the person. The model may read them rightly, so that they move with the
    true rate, or they may be as good as false faces. No answer can tell, so the middle is taken.
    """
    heads = sums.estimate().sum(axis=1)
    sightings, true = heads[:, :, :UNCOUNTED], heads[:, [MASKED, BARE]]
    false, of_faces = sightings[:, FALSE_FACES].sum(axis=1), true[:, :, :UNCOUNTED]
    false += unclear_as_false * (sightings.sum(axis=1) - false - of_faces.sum(axis=1))
    of_faces = of_faces * ((sightings.sum(axis=1) - false) / np.maximum(of_faces.sum(axis=1), TINY))[:, None]
    faces = np.maximum(true.sum(axis=2, keepdims=True), TINY)
    with_crowd = false * _share_with_crowd(sums.crowds)
    per_face = of_faces / faces + with_crowd[:, None] / faces.sum(axis=1, keepdims=True)
    return np.hstack([per_face.reshape(-1, 4), (false - with_crowd) / np.maximum(sums.frames, TINY)[:, None]])


def _share_with_crowd(crowds: Floats) -> Floats:
    """Some false faces come with the scene (a lamp) and some with the crowd (the back of a head).

    A line through false against true faces a frame parts them, so that the correction carries over to busier and
    quieter times. Only labelled frames give that line. Without it, all false faces are taken to come with the crowd.
    """
    frames, faces, squares, false, products = np.split(crowds, [1, 2, 3, 5], axis=1)
    mean = faces / np.maximum(frames, 1)
    slope = (products - mean * false) / np.maximum(squares - mean * faces, TINY)
    return np.where((false > 0) & (frames >= LEAST_FRAMES - 1), slope * faces / np.maximum(false, TINY), 1).clip(0, 1)
