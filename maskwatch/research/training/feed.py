"""Batches of scenes, made by worker processes fast enough to keep a GPU busy."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from maskwatch.research.training.scenes import MAX_HEADS, SIDE, Scenes

AHEAD = 2
SLOTS = AHEAD + 1


class Batch(NamedTuple):
    """The fields of `Scene`, stacked."""

    pixels: Tensor
    boxes: Tensor
    labels: Tensor
    all_heads: Tensor
    light: Tensor


class Ring(IterableDataset[int]):
    """Each worker fills its own slots of shared memory in turn: fresh memory costs as much as drawing on it."""

    def __init__(self, scenes: Scenes, size: int, seed: list[int], workers: int) -> None:
        self._scenes, self._seed = scenes, seed
        slots = max(workers, 1) * SLOTS
        self.parts = [
            torch.empty(slots, size, SIDE, SIDE, 3, dtype=torch.uint8),
            torch.empty(slots, size, MAX_HEADS, 4),
            torch.empty(slots, size, MAX_HEADS, dtype=torch.int64),
            torch.empty(slots, size, dtype=torch.bool),
            torch.empty(slots, size, dtype=torch.int64),
        ]
        if workers:
            self.parts = [part.share_memory_() for part in self.parts]

    def __iter__(self) -> Iterator[int]:
        worker = info.id if (info := get_worker_info()) else 0
        rng = np.random.default_rng([*self._seed, worker])
        parts = [part.numpy() for part in self.parts]
        for slot in itertools.cycle(range(worker * SLOTS, (worker + 1) * SLOTS)):
            for index in range(parts[0].shape[1]):
                for part, value in zip(parts, self._scenes.scene(rng), strict=True):
                    part[slot, index] = value
            yield slot


def feed(scenes: Scenes, size: int, seed: list[int], workers: int) -> Iterator[Batch]:
    """Each batch stays valid until the next one is asked for."""
    ring = Ring(scenes, size, seed, workers)
    for slot in DataLoader(ring, None, num_workers=workers, prefetch_factor=AHEAD if workers else None):
        yield Batch(*(part[slot] for part in ring.parts))
