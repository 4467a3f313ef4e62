"""Measures a detector's missed, false and confused faces on labelled frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estimation.correction import Calibration
from estimation.errors import EstimationError

LEAST_FRAMES = 10
LEAST_FACES = 10
RESAMPLES = 1000


class FrameTally(NamedTuple):
    """One labelled frame. `mask_as_bare` is the number of masked faces that were counted as bare, and so on."""

    masked: int = 0
    bare: int = 0
    mask_as_mask: int = 0
    mask_as_bare: int = 0
    bare_as_mask: int = 0
    bare_as_bare: int = 0
    false_mask: int = 0
    false_bare: int = 0


def calibrate(frames: Sequence[FrameTally]) -> Calibration:
    """The detector's error rates, with their covariance from resampling whole frames."""
    tallies = np.array(frames, dtype=float).reshape(-1, len(FrameTally._fields))
    masked, bare = tallies[:, :2].sum(axis=0)
    if len(frames) < LEAST_FRAMES or min(masked, bare) < LEAST_FACES:
        raise EstimationError(
            f"a calibration needs {LEAST_FRAMES} frames, {LEAST_FACES} masked faces and {LEAST_FACES} bare ones; "
            f"the labels have {len(frames)}, {masked:.0f} and {bare:.0f}"
        )
    faces = tallies[:, :2].sum(axis=1, keepdims=True)
    terms = np.hstack([tallies, np.ones_like(faces), faces * faces, faces * tallies[:, 6:]])
    random = np.random.default_rng(0)
    draws = _parameters(np.array([random.choice(terms, len(terms)).sum(axis=0) for _ in range(RESAMPLES)]))
    if np.quantile(draws[:, 0] * draws[:, 3] - draws[:, 1] * draws[:, 2], 0.025) <= 0:
        raise EstimationError(
            "on these frames the detector does not clearly tell masked from bare faces, so its rates cannot be "
            "corrected: check the labels' classes and boxes, or label more frames"
        )
    # An error that never happened in the sample could still happen once in a sample of that size.
    unseen = np.diag(np.array([masked, masked, bare, bare, len(frames), len(frames)]) ** -2.0)
    return Calibration(
        frames=len(frames),
        parameters=_parameters(terms.sum(axis=0, keepdims=True))[0].tolist(),
        covariance=(np.cov(draws.T) + unseen).tolist(),
    )


def _parameters(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """`Calibration.parameters` for each row of summed terms.

    Some false faces come with the scene (a lamp) and some with the crowd (the back of a head). A line through false
    against true faces a frame parts them, so that the correction carries over to busier and quieter cameras.
    """
    masked, bare, false, frames = sums[:, 0:1], sums[:, 1:2], sums[:, 6:8], sums[:, 8:9]
    faces = np.maximum(masked + bare, 1)
    spread = np.maximum(sums[:, 9:10] - faces * faces / frames, 1e-9)
    per_face = np.clip((sums[:, 10:12] - faces * false / frames) / spread, 0, false / faces)
    per_frame = (false - per_face * faces) / frames
    from_masked = sums[:, 2:4] / np.maximum(masked, 1) + per_face
    return np.hstack([from_masked, sums[:, 4:6] / np.maximum(bare, 1) + per_face, per_frame])
