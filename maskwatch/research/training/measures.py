"""The four figures by which a counting model is judged. `counts` is a stack of confusion matrices."""

import numpy as np

from maskwatch.labels.boxes import FACE, MASK, UNSURE, Floats, Ints
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.scoring import Scored

MIXES = (0.1, 0.5, 0.9)


@np.errstate(invalid="ignore")
def mask_rate(pairs: Floats | Ints) -> Floats:
    return np.asarray(pairs[:, MASK] / pairs.sum(axis=1))


def gap(counts: Floats | Ints) -> Floats:
    """The counted rate, false faces included, minus the labelled one."""
    counted = counts[:, :, :UNSURE].sum(axis=1) - counts[:, FACE, :UNSURE]
    return mask_rate(counted) - mask_rate(counts[:, :UNSURE].sum(axis=2))


@np.errstate(invalid="ignore")
def bias_at(rate: float, counts: Floats | Ints) -> Floats:
    """The gap where `rate` wear masks, from each class's recall and confusion."""
    called = counts[:, :UNSURE, :UNSURE] / counts[:, :UNSURE].sum(axis=2, keepdims=True)
    return mask_rate(np.array([rate, 1 - rate]) @ called) - rate


def class_bias(counts: Floats | Ints) -> Floats:
    """The worst gap where 10%, 50% or 90% wear masks."""
    return np.asarray(np.abs([bias_at(rate, counts) for rate in MIXES]).max(axis=0))


@np.errstate(invalid="ignore")
def share_counted(counts: Floats | Ints) -> Floats:
    """Of the masked and bare faces, those that were counted as one of the two."""
    return np.asarray(counts[:, :UNSURE, :UNSURE].sum(axis=(1, 2)) / counts[:, :UNSURE].sum(axis=(1, 2)))


def resampled_counts(scored: Scored) -> Floats:
    """The confusion matrix of the pictures as they are, and then that of every resample of them."""
    weights = bootstrap.resample(scored.truth.pictures)
    return np.tensordot(np.vstack([np.ones(scored.truth.pictures), weights]), scored.confusion(), 1)


def measures(scored: Scored) -> dict[str, Floats]:
    """Each one on the pictures as they are, and then on every resample of them."""
    weights, counts = bootstrap.resample(scored.truth.pictures), resampled_counts(scored)
    aps = [np.append(ranking.ap() or 0, ranking.resampled(weights)) for ranking in scored.two_classes]
    return {
        "map_2": np.mean(aps, axis=0),
        "share_counted": share_counted(counts),
        "rate_gap": gap(counts),
        "class_bias": class_bias(counts),
    }
