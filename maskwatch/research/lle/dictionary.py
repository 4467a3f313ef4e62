"""The greedy choice of atoms. Every descriptor here has unit length."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
"""One descriptor, atom or embedding a row."""

ATOMS_PER_ROUND = 100
MAX_ROUNDS = 50
CHUNK_SIZE = 1000  # The errors of this many candidates on a whole pool take tens of megabytes.


@dataclass(frozen=True)
class Dictionary:
    atoms: Vectors
    gaps: list[float]
    """After each round that was kept: the mean nearest-atom error on the wanted pool, minus that on the other."""


def errors(descriptors: Vectors, atoms: Vectors) -> Vectors:
    """The squared error of each descriptor (rows) when each atom alone encodes it, with a non-negative weight."""
    weights: Vectors = (descriptors @ atoms.T).clip(0)
    return 1 - weights * weights


def costs(candidates: Vectors, wanted: Vectors, unwanted: Vectors) -> NDArray[np.float64]:
    parts = np.split(candidates, range(CHUNK_SIZE, len(candidates), CHUNK_SIZE))
    return np.concatenate(
        [errors(wanted, part).sum(0, np.float64) - errors(unwanted, part).sum(0, np.float64) for part in parts]
    )


def build_dictionary(candidates: Vectors, wanted: Vectors, unwanted: Vectors) -> Dictionary:
    """Atoms among `candidates` that encode the `wanted` pool well and the `unwanted` pool badly."""
    cheapest = candidates[np.argsort(costs(candidates, wanted, unwanted), kind="stable")]
    scorers = np.vstack([wanted, unwanted])
    atoms = cheapest[:0]
    gaps: list[float] = []
    for start in range(0, min(len(cheapest), MAX_ROUNDS * ATOMS_PER_ROUND), ATOMS_PER_ROUND):
        grown = np.vstack([atoms, cheapest[start : start + ATOMS_PER_ROUND]])
        table = errors(scorers, grown)
        nearest = table.min(axis=1)
        gap = float(nearest[: len(wanted)].mean() - nearest[len(wanted) :].mean())
        if gaps and gap >= gaps[-1]:
            break
        atoms = grown[np.unique(table.argmin(axis=1))]
        gaps.append(gap)
    return Dictionary(atoms, gaps)
